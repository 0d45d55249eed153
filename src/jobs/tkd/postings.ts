// Scoring without bitmaps, for ratings so sparse that a bitmap would hold a bit or two. Each dimension lists the
// objects that know it, best first, and a candidate walks only the lists of its own dimensions.
import { sortOrder, takeRows } from "../../parallel/index.ts";
import type { Entries } from "./objects.ts";

/** Lists beat bitmaps when they hold less than this share of the objects. */
const SPARSE_SHARE = 1 / 16;

/** The first place from `low` on whose value is above `value`, or with `orEqual` not below it. */
function search(values: Float64Array, low: number, high: number, value: number, orEqual: boolean): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value || (!orEqual && values[middle] === value)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Marks the objects in part of a list. */
function mark(marks: Int32Array, objects: Int32Array, start: number, end: number, stamp: number): void {
  for (let i = start; i < end; i++) marks[objects[i]] = stamp;
}

/** The same, returning how many were not yet marked. Stamps only rise, so the sign of a difference tells. */
function markFresh(marks: Int32Array, objects: Int32Array, start: number, end: number, stamp: number): number {
  let fresh = 0;
  for (let i = start; i < end; i++) {
    const object = objects[i];
    fresh = (fresh - ((marks[object] - stamp) >> 31)) | 0;
    marks[object] = stamp;
  }
  return fresh;
}

export class Postings {
  /** Where each dimension's list starts. */
  private readonly starts: Uint32Array;
  private lists: { objects: Int32Array; values: Float64Array } | undefined;

  constructor(
    private readonly entries: Entries,
    /** The object of each entry. */
    private readonly owners: Uint32Array,
    dimensions: number,
    private readonly sign: number,
  ) {
    this.starts = new Uint32Array(dimensions + 1);
    for (let i = 0; i < owners.length; i++) this.starts[entries.dimensions[i] + 1]++;
    for (let i = 0; i < dimensions; i++) this.starts[i + 1] += this.starts[i];
  }

  private get count(): number {
    return this.entries.starts.length - 1;
  }

  suit({ dimensions }: Entries): boolean {
    const { starts } = this;
    let visits = 0;
    for (let i = 0; i < dimensions.length; i++) visits += starts[dimensions[i] + 1] - starts[dimensions[i]];
    return visits < SPARSE_SHARE * this.count * dimensions.length;
  }

  /** How many of this rank's objects each candidate dominates. */
  score(candidates: Entries): Uint32Array {
    const { starts } = this;
    const { objects, values } = this.sorted();
    const counts = new Uint32Array(candidates.starts.length - 1);
    const marks = new Int32Array(this.count);
    const firstWorse = new Uint32Array(starts.length);
    for (let candidate = 0; candidate < counts.length; candidate++) {
      const [first, end] = [candidates.starts[candidate], candidates.starts[candidate + 1]];
      for (let entry = first; entry < end; entry++) {
        const dimension = candidates.dimensions[entry];
        const value = candidates.values[entry];
        const firstEqual = search(values, starts[dimension], starts[dimension + 1], value, true);
        firstWorse[entry - first] = search(values, firstEqual, starts[dimension + 1], value, false);
        mark(marks, objects, starts[dimension], firstEqual, candidate + 1);
      }
      for (let entry = first; entry < end; entry++) {
        const listEnd = starts[candidates.dimensions[entry] + 1];
        counts[candidate] += markFresh(marks, objects, firstWorse[entry - first], listEnd, candidate + 1);
      }
    }
    return counts;
  }

  private sorted(): { objects: Int32Array; values: Float64Array } {
    if (this.lists) return this.lists;
    const signed = new Float64Array(this.owners.length);
    for (let i = 0; i < signed.length; i++) signed[i] = this.sign * this.entries.values[i];
    const order = sortOrder([this.entries.dimensions, signed]);
    this.lists = { objects: new Int32Array(takeRows(this.owners, order)), values: takeRows(signed, order) };
    return this.lists;
  }
}
