// Checks a condition against a dataset's columns, and pushes each NOT down to a test of one or two columns. There a
// gap fails both the test and its negation, which is all that SQL's three-valued logic asks of a filter.
import { InputError } from "../../control/errors.ts";
import { familyOf, parseValue, quoted } from "../../table/index.ts";
import type { StoredColumn } from "../dataset/catalog.ts";
import { Decimal } from "../decimal.ts";
import {
  type ColumnName,
  type Condition,
  errorAt,
  holds,
  type Literal,
  likeMatcher,
  MIRRORED,
  NEGATED,
  type Operand,
  type Operator,
} from "./syntax.ts";

/** UTF-8 for a column of text. */
export type Value = Decimal | Buffer;

export interface Edge {
  readonly value: Value;
  readonly included: boolean;
}

export interface Range {
  readonly low?: Edge;
  readonly high?: Edge;
}

export type Test =
  | { readonly type: "and" | "or"; readonly operands: readonly Test[] }
  | { readonly type: "gap"; readonly column: number; readonly negated: boolean }
  | { readonly type: "ranges"; readonly column: number; readonly negated: boolean; readonly ranges: readonly Range[] }
  | { readonly type: "labels"; readonly column: number; readonly negated: boolean; passes(label: string): boolean }
  | { readonly type: "columns"; readonly column: number; readonly operator: Operator; readonly other: number };

export interface Schema {
  readonly rows: number;
  readonly columns: readonly StoredColumn[];
  column(token: string): number;
}

const TRUE: Test = { type: "and", operands: [] };
const FALSE: Test = { type: "or", operands: [] };
const TRUTHS: Readonly<Record<string, string>> = { true: "1", t: "1", yes: "1", false: "0", f: "0", no: "0" };
const EXAMPLES = { date: "'2020-01-31'", datetime: "'2020-01-31 14:30'", time: "'14:30'" } as const;

function compareValues(a: Value, b: Value): number {
  return a instanceof Decimal ? a.compare(b as Decimal) : a.compare(b as Buffer);
}

function contains({ low, high }: Range, value: Value): boolean {
  const isInside = (edge: Edge | undefined, side: number): boolean =>
    !edge || side * compareValues(value, edge.value) >= (edge.included ? 0 : 1);
  return isInside(low, 1) && isInside(high, -1);
}

function rangeOf(operator: Exclude<Operator, "<>">, value: Value): Range {
  const edge = { value, included: operator.endsWith("=") };
  return { low: operator.startsWith("<") ? undefined : edge, high: operator.startsWith(">") ? undefined : edge };
}

function numberIn(text: string, asTruth: boolean): Decimal | undefined {
  const word = text.toLowerCase();
  return Decimal.parse(asTruth && Object.hasOwn(TRUTHS, word) ? TRUTHS[word] : text);
}

class Binder {
  constructor(
    private readonly schema: Schema,
    private readonly text: string | undefined,
  ) {}

  bind(condition: Condition, negated: boolean): Test {
    switch (condition.type) {
      case "not":
        return this.bind(condition.operand, !negated);
      case "and":
      case "or": {
        const operands = condition.operands.map((operand) => this.bind(operand, negated));
        return { type: (condition.type === "and") !== negated ? "and" : "or", operands };
      }
      case "constant":
        return condition.value !== negated ? TRUE : FALSE;
      case "null": {
        const { operand } = condition;
        if (operand.type === "column") return { type: "gap", column: this.position(operand), negated };
        return (operand.type === "gap") !== negated ? TRUE : FALSE;
      }
      case "compare":
        return this.compare(
          condition.left,
          negated ? NEGATED[condition.operator] : condition.operator,
          condition.right,
        );
      case "between":
        return this.between(condition.operand, condition.low, condition.high, negated);
      case "in":
        return this.among(condition.operand, condition.values, negated);
      case "like": {
        const { operand, pattern, escape: mark } = condition;
        const column = operand.type === "column" ? this.position(operand) : -1;
        if (this.isBlank(column)) return FALSE;
        if (this.schema.columns[column]?.kind !== "text") throw this.error(operand, "LIKE needs a column of text");
        return { type: "labels", column, negated, passes: likeMatcher(pattern, mark) };
      }
    }
  }

