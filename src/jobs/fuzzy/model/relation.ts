import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import type { Column, ColumnRequest, InputOptions, Problem, Shard, Table } from "../../../table/index.ts";
import { quoted } from "../../../table/index.ts";
import { type Attribute, lookUp } from "./attribute.ts";
import { isDistribution } from "./distribution.ts";
import { attributeOfLabels, attributeOfTexts, type Declared } from "./labels.ts";
import { isDegreeName, named, type RelationSchema, sameName } from "./schema.ts";

/** What a type in schema.sql asks of a column's cells. Dates and times count as numbers. */
export function declaredAs(type: string = ""): Declared {
  if (/char|text|string|clob|uuid/i.test(type)) return "text";
  return /^(?:(?:tiny|small|big)?int(?:eger|\d)?|real|double|float\d?|numeric|decimal|date|time|datetime|timestamp)\b/i.test(
    type,
  )
    ? "numbers"
    : undefined;
}

/** Turns gaps into 1. */
function checkDegrees(degrees: Float64Array, column: string): Problem | undefined {
  for (let row = 0; row < degrees.length; row++) {
    const degree = degrees[row];
    if (degree >= 0 && degree <= 1) continue;
    if (!Number.isNaN(degree)) return { row, column, message: `the possibility ${degree} is not between 0 and 1` };
    degrees[row] = 1;
  }
  return undefined;
}

/** One table of a database. Say which columns are wanted, then read them in one pass. */
export class Relation {
  /** The position of the rows' possibilities, or -1. */
  readonly degreeColumn: number;
  private readonly wanted = new Set<number>();
  private readonly matched = new Set<number>();
  private readonly loaded = new Map<number, Attribute>();
  shard!: Shard;

  constructor(
    readonly schema: RelationSchema,
    readonly table: Table,
  ) {
    const [first = -1, second] = table.columns.flatMap(({ name }, position) => (isDegreeName(name) ? position : []));
    if (second !== undefined) throw new InputError(`${table.name} has two columns of possibilities; keep one`);
    this.degreeColumn = first;
    for (const { name } of schema.columns) if (!isDegreeName(name)) this.declared(name);
  }

  /** The position of a column, or -1. */
  find(name: string): number {
    const { columns } = this.table;
    const exact = columns.filter((column) => column.name === name);
    const found = exact.length > 0 ? exact : columns.filter((column) => sameName(column.name, name));
    if (found.length > 1) throw new InputError(`${this.table.name} has ${found.length} columns called ${quoted(name)}`);
    return columns.indexOf(found[0]);
  }

  /** The position of a column that the schema names. */
  declared(name: string): number {
    const position = this.find(name);
    if (position >= 0) return position;
    throw new InputError(`${this.table.name} has no column ${quoted(name)}, which schema.sql declares`);
  }

  want(...positions: number[]): void {
    for (const position of positions) if (position >= 0) this.wanted.add(position);
  }

  /** Says that these columns will meet others, and so need codes in common with them if they are text. */
  match(...positions: number[]): void {
    for (const position of positions) this.matched.add(position);
  }

  get matchedAttributes(): Attribute[] {
    return [...this.matched].map((position) => this.attribute(position));
  }

  attribute(position: number): Attribute {
    return this.loaded.get(position)!;
  }

  /** Collective. */
  async read(comm: Communicator, options: InputOptions): Promise<void> {
    const positions = [...this.wanted].sort((a, b) => a - b);
    this.shard = await this.table.read(positions.map((position) => this.requestFor(position)));
    const problems: Problem[] = [];
    for (const [index, position] of positions.entries()) {
      const { attribute, problem } = await this.decode(comm, this.shard.columns[index], options);
      const wrongDegree = position === this.degreeColumn ? checkDegrees(attribute.cells, attribute.name) : undefined;
      problems.push(...[problem, wrongDegree].filter((each) => each !== undefined));
      this.loaded.set(position, attribute);
    }
    await this.shard.check(problems.sort((a, b) => a.row - b.row)[0]);
  }

  private requestFor(column: number): ColumnRequest {
    if (column === this.degreeColumn) return { column, as: "number" };
    const { name, type } = this.table.columns[column];
    const declaration = named(this.schema.columns, name);
    const required = declaration?.required || this.schema.key.some((part) => sameName(part, name));
    // Declared as text, 1 and 1.0 must stay apart.
    const looksNumeric = declaredAs(declaration?.type) === "text" && type !== "text";
    const head = this.table.preview.map((row) => String(row[column]));
    const mayAllDiffer = head.length > 0 && new Set(head.filter(isDistribution)).size === head.length;
    return { column, as: looksNumeric || mayAllDiffer ? "text" : "auto", required };
  }

  private async decode(
    comm: Communicator,
    column: Column,
    options: InputOptions,
  ): Promise<{ attribute: Attribute; problem?: Problem }> {
    const { name } = column;
    const common = { name, blank: column.missing === this.shard.totalRows, texts: [], ownTexts: [] };
    const declared = declaredAs(named(this.schema.columns, name)?.type);
    if (column.kind === "text") return attributeOfTexts(comm, column, this.shard.firstRow, declared, options);
    if (column.kind === "wide") throw new TypeError("no wide column was asked for");
    if (column.kind === "category" && !column.numbers) return attributeOfLabels(comm, column, declared, options);
    const { type, decimals, zoned, values } = column.kind === "number" ? column : column.numbers!;
    const cells = column.kind === "number" ? values : lookUp(values, column.codes);
    return { attribute: { ...common, format: { type, decimals, zoned }, cells } };
  }
}
