// A column that was read as text, on its way to an attribute. Each distinct cell is parsed once, by one of the ranks.
import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import { blockRange, concatenated, lengthsToOffsets, sharedDictionary } from "../../../parallel/index.ts";
import type { CategoryColumn, InputOptions, NumberFormat, Problem } from "../../../table/index.ts";
import { quoted } from "../../../table/values/format.ts";
import { Gaps } from "../../../table/values/gaps.ts";
import { readCell, spellingOf } from "../../../table/values/parse.ts";
import { emptySurvey, judge, looksLikeCodes, mergeSurveys, note } from "../../../table/values/survey.ts";
import { type Attribute, lookUp } from "./attribute.ts";
import { type Items, isDistribution, readItems } from "./distribution.ts";

export type Labelled = Pick<CategoryColumn, "name" | "codes" | "labels">;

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

/** Collective. Parses this rank's block of the labels. */
async function parseBlock(
  comm: Communicator,
  { name, labels }: Labelled,
  declared: Declared,
  options: InputOptions,
): Promise<Parsed> {
  const { start, end } = blockRange(comm, labels.length);
  const items: Items = { values: [], degrees: [] };
  const lengths = new Uint32Array(end - start);
  const faults: Parsed["faults"] = [];
  for (let code = Math.max(start, 1); code < end; code++) {
    const [label, before] = [labels[code], items.values.length];
    if (isDistribution(label)) {
      const fault = readItems(label, items);
      if (fault) faults.push([code, fault]);
    } else {
      items.values.push(label);
      items.degrees.push(1);
    }
    lengths[code - start] = items.values.length - before;
  }
  const typed = await typeSpellings(comm, name, items.values, declared, options);
  for (let code = start, from = 0; code < end; from += lengths[code++ - start]) {
    const to = from + lengths[code - start];
    if (typed.misfit !== undefined && items.values.slice(from, to).map(String).includes(typed.misfit)) {
      faults.push([code, `${quoted(labels[code])} is not of the type that schema.sql declares`]);
    } else if (repeatsValue(typed.values, from, to)) faults.push([code, `${quoted(labels[code])} lists a value twice`]);
  }
  return { ...typed, lengths, degrees: new Float64Array(items.degrees), faults };
}

/** Collective. `problem` is about the first malformed cell on this rank. */
export async function attributeOfLabels(
  comm: Communicator,
  column: Labelled,
  declared: Declared,
  options: InputOptions,
): Promise<{ attribute: Attribute; problem?: Problem }> {
  const { name, codes, labels } = column;
  const blank = labels.length === 1;
  const isFuzzy = labels.some(isDistribution);
  if (!isFuzzy && declared !== "numbers") {
    const cells = new Float64Array(codes.length);
    for (let row = 0; row < cells.length; row++) cells[row] = codes[row] === 0 ? NaN : codes[row] - 1;
    const texts = labels.slice(1);
    return { attribute: { name, blank, cells, texts, ownTexts: texts } };
  }
  const { format, texts, ...own } = await parseBlock(comm, column, declared, options);
  const starts = new Uint32Array(labels.length + 1);
  starts.set(await concatenated(comm, own.lengths), 1);
  lengthsToOffsets(starts);
  const values = await concatenated(comm, own.values);
  const distributions = isFuzzy ? { starts, values, degrees: await concatenated(comm, own.degrees) } : undefined;
  const cellOf = new Float64Array(labels.length).fill(isFuzzy ? 0 : NaN);
  for (let code = 1; code < labels.length; code++) {
    const isGap = starts[code + 1] - starts[code] === 1 && Number.isNaN(values[starts[code]]);
    if (!isGap) cellOf[code] = isFuzzy ? code : values[starts[code]];
  }
  const faults = new Map((await comm.allgather(own.faults)).flat());
  const row = faults.size > 0 ? codes.findIndex((code) => faults.has(code)) : -1;
  return {
    attribute: { name, format, blank, texts, ownTexts: texts, distributions, cells: lookUp(cellOf, codes) },
    problem: row < 0 ? undefined : { row, column: name, message: faults.get(codes[row])! },
  };
}
