// Resolves the names in one SELECT, which tells the columns to read.

import { type ColumnName, errorAt, type Operand } from "../../../ptree/condition/syntax.ts";
import { quoted } from "../../../table/index.ts";
import type { Attribute } from "../model/attribute.ts";
import type { Catalog } from "../model/catalog.ts";
import type { Relation } from "../model/relation.ts";
import { isDegreeName, named, sameName } from "../model/schema.ts";
import type { FuzzyCondition, Output, Select, Source } from "./syntax.ts";

const MAX_ITEMS = 64;

/** One table after FROM. */
export interface Item {
  readonly name: string;
  readonly relation: Relation;
  /** By position. */
  readonly uses: Map<number, Use>;
  /** Columns that USING has merged into those of an earlier item. */
  readonly merged: Set<number>;
}

/** A column of an item that the query names. */
export class Use {
  constructor(
    readonly item: Item,
    readonly position: number,
    /** Where frames keep it. */
    readonly slot: number,
  ) {}

  get name(): string {
    return this.item.relation.table.columns[this.position].name;
  }

  get label(): string {
    return `${this.item.name}.${this.name}`;
  }

  /** Says that its values will meet those of another column. */
  match(): void {
    this.item.relation.match(this.position);
  }

  /** Once the relation has been read. */
  get attribute(): Attribute {
    return this.item.relation.attribute(this.position);
  }
}

function ownColumns({ relation }: Item): number[] {
  return [...relation.table.columns.keys()].filter((position) => position !== relation.degreeColumn);
}

export class Scope {
  readonly items: Item[] = [];
  readonly outputs: { readonly name: string; readonly use: Use }[] = [];
  /** Those after ON and WHERE, and those that USING stands for. */
  readonly conditions: FuzzyCondition[] = [];
  private readonly resolved = new Map<ColumnName, Use>();
  /** The names of the outputs, each with the last number that was tried after it. */
  private readonly copies = new Map<string, number>();
  private slots = 0;

  private constructor(readonly sql: string) {}

  /** Collective. */
  static async of(select: Select, catalog: Catalog, sql: string): Promise<Scope> {
    const scope = new Scope(sql);
    for (const source of select.from) await scope.addItem(source, catalog);
    if (select.where) scope.addCondition(select.where);
    for (const output of select.outputs) scope.addOutput(output);
    if (scope.outputs.length === 0) throw errorAt(sql, select.at, "select a column besides the possibility");
    return scope;
  }

  useOf(column: ColumnName): Use {
    return this.resolved.get(column)!;
  }

  /** The product of the possibilities of the tables and columns used, each once an item. */
  get possibility(): number {
    const degrees = this.items.flatMap(({ relation: { schema }, uses }) => [
      schema.possibility,
      ...[...uses.values()].map(({ name }) => named(schema.columns, name)?.possibility ?? 1),
    ]);
    return degrees.reduce((product, degree) => product * degree, 1);
  }

  private async addItem({ relation: name, alias, on, using, at }: Source, catalog: Catalog): Promise<void> {
    const { database } = catalog;
    const schema = named(database.schema.relations, name);
    if (!schema) {
      const known = database.schema.relations.map((relation) => quoted(relation.name)).join(", ");
      throw errorAt(this.sql, at, `${database.name} has no table ${quoted(name)}; its tables are ${known}`);
    }
    if (named(this.items, alias)) throw errorAt(this.sql, at, `${quoted(alias)} is named twice; rename one with AS`);
    if (this.items.length === MAX_ITEMS) throw errorAt(this.sql, at, `a SELECT may join ${MAX_ITEMS} tables`);
    const relation = await catalog.open(schema);
    relation.want(relation.degreeColumn);
    const item: Item = { name: alias, relation, uses: new Map(), merged: new Set() };
    const shared = (): string[] =>
      ownColumns(item)
        .map((position) => relation.table.columns[position].name)
        .filter((column) => this.items.some((earlier) => earlier.relation.find(column) >= 0));
    const pairs = (using === "natural" ? shared() : (using ?? [])).map((column) => {
      const left: ColumnName = { type: "column", name: column, at };
      this.resolve(left).match();
      return { type: "compare", operator: "=", left, right: { ...left, table: alias } } as const;
    });
    this.items.push(item);
    for (const pair of pairs) {
      const use = this.resolve(pair.right);
      use.match();
      item.merged.add(use.position);
      this.conditions.push(pair);
    }
    if (on) this.addCondition(on);
  }

