// Checks a condition against the types of its columns, and pushes NOT and THRESHOLD down to the comparisons. A degree
// is the least possibility among the values chosen, so it reaches a threshold exactly when each of those does.
import type { InputError } from "../../../control/errors.ts";
import { compareKeys, firstWhere } from "../../../parallel/index.ts";
import {
  errorAt,
  holds,
  type Literal,
  likeMatcher,
  MIRRORED,
  NEGATED,
  type Operand,
  type Operator,
} from "../../../ptree/condition/syntax.ts";
import { Decimal } from "../../../ptree/decimal.ts";
import { type InputOptions, parseValue, quoted } from "../../../table/index.ts";
import { type Attribute, clash, familyOf } from "../model/attribute.ts";
import type { Scope, Use } from "./scope.ts";
import type { FuzzyCondition } from "./syntax.ts";

interface OnColumn {
  readonly use: Use;
  /** Values that are less possible do not count. */
  readonly least: number;
  /** What follows the column's name when the test is printed. */
  readonly wording: string;
}

export type Atom = OnColumn &
  (
    | { readonly type: "gap"; readonly negated: boolean }
    | { readonly type: "compare"; readonly operator: Operator; readonly value: number }
    | { readonly type: "pair"; readonly operator: Operator; readonly other: Use }
    | { readonly type: "member"; passes(value: number): boolean }
  );

export type Test = Atom | { readonly type: "and" | "or"; readonly operands: readonly Test[] };

const TRUE: Test = { type: "and", operands: [] };
const FALSE: Test = { type: "or", operands: [] };
const EXAMPLES = {
  integer: "12",
  decimal: "1.5",
  date: "'2020-01-31'",
  datetime: "'2020-01-31 14:30'",
  time: "'14:30'",
};

export function atomsOf(test: Test): Atom[] {
  return "operands" in test ? test.operands.flatMap(atomsOf) : [test];
}

export function usesOf(test: Test): Use[] {
  return [...new Set(atomsOf(test).flatMap((atom) => (atom.type === "pair" ? [atom.use, atom.other] : atom.use)))];
}

function conjunctsOf(test: Test): Test[] {
  return test.type === "and" ? test.operands.flatMap(conjunctsOf) : [test];
}

export function printTest(test: Test, isNested: boolean = false): string {
  if (!("operands" in test)) {
    const isFuzzy = usesOf(test).some(({ attribute }) => attribute.distributions);
    const text = `${test.use.label} ${test.wording}`;
    return test.least > 0 && isFuzzy ? `(${text} THRESHOLD ${test.least})` : text;
  }
  const { type, operands } = test;
  if (operands.length === 0) return type === "and" ? "TRUE" : "FALSE";
  if (operands.length === 1) return printTest(operands[0], isNested);
  const text = operands.map((operand) => printTest(operand, true)).join(` ${type.toUpperCase()} `);
  return isNested ? `(${text})` : text;
}

function spell({ type, text }: Literal): string {
  return type === "text" ? `'${text.replaceAll("'", "''")}'` : text;
}

function numberIn(text: string): Decimal | undefined {
  return Decimal.parse(/^true$/i.test(text) ? "1" : /^false$/i.test(text) ? "0" : text);
}

/**
 * The sign of a literal's double less the literal, where the difference counts: cells that are integers are never
 * rounded, so the literal must not be. A long fraction is rounded just as the cell that it was copied from.
 */
function roundingOf({ text }: Literal, value: number, attribute: Attribute): number {
  if (familyOf(attribute) !== "numbers") return 0;
  const meetsIntegers = attribute.format!.type === "integer" || Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return meetsIntegers ? Decimal.of(value).compare(numberIn(text)!) : 0;
}

/** The place of a text among sorted texts, or halfway between its neighbours. */
function placeAmong(texts: readonly string[], text: string): number {
  const low = firstWhere(texts.length, (place) => texts[place] >= text);
  return texts[low] === text ? low : low - 0.5;
}

/** Asks about each text once, and only about those that a row holds. */
function byText({ attribute: { texts } }: Use, passes: (text: string) => boolean): (place: number) => boolean {
  const verdicts = new Int8Array(texts.length);
  return (place) => {
    verdicts[place] ||= passes(texts[place]) ? 1 : -1;
    return verdicts[place] > 0;
  };
}

class Binder {
  constructor(
    private readonly scope: Scope,
    private readonly options: InputOptions,
  ) {}

