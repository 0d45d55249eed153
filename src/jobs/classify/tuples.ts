import { indicesWhere, sortOrder, takeRows } from "../../parallel/index.ts";
import type { Codes } from "../../table/index.ts";
import { firstAtLeast } from "./bisect.ts";

/** Codes from 0 to `size - 1`. */
export interface CodedColumn {
  readonly codes: Codes;
  readonly size: number;
}

/** Several columns to a key, so that there are fewer to sort by. */
function packed(columns: readonly CodedColumn[]): Float64Array[] {
  const keys: Float64Array[] = [];
  let span = Infinity;
  for (const { codes, size } of columns) {
    span *= size;
    if (span > Number.MAX_SAFE_INTEGER) {
      keys.push(new Float64Array(codes.length));
      span = size;
    }
    const key = keys[keys.length - 1];
    for (let row = 0; row < key.length; row++) key[row] = key[row] * size + codes[row];
  }
  return keys;
}

/**
 * This rank's distinct labelled tuples, in order. The rows that share their first columns with a case are then a run,
 * which bisection finds without the pass over every row that a tuple tree would take.
 */
export class Tuples {
  private readonly columns: readonly Codes[];
  private readonly labels: Codes;
  /** The rows before each tuple, and then all of them. */
  private readonly before: Uint32Array;

  constructor(columns: readonly CodedColumn[], labels: CodedColumn) {
    const keys = packed([...columns, labels]);
    const order = sortOrder(keys);
    const starts = indicesWhere(
      order.length,
      (at) => at === 0 || keys.some((key) => key[order[at]] !== key[order[at - 1]]),
    );
    const firsts = takeRows(order, starts);
    this.columns = columns.map(({ codes }) => takeRows(codes, firsts));
    this.labels = takeRows(labels.codes, firsts);
    this.before = new Uint32Array(starts.length + 1).fill(order.length);
    this.before.set(starts);
  }

  /**
   * Finds how many leading columns of the tuple some row matches, where 0 matches anything, and adds such rows to the
   * `counts` of their classes. Zeros at the end of the match are not counted into its length.
   */
  countLongestMatch(tuple: Uint32Array, counts: Float64Array): number {
    // A start and an end for each run.
    let runs = [0, this.labels.length];
    let [matched, length] = [runs, 0];
    const last = tuple.findLastIndex((code) => code > 0);
    for (let column = 0; column <= last && runs.length > 0; column++) {
      runs = this.narrow(runs, this.columns[column], tuple[column]);
      if (tuple[column] === 0 || runs.length === 0) continue;
      matched = runs;
      length = column + 1;
    }
    for (let run = 0; run < matched.length; run += 2) {
      for (let at = matched[run]; at < matched[run + 1]; at++) {
        counts[this.labels[at]] += this.before[at + 1] - this.before[at];
      }
    }
    return length;
  }

  private narrow(runs: readonly number[], codes: Codes, code: number): number[] {
    const parts: number[] = [];
    for (let run = 0; run < runs.length; run += 2) {
      const end = runs[run + 1];
      let start = firstAtLeast(codes, code, runs[run], end);
      while (start < end && (code === 0 || codes[start] === code)) {
        const next = firstAtLeast(codes, codes[start] + 1, start, end);
        parts.push(start, next);
        start = next;
      }
    }
    return parts;
  }
}
