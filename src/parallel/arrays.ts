// Small loops over arrays that every job needs.
import type { Communicator } from "../comm/index.ts";
import { allocateLike, type TypedColumn } from "./columns.ts";

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** The numbers from `start` up to, but not including, `end`. */
export function consecutive(start: number, end: number): Uint32Array {
  const numbers = new Uint32Array(Math.max(0, end - start));
  for (let i = 0; i < numbers.length; i++) numbers[i] = start + i;
  return numbers;
}

/** The numbers below `count` that pass the test. */
export function indicesWhere(count: number, test: (index: number) => boolean): Uint32Array {
  const indices = new Uint32Array(count);
  let kept = 0;
  for (let index = 0; index < count; index++) if (test(index)) indices[kept++] = index;
  return indices.subarray(0, kept);
}

/** The first index below `length` that passes `test`, or `length`. All later ones must pass too. */
export function firstWhere(length: number, test: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Consecutive parts of `whole`, of the given lengths. */
export function partsOf<T extends TypedColumn>(whole: T, lengths: readonly number[]): T[] {
  let end = 0;
  return lengths.map((length) => {
    end += length;
    return whole.subarray(end - length, end) as T;
  });
}

/** Collective. Every rank's array, end to end in rank order. A world of one gets its own back. */
export async function concatenated<T extends TypedColumn>(comm: Communicator, own: T): Promise<T> {
  if (comm.size === 1) return own;
  const lengths = await comm.allgather(own.length);
  const whole = allocateLike(own, sum(lengths));
  await comm.allgather(own, { into: partsOf(whole, lengths) });
  return whole;
}