  bind(condition: FuzzyCondition, negated: boolean, least: number): Test {
    const all = (type: "and" | "or", operands: readonly FuzzyCondition[]): Test => ({
      type: (type === "and") !== negated ? "and" : "or",
      operands: operands.map((operand) => this.bind(operand, negated, least)),
    });
    const not = negated ? "NOT " : "";
    switch (condition.type) {
      case "not":
        return this.bind(condition.operand, !negated, least);
      case "threshold":
        return this.bind(condition.operand, negated, Math.max(least, condition.least));
      case "and":
      case "or":
        return all(condition.type, condition.operands);
      case "constant":
        return condition.value === negated ? FALSE : TRUE;
      case "compare": {
        const { left, operator, right } = condition;
        return this.compare(left, negated ? NEGATED[operator] : operator, right, least);
      }
      case "between":
        return all("and", [
          { type: "compare", operator: ">=", left: condition.operand, right: condition.low },
          { type: "compare", operator: "<=", left: condition.operand, right: condition.high },
        ]);
      case "null": {
        const { operand } = condition;
        if (operand.type !== "column") return (operand.type === "gap") === negated ? FALSE : TRUE;
        return { type: "gap", use: this.scope.useOf(operand), negated, least: 0, wording: `IS ${not}NULL` };
      }
      case "in": {
        const { operand: left, values } = condition;
        const tests = all(
          "or",
          values.map((right) => ({ type: "compare", operator: "=", left, right })),
        );
        const atoms = atomsOf(tests).filter((atom) => atom.type === "compare");
        if (atoms.length < values.length) return tests;
        const listed = new Set(atoms.map(({ value }) => value));
        const wording = `${not}IN (${values.map(spell).join(", ")})`;
        return { type: "member", use: atoms[0].use, least, wording, passes: (value) => listed.has(value) !== negated };
      }
      case "like": {
        const { operand, pattern } = condition;
        const use = operand.type === "column" ? this.scope.useOf(operand) : undefined;
        if (use?.attribute.blank) return FALSE;
        if (!use || use.attribute.format) throw this.error(operand, "LIKE needs a column of text");
        const matches = likeMatcher(pattern.normalize(), condition.escape);
        const wording = `${not}LIKE ${spell({ type: "text", text: pattern })}`;
        return { type: "member", use, least, wording, passes: byText(use, (text) => matches(text) !== negated) };
      }
    }
  }

  private compare(left: Operand, operator: Operator, right: Operand, least: number): Test {
    if (left.type === "gap" || right.type === "gap") return FALSE;
    if (left.type !== "column") {
      if (right.type === "column") return this.compare(right, MIRRORED[operator], left, least);
      const areText = left.type === "text" && right.type === "text";
      const order = areText ? compareKeys(left.text, right.text) : this.number(left).compare(this.number(right));
      return holds(operator, order) ? TRUE : FALSE;
    }
    const use = this.scope.useOf(left);
    const { attribute } = use;
    if (right.type === "column") {
      const other = this.scope.useOf(right);
      if (!clash(attribute, other.attribute)) {
        return { type: "pair", use, operator, other, least, wording: `${operator} ${other.label}` };
      }
      const holdings = [use, other].map(({ label, attribute }) => `${label} holds ${familyOf(attribute)}`);
      throw this.error(right, `${holdings.join(", and ")}; schema.sql can declare the types of both`);
    }
    if (attribute.blank) return FALSE;
    const common = { use, least, wording: `${operator} ${spell(right)}` };
    if (attribute.format || right.type === "text") {
      const value = this.value(right, use);
      const excess = roundingOf(right, value, attribute);
      if (excess === 0) return { type: "compare", operator, value, ...common };
      return { type: "member", passes: (cell) => holds(operator, compareKeys(cell, value) || excess), ...common };
    }
    // Numbers that are kept as text, for a leading zero or a twentieth digit, still compare as numbers.
    const word = attribute.ownTexts.find((text) => !numberIn(text));
    if (word !== undefined) {
      const remedy = `mend that cell, list it in --missing if it is a gap, or write '${right.text}' in single quotes`;
      throw this.error(right, `${use.label} holds text, such as ${quoted(word)}; ${remedy}`);
    }
    const number = this.number(right);
    return {
      type: "member",
      passes: byText(use, (text) => holds(operator, numberIn(text)!.compare(number))),
      ...common,
    };
  }

  private value(literal: Literal, { attribute, label }: Use): number {
    const { format, texts } = attribute;
    if (!format) return placeAmong(texts, literal.text.normalize());
    const isNumeric = familyOf(attribute) === "numbers";
    const value = isNumeric ? numberIn(literal.text)?.double : parseValue(literal.text, format, this.options);
    if (value !== undefined) return value;
    throw this.error(literal, `${label} holds ${familyOf(attribute)}; write one as ${EXAMPLES[format.type]}`);
  }

  private number(literal: Literal): Decimal {
    const number = numberIn(literal.text);
    if (!number) throw this.error(literal, `${quoted(literal.text)} is not a number`);
    return number;
  }

  private error({ at }: Operand, message: string): InputError {
    return errorAt(this.scope.sql, at!, message);
  }
}

/** The tests that a SELECT's conditions join by AND. Its relations must have been read. */
export function testsOf(scope: Scope, options: InputOptions): Test[] {
  const binder = new Binder(scope, options);
  return scope.conditions.flatMap((condition) => conjunctsOf(binder.bind(condition, false, 0)));
}
