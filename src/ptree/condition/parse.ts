import { parse } from "./count.parser.ts";
import { type Condition, parseWith } from "./syntax.ts";

/** Reads a condition as SQL writes it after WHERE. */
export function parseCondition(text: string): Condition {
  return parseWith(parse, text, "condition");
}