  private addCondition(condition: FuzzyCondition): void {
    const visit = (node: FuzzyCondition | Operand): void => {
      if (node.type === "column") this.resolve(node);
      else if ("operands" in node) node.operands.forEach(visit);
      else if (node.type === "compare") this.addComparison([node.left, node.right]);
      else if (node.type === "between") this.addComparison([node.operand, node.low, node.high]);
      else if ("operand" in node) visit(node.operand);
    };
    visit(condition);
    this.conditions.push(condition);
  }

  private addComparison(operands: readonly Operand[]): void {
    const uses = operands.flatMap((operand) => (operand.type === "column" ? this.resolve(operand) : []));
    if (uses.length > 1) for (const use of uses) use.match();
  }

  private addOutput(output: Output): void {
    if (output.type === "one") {
      const { column, alias } = output;
      // Every answer has its possibility anyway.
      if (alias === undefined && column.table === undefined && isDegreeName(column.name)) return;
      if (alias !== undefined && this.isTaken(alias)) {
        throw errorAt(this.sql, column.at!, `the answers already have a column ${quoted(alias)}`);
      }
      this.show(this.resolve(column), alias);
      return;
    }
    for (const item of output.table === undefined ? this.items : [this.itemNamed(output.table, output.at)]) {
      const shown = ownColumns(item).filter((position) => output.table !== undefined || !item.merged.has(position));
      for (const position of shown) this.show(this.use(item, position));
    }
  }

  private isTaken(name: string): boolean {
    return isDegreeName(name) || this.copies.has(name);
  }

  private show(use: Use, alias?: string): void {
    let name = alias ?? (this.isTaken(use.name) ? use.label : use.name);
    while (this.isTaken(name)) {
      const copy = (this.copies.get(use.label) ?? 1) + 1;
      this.copies.set(use.label, copy);
      name = `${use.label}_${copy}`;
    }
    this.copies.set(name, 1);
    this.outputs.push({ name, use });
  }

  private itemNamed(name: string, at: number): Item {
    const item = named(this.items, name);
    if (item) return item;
    const renamed = this.items.find(({ relation }) => sameName(relation.schema.name, name));
    const hint = renamed ? `; it is called ${quoted(renamed.name)} here` : "";
    throw errorAt(this.sql, at, `no table ${quoted(name)} has been named after FROM${hint}`);
  }

  private resolve(column: ColumnName): Use {
    const { table, name, at = 0 } = column;
    const items = table === undefined ? this.items : [this.itemNamed(table, at)];
    const found = items.flatMap((item) => {
      const position = column.position === undefined ? item.relation.find(name) : column.position - 1;
      const isHidden = table === undefined && item.merged.has(position);
      return position in item.relation.table.columns && !isHidden ? { item, position } : [];
    });
    if (found.length === 0) {
      const known = items.map(
        (item) => `${item.name} has ${item.relation.table.columns.map((each) => quoted(each.name)).join(", ")}`,
      );
      throw errorAt(
        this.sql,
        at,
        `there is no column ${quoted(name)} (${known.join("; ")}); text goes in single quotes`,
      );
    }
    if (found.length > 1) {
      const choices = found.map(({ item }) => `${item.name}.${name}`).join(" or ");
      throw errorAt(this.sql, at, `${quoted(name)} is in several tables; write ${choices}`);
    }
    const use = this.use(found[0].item, found[0].position);
    this.resolved.set(column, use);
    return use;
  }

  private use(item: Item, position: number): Use {
    if (!item.uses.has(position)) item.uses.set(position, new Use(item, position, this.slots++));
    item.relation.want(position);
    return item.uses.get(position)!;
  }
}
