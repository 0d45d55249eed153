import type { ValueType } from "../columns.ts";
import type { TextHints } from "../feeder.ts";
import type { InputOptions } from "../types.ts";
import { Gaps } from "../values/gaps.ts";
import { readCell, spellingOf } from "../values/parse.ts";
import { evidenceOf, judge, surveyCells } from "../values/survey.ts";

type Cells = readonly string[];

/** `likely` is a header by default: a row of text over text, with nothing against it. */
export type HeaderVerdict = "header" | "likely" | "data" | "unclear";

/** Rows below the first that are compared with it. */
const ROWS_COMPARED = 40;

function isRun(numbers: readonly number[]): boolean {
  return (
    numbers.length > 1 &&
    numbers.every((value, index) => Number.isInteger(value) && (index === 0 || value === numbers[index - 1] + 1))
  );
}

/** Whether the first row names the columns of the rest, from how unlike them it is. */
export function judgeHeader(first: Cells, rest: readonly Cells[], options: InputOptions): HeaderVerdict {
  const gaps = Gaps.inText(options.missing).amongNumbers;
  const spelling = spellingOf({});
  const known = new Map<string, boolean>();
  const isValue = (cell: string): boolean => {
    if (!known.has(cell)) known.set(cell, readCell(cell, spelling).traits[0] !== "text");
    return known.get(cell)!;
  };
  let textOverNumbers = 0;
  let repeated = 0;
  let strangers = 0;
  let words = 0;
  const numbers: number[] = [];
  first.forEach((cell, position) => {
    const below = rest
      .slice(0, ROWS_COMPARED)
      .map((row) => row[position] ?? "")
      .filter((value) => !gaps.has(value));
    if (gaps.has(cell)) return;
    const numeric = 2 * below.filter(isValue).length > below.length;
    if (isValue(cell) && (numeric || below.length === 0)) numbers.push(readCell(cell, spelling).value);
    else if (numeric && /[\p{L}#%]/u.test(cell)) textOverNumbers++;
    else if (below.includes(cell)) repeated++;
    else {
      words++;
      const categorical = 2 * new Set(below).size <= below.length;
      const uniform = below.length >= 4 && below.every((value) => value.length === below[0].length);
      if (below.length > 0 && (categorical || (uniform && cell.length !== below[0].length))) strangers++;
    }
  });

  // Numbers head columns too: years, or 1, 2, 3.
  const years =
    numbers.length > 1 &&
    numbers.every(
      (value, index) => value >= 1800 && value <= 2200 && Number.isInteger(value) && value > (numbers[index - 1] ?? 0),
    );
  const numbered = years || isRun(numbers);
  if (textOverNumbers > 0)
    return textOverNumbers >= numbers.length + repeated || (numbered && repeated === 0) ? "header" : "unclear";
  if (numbers.length > 0) {
    const yearsBelow = rest.some((row) => row.some((cell) => /^(1[89]|2[01])\d\d$/.test(cell)));
    const telling = (years && !yearsBelow && words > 0) || (numbered && numbers.length > 2 && strangers > 0);
    return telling && repeated === 0 ? "header" : "data";
  }
  const named = first.filter((cell) => cell !== "");
  if (named.some((cell) => cell === "?" || cell === "*") || repeated > strangers) return "data";
  return repeated === 0 || repeated < strangers ? "likely" : "unclear";
}

/** What a sample of rows suggests of each column's type, and of how the file spells numbers and dates. */
export function guessTypes(
  rows: readonly Cells[],
  width: number,
  options: InputOptions,
  delimiter?: string,
): { types: ValueType[]; hints: TextHints } {
  const gaps = Gaps.inText(options.missing).amongNumbers;
  const spelling = spellingOf(options);
  const surveys = Array.from({ length: width }, (_, position) => {
    const cells = new Set(rows.map((row) => row[position] ?? "").filter((cell) => !gaps.has(cell)));
    return surveyCells([...cells], spelling);
  });
  const evidence = evidenceOf(surveys, { delimiter });
  const types = surveys.map((survey): ValueType => {
    const verdict = judge(survey, spelling, evidence);
    if (survey.first.code || ("objection" in verdict && !verdict.objection.ambiguous)) return "text";
    if ("format" in verdict) return verdict.format.type;
    return survey.first.number ? "decimal" : survey.first.datetime || survey.first.zoned ? "datetime" : "date";
  });
  return { types, hints: evidence };
}
