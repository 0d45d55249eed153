// Works out a category column's type, gaps and order from the distinct cells of all ranks.
import { isAscii } from "node:buffer";
import type { Communicator } from "../../comm/index.ts";
import {
  type ByteColumn,
  type Dictionary,
  indicesWhere,
  sharedTexts,
  stringsOf,
  takeRows,
} from "../../parallel/index.ts";
import type { CategoryColumn, Codes, NumberColumn } from "../columns.ts";
import type { ColumnInfo, ColumnRequest } from "../feeder.ts";
import type { Spans } from "../spans.ts";
import { formatValue } from "../values/format.ts";
import { isTwoLetterCode, matcherOf, NOT_AVAILABLE } from "../values/gaps.ts";
import type { Spelling } from "../values/reading.ts";
import { judge, looksLikeCodes, mergeSurveys } from "../values/survey.ts";
import { codesFor, textColumn } from "../vectors.ts";
import type { Builder, Site } from "./builder.ts";
import { NumberBuilder } from "./numbers.ts";

interface Labels extends Pick<CategoryColumn, "type" | "labels" | "numbers"> {
  /** The shared code for each of this rank's own, which count from 1. */
  readonly map: Codes;
}

/** The values in two ascending arrays, in order and once each. NaN, which sorts last, is left out. */
function union(a: Float64Array, b: Float64Array): Float64Array {
  const all = new Float64Array(a.length + b.length);
  let count = 0;
  for (let i = 0, j = 0; i + j < all.length; ) {
    const value = j === b.length || a[i] <= b[j] ? a[i++] : b[j++];
    if (!Number.isNaN(value) && (count === 0 || value !== all[count - 1])) all[count++] = value;
  }
  return all.subarray(0, count);
}

function unionOfAll(runs: readonly Float64Array[]): Float64Array {
  const half = runs.length >> 1;
  return half === 0 ? runs[0] : union(unionOfAll(runs.slice(0, half)), unionOfAll(runs.slice(half)));
}

/** Collective. */
export async function agreeOnNumbers(comm: Communicator, spelled: NumberColumn): Promise<Labels> {
  const distinct = unionOfAll(await comm.allgather(union(spelled.values.toSorted(), new Float64Array())));
  const values = new Float64Array(distinct.length + 1).fill(Number.NaN, 0, 1);
  values.set(distinct, 1);
  const map = new (codesFor(distinct.length))(spelled.values.length + 1);
  spelled.values.forEach((value, index) => {
    let code = 0;
    for (let step = 2 ** (31 - Math.clz32(values.length)); step > 0; step >>>= 1) {
      if (code + step < values.length && values[code + step] <= value) code += step;
    }
    map[index + 1] = code;
  });
  const labels: string[] = [];
  for (const value of values) labels.push(formatValue(value, spelled));
  return { type: spelled.type, labels, numbers: { ...spelled, missing: 1, values }, map };
}

/** Collective. An accent is the same whether it was typed as one character or as two. */
export function agreeOnTexts(
  comm: Communicator,
  texts: ByteColumn,
  { exact }: ColumnRequest,
  { declared }: Pick<ColumnInfo, "declared">,
): Promise<Dictionary<string>> {
  const isFinal = exact === true || declared || isAscii(texts.bytes);
  return sharedTexts(comm, isFinal ? texts : textColumn(stringsOf(texts).map((text) => text.normalize())));
}

async function asText(
  comm: Communicator,
  column: Builder,
  site: Site,
  cells: Spans,
  numeric: boolean,
): Promise<Labels> {
  const { gaps, request, info } = column;
  const { bytes, words } = site.space;
  const offsets = words.slice(cells.ends / 4, cells.ends / 4 + cells.rows + 1).map((separator) => separator + 1);
  const isMarker = matcherOf(bytes, [...(numeric ? gaps.amongNumbers : gaps.always)]);
  const own = indicesWhere(cells.rows, (index) => !isMarker(offsets[index], offsets[index + 1]));
  const { values, codes } = await agreeOnTexts(comm, takeRows({ bytes, offsets }, own), request, info);
  const namibia = values.length > 1 && values.every(isTwoLetterCode);
  const gap = gaps.byDefault && !namibia ? values.indexOf(NOT_AVAILABLE) : -1;
  const labels = [""].concat(gap < 0 ? values : values.toSpliced(gap, 1));
  const map = new (codesFor(labels.length - 1))(cells.rows + 1);
  codes.forEach((code, index) => {
    map[own[index] + 1] = code === gap ? 0 : gap >= 0 && code > gap ? code : code + 1;
  });
  return { type: "text", labels, map };
}

/** Collective. `cells` are this rank's distinct ones, with nothing between them. */
export async function agreeOnLabels(
  comm: Communicator,
  column: Builder,
  site: Site,
  cells: Spans,
  spelling: Spelling = column.spelling,
): Promise<Labels> {
  const { type, certain } = column.info;
  if (type === "text" && (certain || !site.hints)) return asText(comm, column, site, cells, false);
  const numbers = new NumberBuilder(site, column.info, column.request, spelling);
  numbers.addSpans(cells);
  const survey = mergeSurveys(await comm.allgather(numbers.survey));
  const verdict = judge(survey, spelling, site.hints ?? {});
  const onlyGaps = Object.keys(survey.first).every((trait) => trait === "gap");
  if ("objection" in verdict || (onlyGaps && site.hints)) return asText(comm, column, site, cells, false);
  if (looksLikeCodes(survey, column.request.exact === true, certain)) return asText(comm, column, site, cells, true);
  if (verdict.spelling !== spelling) return agreeOnLabels(comm, column, site, cells, verdict.spelling);
  return agreeOnNumbers(comm, numbers.finish(verdict.format));
}
