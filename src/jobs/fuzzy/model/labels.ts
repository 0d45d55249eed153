// A column that was read as text, on its way to an attribute. Each of its cells is parsed by one of the ranks.
import { isAscii } from "node:buffer";
import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import {
  blockRange,
  concatenated,
  consecutive,
  firstWhere,
  indicesWhere,
  lengthsToOffsets,
  sharedDictionary,
  sharedTexts,
  stringsOf,
  takeRows,
} from "../../../parallel/index.ts";
import {
  type CategoryColumn,
  type Codes,
  type InputOptions,
  type NumberFormat,
  type Problem,
  quoted,
  type TextColumn,
  textColumn,
} from "../../../table/index.ts";
import { Gaps } from "../../../table/values/gaps.ts";
import { readCell, spellingOf } from "../../../table/values/parse.ts";
import { emptySurvey, judge, looksLikeCodes, mergeSurveys, note } from "../../../table/values/survey.ts";
import { type Attribute, lookUp } from "./attribute.ts";
import { type Items, isDistribution, readItems } from "./distribution.ts";

/** Cell 0 is the gap. The others are numbered through the ranks' blocks, and `codes` gives that of each row. */
interface Cells {
  readonly name: string;
  readonly codes: Codes;
  /** This rank's, where `null` is a gap too, and the number of the first. */
  readonly block: readonly (string | null)[];
  readonly first: number;
}

interface Decoded {
  readonly attribute: Attribute;
  /** About the first malformed cell on this rank. */
  readonly problem?: Problem;
}

/** A dictionary is not worth making if nearly all of so many first rows differ. */
const SAMPLE = { rows: 4096, distinct: 4000 };

/** What schema.sql declares a column to hold. */
export type Declared = "text" | "numbers" | undefined;

interface Typed {
  readonly format?: NumberFormat;
  readonly texts: readonly string[];
  /** For each of this rank's spellings. */
  readonly values: Float64Array;
  /** A spelling that is not of the declared type. */
  readonly misfit?: string;
}

/** Collective. Finds the type of the values inside and beside distributions, by the rules for any column. */
async function typeSpellings(
  comm: Communicator,
  name: string,
  spellings: Items["values"],
  declared: Declared,
  options: InputOptions,
): Promise<Typed> {
  const gaps = Gaps.inText(options.missing).amongNumbers;
  const values = new Float64Array(spellings.length).fill(NaN);
  let misfit: string | undefined;
  for (let spelling = spellingOf(options); declared !== "text"; ) {
    const own = emptySurvey();
    const first = (await comm.exscan(spellings.length, "sum")) ?? 0;
    for (let at = 0; at < spellings.length && !own.first.text; at++) {
      const item = spellings[at];
      // One plain number tells the survey all that any would.
      if (typeof item === "number" && own.first.number && options.missing === undefined) {
        values[at] = item;
        continue;
      }
      if (gaps.has(String(item))) continue;
      const reading = readCell(String(item), spelling);
      note(own, first + at, String(item), reading);
      values[at] = reading.value;
    }
    const survey = mergeSurveys(await comm.allgather(own));
    const verdict = judge(survey, spelling, { delimiter: "," });
    if ("objection" in verdict) {
      if (verdict.objection.ambiguous) throw new InputError(`column ${quoted(name)}: ${verdict.objection.message}`);
      if (declared === "numbers") misfit = verdict.objection.at.text;
      break;
    }
    if (declared === "numbers" ? survey.first.roundedInteger : looksLikeCodes(survey, false)) break;
    if (verdict.spelling === spelling) return { format: verdict.format, texts: [], values };
    spelling = verdict.spelling;
  }
  const { values: texts, codes } = await sharedDictionary(comm, spellings.map(String));
  values.set(codes);
  return { texts, values, misfit };
}

function repeatsValue(values: Float64Array, from: number, to: number): boolean {
  if (to - from === 2) return values[from] === values[from + 1];
  return to - from > 2 && new Set(values.subarray(from, to)).size < to - from;
}

interface Parsed extends Typed {
  /** How many of the values each label has. */
  readonly lengths: Uint32Array;
  readonly degrees: Float64Array;
  /** What is wrong with some labels, by their codes. */
  readonly faults: [number, string][];
}

