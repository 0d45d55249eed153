// What query.peggy builds. `at` is an offset into the text, for errors that point at their place.
import { type ColumnName, type Condition, parseWith } from "../../../ptree/condition/syntax.ts";
import { parse } from "./query.parser.ts";

export interface Threshold {
  readonly type: "threshold";
  readonly least: number;
  readonly operand: FuzzyCondition;
}

export type FuzzyCondition = Condition<Threshold>;

export type Output =
  | { readonly type: "all"; readonly table?: string; readonly at: number }
  | { readonly type: "one"; readonly column: ColumnName; readonly alias?: string };

export interface Source {
  readonly relation: string;
  readonly alias: string;
  readonly on?: FuzzyCondition;
  readonly using?: readonly string[] | "natural";
  readonly at: number;
}

export interface Select {
  readonly type: "select";
  readonly outputs: readonly Output[];
  readonly from: readonly Source[];
  readonly where?: FuzzyCondition;
  readonly at: number;
}

export type Operation = "union" | "intersect" | "except";

export type Body =
  | Select
  | { readonly type: "set"; readonly operation: Operation; readonly left: Body; readonly right: Body }
  /** WITH POSSIBILITY. */
  | { readonly type: "cut"; readonly least: number; readonly strict: boolean; readonly operand: Body };

export interface Query {
  readonly body: Body;
  readonly limit?: number;
}

export function parseQuery(sql: string): Query {
  return parseWith(parse, sql, "query");
}

/** From left to right. */
export function selectsOf(body: Body): Select[] {
  if (body.type === "select") return [body];
  return body.type === "cut" ? selectsOf(body.operand) : [...selectsOf(body.left), ...selectsOf(body.right)];
}
