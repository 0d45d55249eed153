// Laboratories and statistics offices put a row of units between the header and the data.
import type { InputOptions } from "../types.ts";
import { Gaps } from "../values/gaps.ts";
import { guessTypes } from "./header.ts";

type Cells = readonly string[];

/** What may be a unit above numbers. */
const SHORT_WORD = /^(?!n\/a$|null$|none$|[+-]?inf)[[(]?(?:\p{Sc}|[\p{L}%°‰][^\s\d]{0,8}[23]?)[\])]?$/iu;
/** What is one wherever it stands. */
const UNIT =
  /^(?:\p{Sc}|[%‰]|°[CF]?|[kcmµ][mglsAVW]|k?(?:Wh|Hz|Pa|cal)|[KMG]B|min|sec|hours|days|years|lbs?|oz|ft|mph|ppm|pcs|USD|EUR|GBP|units?|text|(?:[kcmµ]?[mgl]|mol)(?:[²³23]|\/\w{1,3}[²³]?))$/u;
const BRACKETED = /^(?:\[.{0,30}\]|\(.{0,30}\))$/;
const BLANK = /^[-–—]*$/;

/** Whether the row below a header holds units, such as kg over numbers, and a dash or nothing over text. */
export function judgeUnits(cells: Cells, rest: readonly Cells[], options: InputOptions): "units" | "data" | "unclear" {
  if (rest.length < 2) return "data";
  const isBlank = (row: Cells): boolean => row.every((cell) => BLANK.test(cell));
  if (isBlank(cells)) return rest.some(isBlank) ? "data" : "units";
  const gaps = Gaps.inText(options.missing).amongNumbers;
  const named = [...cells.keys()].filter((position) => !gaps.has(cells[position]) && !BLANK.test(cells[position]));
  const couldBe = (position: number): boolean =>
    [SHORT_WORD, UNIT, BRACKETED].some((form) => form.test(cells[position]));
  if (named.length === 0 || !named.every(couldBe)) return "data";

  const { types } = guessTypes(rest, cells.length, options);
  const below = (position: number): string[] =>
    rest.map((row) => row[position] ?? "").filter((cell) => !gaps.has(cell));
  const overText = named.filter((position) => types[position] === "text" || below(position).length === 0);
  const standsOut = (form: RegExp, position: number): boolean =>
    form.test(cells[position]) && !below(position).some((cell) => form.test(cell));
  const bare = overText.filter((position) => !standsOut(BRACKETED, position));
  if (bare.length === 0) return "units";
  // A single letter may be a unit, such as m, but shows nothing by itself.
  const telling = bare.filter((position) => cells[position].length > 1 || UNIT.test(cells[position]));
  if (!telling.every((position) => standsOut(UNIT, position))) return "data";
  const isSure = named.some((position) => !overText.includes(position) && UNIT.test(cells[position]));
  return isSure ? "units" : telling.length > 0 ? "unclear" : "data";
}