  private compare(left: Operand, operator: Operator, right: Operand): Test {
    if (left.type !== "column") {
      if (right.type === "column") return this.compare(right, MIRRORED[operator], left);
      if (left.type === "gap" || right.type === "gap") return FALSE;
      const areText = left.type === "text" && right.type === "text";
      const [a, b] = [left, right].map((literal) => (areText ? Buffer.from(literal.text) : this.number(literal)));
      return holds(operator, compareValues(a, b)) ? TRUE : FALSE;
    }
    const column = this.position(left);
    if (right.type === "gap") return FALSE;
    if (right.type !== "column") {
      return this.within(column, [right], operator === "<>", ([value]) => [
        rangeOf(operator === "<>" ? "=" : operator, value),
      ]);
    }
    const other = this.position(right);
    if (this.isBlank(column) || this.isBlank(other)) return FALSE;
    const [a, b] = [this.schema.columns[column], this.schema.columns[other]];
    if (familyOf(a.type) === familyOf(b.type)) return { type: "columns", column, operator, other };
    throw this.error(
      right,
      `${quoted(a.name)} holds ${familyOf(a.type)}, and ${quoted(b.name)} holds ${familyOf(b.type)}`,
    );
  }

  private between(operand: Operand, low: Operand, high: Operand, negated: boolean): Test {
    if (operand.type === "column" && low.type !== "column" && high.type === low.type && low.type !== "gap") {
      return this.within(this.position(operand), [low, high], negated, ([from, to]) => [
        { ...rangeOf(">=", from), high: rangeOf("<=", to).high },
      ]);
    }
    const above = { type: "compare", operator: ">=", left: operand, right: low } as const;
    return this.bind({ type: "and", operands: [above, { ...above, operator: "<=", right: high }] }, negated);
  }

  private among(operand: Operand, values: readonly Literal[], negated: boolean): Test {
    if (operand.type !== "column") {
      const operands = values.map((right) => ({ type: "compare", operator: "=", left: operand, right }) as const);
      return this.bind({ type: "or", operands }, negated);
    }
    const known = values.filter(({ type }) => type !== "gap");
    const test = this.within(this.position(operand), known, negated, (all) => all.map((value) => rangeOf("=", value)));
    // Nothing is known to differ from NULL.
    return negated && known.length < values.length ? FALSE : test;
  }

  private within(
    column: number,
    literals: readonly Literal[],
    negated: boolean,
    rangesOf: (values: Value[]) => Range[],
  ): Test {
    if (this.isBlank(column)) return FALSE;
    const stored = this.schema.columns[column];
    const unquoted = stored.kind === "text" && literals.find(({ type }) => type !== "text");
    if (!unquoted) {
      return { type: "ranges", column, negated, ranges: rangesOf(literals.map((each) => this.value(each, stored))) };
    }
    // Numbers that are stored as text, to keep a leading zero or a twentieth digit, still compare as numbers.
    const ranges = rangesOf(literals.map((literal) => this.number(literal)));
    const passes = (label: string): boolean => {
      const value = numberIn(label, unquoted.type === "boolean");
      if (value) return ranges.some((range) => contains(range, value));
      const cure = `write '${unquoted.text}' in single quotes, or if that is a gap, capture it with --missing`;
      throw this.error(unquoted, `${quoted(stored.name)} holds text such as ${quoted(label)}, so ${cure}`);
    };
    return { type: "labels", column, negated, passes };
  }

  /** A column of nothing but gaps has a type only by default, so it may be compared with anything. */
  private isBlank(column: number): boolean {
    return this.schema.columns[column]?.missing === this.schema.rows;
  }

  private value(literal: Literal, column: StoredColumn): Value {
    const { type, name, kind } = column;
    if (type === "text") return Buffer.from(literal.text);
    if (type === "integer" || kind === "wide") return this.number(literal, name);
    // The column holds the nearest doubles to what its source said, so the same digits must find them.
    if (type === "decimal") return Decimal.of(this.number(literal, name).double);
    const time = literal.type === "text" ? parseValue(literal.text, { ...column, type }) : undefined;
    if (time !== undefined) return Decimal.of(time);
    throw this.error(literal, `${quoted(name)} holds ${familyOf(column.type)}; write one as ${EXAMPLES[type]}`);
  }

  private number(literal: Literal, column?: string): Decimal {
    const number = numberIn(literal.text, literal.type === "boolean");
    if (number) return number;
    const why = column === undefined ? "" : `${quoted(column)} holds numbers, and `;
    throw this.error(literal, `${why}${quoted(literal.text)} is not a number`);
  }

  private position(column: ColumnName): number {
    const name = column.table === undefined ? column.name : `${column.table}.${column.name}`;
    try {
      // A quoted "2" is a name, and never the second column.
      return this.schema.column(column.position === undefined && /^\d+$/.test(name) ? `name:${name}` : name);
    } catch (error) {
      throw error instanceof InputError ? this.error(column, `${error.message}; text goes in single quotes`) : error;
    }
  }

  private error({ at }: Operand, message: string): InputError {
    return this.text === undefined || at === undefined ? new InputError(message) : errorAt(this.text, at, message);
  }
}

/** `text` is what the condition was parsed from, for errors to point into. */
export function bind(condition: Condition, schema: Schema, text?: string): Test {
  return new Binder(schema, text).bind(condition, false);
}