/** Collective. */
async function parseBlock(
  comm: Communicator,
  { name, block, first }: Cells,
  declared: Declared,
  options: InputOptions,
): Promise<Parsed> {
  const items: Items = { values: [], degrees: [] };
  const lengths = new Uint32Array(block.length);
  const faults: Parsed["faults"] = [];
  for (let at = 0; at < block.length; at++) {
    const cell = block[at];
    if (cell === null) continue;
    const before = items.values.length;
    if (isDistribution(cell)) {
      const fault = readItems(cell, items);
      if (fault) faults.push([first + at, fault]);
    } else {
      items.values.push(cell);
      items.degrees.push(1);
    }
    lengths[at] = items.values.length - before;
  }
  const typed = await typeSpellings(comm, name, items.values, declared, options);
  for (let at = 0, from = 0; at < block.length; from += lengths[at++]) {
    const to = from + lengths[at];
    if (typed.misfit !== undefined && items.values.slice(from, to).map(String).includes(typed.misfit)) {
      faults.push([first + at, `${quoted(block[at]!)} is not of the type that schema.sql declares`]);
    } else if (repeatsValue(typed.values, from, to))
      faults.push([first + at, `${quoted(block[at]!)} lists a value twice`]);
  }
  return { ...typed, lengths, degrees: new Float64Array(items.degrees), faults };
}

/** Collective. */
async function parseCells(
  comm: Communicator,
  column: Cells,
  isFuzzy: boolean,
  declared: Declared,
  options: InputOptions,
): Promise<Decoded> {
  const { name, codes } = column;
  const { format, texts, ...own } = await parseBlock(comm, column, declared, options);
  const lengths = await concatenated(comm, own.lengths);
  const starts = new Uint32Array(lengths.length + 2);
  starts.set(lengths, 2);
  lengthsToOffsets(starts);
  const values = await concatenated(comm, own.values);
  const distributions = isFuzzy ? { starts, values, degrees: await concatenated(comm, own.degrees) } : undefined;
  const cellOf = new Float64Array(lengths.length + 1).fill(isFuzzy ? 0 : NaN);
  for (let code = 1; code < cellOf.length; code++) {
    const isGap = lengths[code - 1] === 0 || (lengths[code - 1] === 1 && Number.isNaN(values[starts[code]]));
    if (!isGap) cellOf[code] = isFuzzy ? code : values[starts[code]];
  }
  const faults = new Map((await comm.allgather(own.faults)).flat());
  const row = faults.size > 0 ? codes.findIndex((code) => faults.has(code)) : -1;
  const blank = lengths.length === 0;
  return {
    attribute: { name, format, blank, texts, ownTexts: texts, distributions, cells: lookUp(cellOf, codes) },
    problem: row < 0 ? undefined : { row, column: name, message: faults.get(codes[row])! },
  };
}

/** Collective. */
export async function attributeOfLabels(
  comm: Communicator,
  { name, codes, labels }: Pick<CategoryColumn, "name" | "codes" | "labels">,
  declared: Declared,
  options: InputOptions,
): Promise<Decoded> {
  const texts = labels.slice(1);
  // The labels are sorted.
  const isFuzzy = isDistribution(texts[firstWhere(texts.length, (at) => texts[at] >= "{")] ?? "");
  if (isFuzzy || declared === "numbers") {
    const { start, end } = blockRange(comm, texts.length);
    return parseCells(
      comm,
      { name, codes, block: texts.slice(start, end), first: start + 1 },
      isFuzzy,
      declared,
      options,
    );
  }
  const cells = new Float64Array(codes.length);
  for (let row = 0; row < cells.length; row++) cells[row] = codes[row] === 0 ? NaN : codes[row] - 1;
  return { attribute: { name, blank: texts.length === 0, cells, texts, ownTexts: texts } };
}

/** Collective. For a column that was read without a dictionary. `firstRow` is the number of rows on lower ranks. */
export async function attributeOfTexts(
  comm: Communicator,
  column: TextColumn,
  firstRow: number,
  declared: Declared,
  options: InputOptions,
): Promise<Decoded> {
  const { name, gaps } = column;
  // An accent is the same whether it was typed as one character or as two.
  const { bytes, offsets } = isAscii(column.bytes)
    ? column
    : textColumn(stringsOf(column).map((text) => text.normalize()));
  const head = stringsOf({ bytes, offsets: offsets.subarray(0, Math.max(0, SAMPLE.rows - firstRow) + 1) });
  if (new Set((await comm.allgather(head)).flat().filter(isDistribution)).size >= SAMPLE.distinct) {
    const block = stringsOf({ bytes, offsets }).map((text, row) => (gaps[row] ? null : text));
    const codes = consecutive(firstRow + 1, firstRow + block.length + 1);
    return parseCells(comm, { name, codes, block, first: firstRow + 1 }, true, declared, options);
  }
  const { values, codes } = await sharedTexts(
    comm,
    takeRows(
      { bytes, offsets },
      indicesWhere(gaps.length, (row) => !gaps[row]),
    ),
  );
  const all = new Uint32Array(gaps.length);
  for (let row = 0, next = 0; row < all.length; row++) if (!gaps[row]) all[row] = codes[next++] + 1;
  return attributeOfLabels(comm, { name, codes: all, labels: [""].concat(values) }, declared, options);
}
