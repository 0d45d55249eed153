// A column as queries hold it: one double a row, whatever its type. Text becomes its place in a sorted list.
import { InputError } from "../../../control/errors.ts";
import type { CategoryColumn, InputOptions, NumberFormat, Problem, ValueType } from "../../../table/index.ts";
import { formatValue, quoted } from "../../../table/values/format.ts";
import { Gaps } from "../../../table/values/gaps.ts";
import { readCell, spellingOf } from "../../../table/values/parse.ts";
import { judge, looksLikeCodes, surveyCells } from "../../../table/values/survey.ts";
import { isDistribution, parseDistribution } from "./distribution.ts";

/** Cell c may have the values from `starts[c]` to `starts[c + 1]`. Cell 0 is the gap. The same on every rank. */
export interface Distributions {
  readonly starts: Uint32Array;
  readonly values: Float64Array;
  readonly degrees: Float64Array;
}

export interface Attribute {
  readonly name: string;
  /** Absent for text. */
  readonly format?: NumberFormat;
  /** It has no value on any rank, and so no type that could clash with another. */
  readonly blank: boolean;
  /** This rank's values, with NaN for a gap; or, in a fuzzy column, cells of `distributions`. */
  readonly cells: Float64Array;
  readonly distributions?: Distributions;
  /** The texts that occur in this column, in ascending order. */
  readonly ownTexts: readonly string[];
  /** What the values of a text column stand for: `ownTexts`, until `shareTexts` adds those of other columns. */
  texts: readonly string[];
}

export type Labelled = Pick<CategoryColumn, "name" | "codes" | "labels">;

/** What schema.sql declares a column to hold. */
export type Declared = "text" | "numbers" | undefined;

const FAMILIES: Readonly<Record<ValueType, string>> = {
  integer: "numbers",
  decimal: "numbers",
  date: "dates",
  datetime: "dates",
  time: "times of day",
  text: "text",
};

/** Attributes of one family can be compared. */
export function familyOf({ format }: Attribute): string {
  return FAMILIES[format?.type ?? "text"];
}

export function clash(a: Attribute, b: Attribute): boolean {
  return !a.blank && !b.blank && familyOf(a) !== familyOf(b);
}

export function textOf({ format, texts }: Pick<Attribute, "format" | "texts">, value: number): string {
  return format ? formatValue(value, format) : texts[value];
}

export function lookUp(table: Float64Array, codes: ArrayLike<number>): Float64Array {
  const values = new Float64Array(codes.length);
  for (let row = 0; row < values.length; row++) values[row] = table[codes[row]];
  return values;
}

interface Typed {
  readonly format?: NumberFormat;
  readonly texts: readonly string[];
  /** For each spelling. */
  readonly values: Float64Array;
  /** A spelling that is not of the declared type. */
  readonly misfit?: number;
}

/** Finds the type of the values inside and beside distributions, by the rules for any column. */
function typeSpellings(name: string, spellings: string[], declared: Declared, options: InputOptions): Typed {
  const gaps = Gaps.inText(options.missing).amongNumbers;
  const usual = spellingOf(options);
  const known = spellings.filter((text) => !gaps.has(text));
  const survey = surveyCells(declared === "text" ? [] : known, usual);
  const verdict = judge(survey, usual, { delimiter: "," });
  if ("objection" in verdict && verdict.objection.ambiguous) {
    throw new InputError(`column ${quoted(name)}: ${verdict.objection.message}`);
  }
  const areCodes = declared === "numbers" ? survey.first.roundedInteger : looksLikeCodes(survey, false);
  if ("format" in verdict && declared !== "text" && !areCodes) {
    const values = Float64Array.from(spellings, (text) =>
      gaps.has(text) ? NaN : readCell(text, verdict.spelling).value,
    );
    return { format: verdict.format, texts: [], values };
  }
  const texts = spellings.toSorted();
  const places = new Map(texts.map((text, place) => [text, place]));
  const misfit = declared === "numbers" && "objection" in verdict ? verdict.objection.at.text : undefined;
  const values = Float64Array.from(spellings, (text) => places.get(text)!);
  return { texts, values, misfit: misfit === undefined ? undefined : spellings.indexOf(misfit) };
}

