// What condition.peggy builds. `at` is an offset into the text, for errors that point at their place.
import { InputError } from "../../control/errors.ts";

export const MAX_DEPTH = 200;
export const MAX_LENGTH = 2 ** 20;
const EXCERPT_LENGTH = 100;

export type Operator = "=" | "<>" | "<" | "<=" | ">" | ">=";

export interface ColumnName {
  readonly type: "column";
  readonly name: string;
  /** From 1, for `#3`. */
  readonly position?: number;
  readonly table?: string;
  readonly at?: number;
}

/** Numbers stay as they were written, so that no digit is lost. Dates and times are text. */
export interface Literal {
  readonly type: "number" | "text" | "boolean" | "gap";
  readonly text: string;
  readonly at?: number;
}

export type Operand = ColumnName | Literal;

export type Predicate =
  | { readonly type: "constant"; readonly value: boolean }
  | { readonly type: "compare"; readonly operator: Operator; readonly left: Operand; readonly right: Operand }
  | { readonly type: "null"; readonly operand: Operand }
  | { readonly type: "between"; readonly operand: Operand; readonly low: Operand; readonly high: Operand }
  | { readonly type: "in"; readonly operand: Operand; readonly values: readonly Literal[] }
  | { readonly type: "like"; readonly operand: Operand; readonly pattern: string; readonly escape?: string };

/** `Extra` is the nodes that an extending language adds. */
export type Condition<Extra = never> =
  | Predicate
  | Extra
  | { readonly type: "and" | "or"; readonly operands: readonly Condition<Extra>[] }
  | { readonly type: "not"; readonly operand: Condition<Extra> };

/** `a < b` is `b > a`. */
export const MIRRORED: Readonly<Record<Operator, Operator>> = {
  "=": "=",
  "<>": "<>",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
};

/** `NOT a < b` is `a >= b`. */
export const NEGATED: Readonly<Record<Operator, Operator>> = {
  "=": "<>",
  "<>": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};

/** Whether the operator holds between two values, given the sign of their difference. */
export function holds(operator: Operator, order: number): boolean {
  return order === 0 ? operator.endsWith("=") : operator.includes(order < 0 ? "<" : ">");
}

/** The message, and under it the line of `text` with a caret at the offset `at`. */
export function errorAt(text: string, at: number, message: string): InputError {
  const lineStart = text.slice(0, at).lastIndexOf("\n") + 1;
  const start = Math.max(lineStart, at - EXCERPT_LENGTH / 2);
  const [line] = text.slice(start, start + EXCERPT_LENGTH).split("\n");
  const excerpt = line.replace(/\p{Cc}/gu, " ");
  const caret = `${" ".repeat([...text.slice(start, at)].length)}^`;
  return new InputError(`${message}, at character ${at + 1}:\n  ${excerpt}\n  ${caret}`);
}

interface ParseFailure extends Error {
  readonly location?: { readonly start: { readonly offset: number } };
}

export type Parser = (text: string, options: { maxDepth: number }) => unknown;

/** Runs a generated parser. `what` names the text in errors: "condition". */
export function parseWith<Tree>(parse: Parser, text: string, what: string): Tree {
  if (text.length > MAX_LENGTH) throw new InputError(`a ${what} may have up to ${MAX_LENGTH} characters`);
  try {
    return parse(text, { maxDepth: MAX_DEPTH }) as Tree;
  } catch (error) {
    const { location, message } = error as ParseFailure;
    if (!location) throw error;
    const cause = message.replace(/^Expected (.*) but .* found\.$/s, "expected $1");
    throw errorAt(text, location.start.offset, `cannot read the ${what}: ${cause}`);
  }
}

/** The test that `LIKE pattern` stands for. Its time is at most the product of the two lengths. */
export function likeMatcher(pattern: string, escapeMark?: string): (text: string) => boolean {
  const pieces = [""];
  let escaped = false;
  for (const character of pattern) {
    const special: boolean = !escaped;
    escaped = special && character === escapeMark;
    if (escaped) continue;
    if (special && character === "%") pieces.push("");
    else
      pieces[pieces.length - 1] +=
        special && character === "_" ? "." : `\\u{${character.codePointAt(0)!.toString(16)}}`;
  }
  // The earliest match of each piece leaves the most for the next, so nothing is ever taken back.
  const searches = pieces.map(
    (piece, index) => new RegExp(index === pieces.length - 1 ? `${piece}$` : piece, index === 0 ? "suy" : "sug"),
  );
  return (text) => {
    let from = 0;
    for (const search of searches) {
      search.lastIndex = from;
      if (!search.test(text)) return false;
      from = search.lastIndex;
    }
    return true;
  };
}
