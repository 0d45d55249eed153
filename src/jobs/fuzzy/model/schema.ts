// What schema.sql says about a database: keys, foreign keys, and the possibilities of tables and columns.

import { InputError } from "../../../control/errors.ts";
import { MAX_DEPTH } from "../../../ptree/condition/syntax.ts";
import { quoted } from "../../../table/index.ts";
import { parse } from "./schema.parser.ts";

export interface ColumnSchema {
  readonly name: string;
  /** As written, such as `VARCHAR(20)`. */
  readonly type?: string;
  readonly possibility: number;
  /** NOT NULL. */
  readonly required: boolean;
}

export interface ForeignKey {
  /** One for each column of the other relation's primary key, in that key's order. */
  readonly columns: readonly string[];
  readonly relation: string;
}

export interface RelationSchema {
  readonly name: string;
  readonly possibility: number;
  /** Only those that are declared. The table may have more, and in another order. */
  readonly columns: readonly ColumnSchema[];
  /** Empty if there is none. */
  readonly key: readonly string[];
  readonly unique: readonly (readonly string[])[];
  readonly foreignKeys: readonly ForeignKey[];
}

export interface Schema {
  readonly relations: readonly RelationSchema[];
}

interface Clause {
  readonly kind: "column" | "key" | "unique" | "required" | "reference" | "possibility";
  /** Empty for the table's own possibility. */
  readonly columns: readonly string[];
  readonly line: number;
  readonly type?: string;
  readonly degree?: number;
  readonly relation?: string;
  readonly references?: readonly string[];
}

interface Statement {
  readonly name: string;
  readonly line: number;
  readonly clauses: readonly Clause[];
}

type Refuse = (line: number, message: string) => never;

/** Names of relations and columns match in any letter case. */
export function sameName(a: string, b: string): boolean {
  return a === b || a.normalize().toLowerCase() === b.normalize().toLowerCase();
}

export function named<Item extends { readonly name: string }>(items: readonly Item[], name: string): Item | undefined {
  return items.find((item) => item.name === name) ?? items.find((item) => sameName(item.name, name));
}

/** Whether a column of this name holds the possibilities of its table's rows. */
export function isDegreeName(name: string): boolean {
  return sameName(name, "possibility") || sameName(name, "ρ");
}

/** A relation that schema.sql does not mention. */
export function undeclared(name: string): RelationSchema {
  return { name, possibility: 1, columns: [], key: [], unique: [], foreignKeys: [] };
}

function clausesOf({ clauses }: Statement, kind: Clause["kind"]): Clause[] {
  return clauses.filter((clause) => clause.kind === kind);
}

function foreignKeyOf(clause: Clause, statements: readonly Statement[], refuse: Refuse): ForeignKey {
  const { columns, line } = clause;
  const parent = named(statements, clause.relation!) ?? refuse(line, `${quoted(clause.relation!)} is not declared`);
  const key = clausesOf(parent, "key")[0]?.columns ?? refuse(line, `${quoted(parent.name)} has no primary key`);
  const references = clause.references ?? key;
  const order = key.map((part) => references.findIndex((name) => sameName(name, part)));
  if (order.includes(-1) || references.length !== key.length || columns.length !== key.length) {
    refuse(line, `a foreign key must match the primary key of ${quoted(parent.name)}, which is (${key.join(", ")})`);
  }
  return { columns: order.map((index) => columns[index]), relation: parent.name };
}

function relationOf(statement: Statement, statements: readonly Statement[], refuse: Refuse): RelationSchema {
  const { name, line } = statement;
  if (statements.find((other) => sameName(other.name, name)) !== statement) {
    refuse(line, `the table ${quoted(name)} is declared twice`);
  }
  const [key, secondKey] = clausesOf(statement, "key");
  if (secondKey) refuse(secondKey.line, `${quoted(name)} has two primary keys; write PRIMARY KEY (a, b)`);
  const degrees = clausesOf(statement, "possibility");
  for (const { degree, line } of degrees) {
    if (!(degree! >= 0 && degree! <= 1)) refuse(line, `the possibility ${degree} is not between 0 and 1`);
  }
  const about = (clauses: Clause[], column: string): Clause | undefined =>
    clauses.find(({ columns }) => columns.length > 0 && sameName(columns[0], column));
  const declared = clausesOf(statement, "column");
  const columns = declared.map((clause): ColumnSchema => {
    const [column] = clause.columns;
    if (about(declared, column) !== clause) refuse(clause.line, `the column ${quoted(column)} is declared twice`);
    const required = about(clausesOf(statement, "required"), column) !== undefined;
    return { name: column, type: clause.type, possibility: about(degrees, column)?.degree ?? 1, required };
  });
  return {
    name,
    possibility: degrees.find(({ columns }) => columns.length === 0)?.degree ?? 1,
    columns,
    key: key?.columns ?? [],
    unique: clausesOf(statement, "unique").map(({ columns }) => columns),
    foreignKeys: clausesOf(statement, "reference").map((clause) => foreignKeyOf(clause, statements, refuse)),
  };
}

/** Reads CREATE TABLE statements. `source` names them in errors. */
export function parseSchema(text: string, source: string = "schema.sql"): Schema {
  const refuse: Refuse = (line, message) => {
    throw new InputError(`${source}, line ${line}: ${message}`);
  };
  let statements: Statement[];
  try {
    statements = parse(text, { maxDepth: MAX_DEPTH });
  } catch (error) {
    const { location, message } = error as Error & { location?: { start: { line: number } } };
    if (!location) throw error;
    return refuse(location.start.line, message.replace(/^Expected/, "expected").replace(/\.$/, ""));
  }
  return { relations: statements.map((statement) => relationOf(statement, statements, refuse)) };
}

function sqlName(name: string): string {
  const isBare = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !/^(?:constraint|unique)$/i.test(name);
  return isBare ? name : `"${name.replaceAll('"', '""')}"`;
}

function printRelation(relation: RelationSchema, schema: Schema): string {
  const list = (names: readonly string[]): string => `(${names.map(sqlName).join(", ")})`;
  const degree = (possibility: number): string => (possibility === 1 ? "" : ` WITH POSSIBILITY ${possibility}`);
  const parts = [
    ...relation.columns.map(
      ({ name, type, required, possibility }) =>
        `${sqlName(name)}${type ? ` ${type}` : ""}${required ? " NOT NULL" : ""}${degree(possibility)}`,
    ),
    ...(relation.key.length > 0 ? [`PRIMARY KEY ${list(relation.key)}`] : []),
    ...relation.unique.map((columns) => `UNIQUE ${list(columns)}`),
    ...relation.foreignKeys.map(({ columns, relation: parent }) => {
      return `FOREIGN KEY ${list(columns)} REFERENCES ${sqlName(parent)} ${list(named(schema.relations, parent)!.key)}`;
    }),
  ];
  if (parts.length === 0) return "";
  return `CREATE TABLE ${sqlName(relation.name)} (\n  ${parts.join(",\n  ")}\n)${degree(relation.possibility)};\n`;
}

/** Text that `parseSchema` reads back. A relation about which nothing is declared is left out. */
export function printSchema(schema: Schema): string {
  const statements = schema.relations.map((relation) => printRelation(relation, schema));
  return statements.filter(Boolean).join("\n");
}