function repeatsValue(values: Float64Array, from: number, to: number): boolean {
  return to - from > 1 && new Set(values.subarray(from, to)).size < to - from;
}

/** Parses each distinct cell once. `problem` is about the first malformed one on this rank. */
export function attributeOfLabels(
  { name, codes, labels }: Labelled,
  declared: Declared,
  options: InputOptions,
): { attribute: Attribute; problem?: Problem } {
  const blank = labels.length === 1;
  const isFuzzy = labels.some(isDistribution);
  if (!isFuzzy && declared !== "numbers") {
    const places = Float64Array.from(labels, (_, code) => (code === 0 ? NaN : code - 1));
    const texts = labels.slice(1);
    return { attribute: { name, blank, cells: lookUp(places, codes), texts, ownTexts: texts } };
  }
  const faults = new Map<number, string>();
  const starts = new Uint32Array(labels.length + 1);
  const spellings = new Map<string, number>();
  const spelled: number[] = [];
  const degrees: number[] = [];
  for (let code = 1; code < labels.length; code++) {
    const label = labels[code];
    const parsed = isDistribution(label) ? parseDistribution(label) : { values: [label], degrees: [1] };
    if (typeof parsed === "string") faults.set(code, parsed);
    else {
      for (let index = 0; index < parsed.values.length; index++) {
        const value = parsed.values[index];
        if (!spellings.has(value)) spellings.set(value, spellings.size);
        spelled.push(spellings.get(value)!);
        degrees.push(parsed.degrees[index]);
      }
    }
    starts[code + 1] = spelled.length;
  }
  const { format, texts, misfit, ...typed } = typeSpellings(name, [...spellings.keys()], declared, options);
  const values = lookUp(typed.values, spelled);
  const hasTwins = new Set(typed.values).size < typed.values.length;
  const cellOf = new Float64Array(labels.length).fill(isFuzzy ? 0 : NaN);
  for (let code = 1; code < labels.length; code++) {
    const [from, to] = [starts[code], starts[code + 1]];
    if (misfit !== undefined && spelled.slice(from, to).includes(misfit)) {
      faults.set(code, `${quoted(labels[code])} is not of the type that schema.sql declares`);
    } else if (hasTwins && repeatsValue(values, from, to))
      faults.set(code, `${quoted(labels[code])} lists a value twice`);
    const isGap = to - from === 1 && Number.isNaN(values[from]);
    if (!isGap) cellOf[code] = isFuzzy ? code : values[from];
  }
  const row = faults.size > 0 ? codes.findIndex((code) => faults.has(code)) : -1;
  const distributions = isFuzzy ? { starts, values, degrees: Float64Array.from(degrees) } : undefined;
  return {
    attribute: { name, format, blank, texts, ownTexts: texts, distributions, cells: lookUp(cellOf, codes) },
    problem: row < 0 ? undefined : { row, column: name, message: faults.get(codes[row])! },
  };
}

/** Recodes columns of text into one list of texts, so that their values can be compared. */
export function shareTexts(attributes: readonly Attribute[]): void {
  const textual = attributes.filter(({ format }) => !format);
  if (textual.length < 2) return;
  const merged = textual.flatMap(({ texts }) => texts).sort();
  const shared = merged.filter((text, index) => text !== merged[index - 1]);
  for (const attribute of textual) {
    const places = new Float64Array(attribute.texts.length);
    for (let own = 0, place = 0; own < places.length; own++) {
      while (shared[place] !== attribute.texts[own]) place++;
      places[own] = place;
    }
    const values = attribute.distributions?.values ?? attribute.cells;
    for (let row = 0; row < values.length; row++) if (values[row] >= 0) values[row] = places[values[row]];
    attribute.texts = shared;
  }
}
