import type { Communicator } from "../comm/index.ts";
import {
  allocateLike,
  type Column,
  isTyped,
  type NumberArray,
  type TypedColumn,
  takeRows,
  widthsOf,
} from "./columns.ts";
import { areAll, compareKeys, type Key, rowsOfKeys } from "./keys.ts";
import { withDuplicate } from "./scope.ts";
import { shuffleColumns } from "./shuffle.ts";
import { sortOrder } from "./sort-order.ts";
import { chooseSplitters, precedes, type Splitter, shareSortedRows } from "./splitters.ts";
import { asDoubles, WordSorter } from "./word-sorter.ts";

async function sortBigInts(comm: Communicator, values: BigInt64Array | BigUint64Array): Promise<TypedColumn> {
  const signed = values instanceof BigInt64Array;
  const input = new WordSorter(values.length);
  input.words.set(values);
  if (signed) input.kernel.flipSigns(input.words.byteOffset, values.length);
  const { sorter, words } = await input.sort(comm);
  if (signed) sorter.kernel.flipSigns(words.byteOffset, words.length);
  return signed ? new BigInt64Array(words) : words.slice();
}

async function sortNumbers(comm: Communicator, values: NumberArray): Promise<TypedColumn> {
  const floats = values instanceof Float64Array || values instanceof Float32Array;
  const input = new WordSorter(values.length);
  asDoubles(input.words).set(values);
  input.kernel[floats ? "encodeDoubles" : "encodeIntegers"](input.words.byteOffset, values.length);
  const { sorter, words } = await input.sort(comm);
  sorter.kernel[floats ? "decodeDoubles" : "decodeIntegers"](words.byteOffset, words.length);
  const sorted = allocateLike(values, words.length);
  sorted.set(asDoubles(words));
  return sorted;
}

function sortKeys(comm: Communicator, values: Iterable<Key>): Promise<Key[]> {
  return withDuplicate(comm, async (comm) => {
    const keys = [...values];
    if (await comm.allreduce(areAll(keys, "number"), "and")) {
      return Array.from<Key>(await sortNumbers(comm, new Float64Array(keys as number[])));
    }
    return (await sortColumns(comm, [keys], { by: [keys] }))[0];
  });
}

function sortItems<T>(comm: Communicator, items: Iterable<T>, compare: (a: T, b: T) => number): Promise<T[]> {
  return withDuplicate(comm, async (comm) => {
    const sorted = [...items].sort(compare);
    if (comm.size === 1) return sorted;
    const to = new Int32Array(sorted.length);
    let end = 0;
    for (const [rank, count] of (await shareSortedRows(comm, sorted, compare)).entries()) {
      to.fill(rank, end, end + count);
      end += count;
    }
    const [runs] = await shuffleColumns(comm, [sorted], { to });
    // `sort` finds the runs and only merges them.
    return runs.sort(compare);
  });
}

/**
 * Sorts the values of all ranks: rank 0 gets the lowest share, rank 1 the next. The sort is stable, shares are about
 * equal however many values are the same, and the input is left as it was.
 */
export function sampleSort<T extends TypedColumn>(comm: Communicator, values: T): Promise<T>;
export function sampleSort<T extends Key>(comm: Communicator, values: Iterable<T>): Promise<T[]>;
export function sampleSort<T>(comm: Communicator, items: Iterable<T>, compare: (a: T, b: T) => number): Promise<T[]>;
export function sampleSort(
  comm: Communicator,
  values: Iterable<Key>,
  compare?: (a: Key, b: Key) => number,
): Promise<TypedColumn | Key[]> {
  if (compare) return sortItems(comm, values, compare);
  if (!isTyped(values)) return sortKeys(comm, values);
  if (values instanceof BigInt64Array || values instanceof BigUint64Array) return sortBigInts(comm, values);
  return sortNumbers(comm, values);
}

function compareTuples(a: Key[], b: Key[]): number {
  return a.reduce<number>((comparison, key, i) => comparison || compareKeys(key, b[i]), 0);
}

function ownersBySplitters(keys: readonly ArrayLike<Key>[], splitters: Splitter<Key[]>[], rank: number): Int32Array {
  const owners = new Int32Array(keys[0].length);
  for (let row = 0; row < owners.length; row++) {
    let low = 0;
    for (let high = splitters.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const splitter = splitters[middle];
      let comparison = 0;
      for (let i = 0; i < keys.length && comparison === 0; i++) comparison = compareKeys(keys[i][row], splitter.key[i]);
      if (precedes(comparison, rank, row, splitter)) high = middle;
      else low = middle + 1;
    }
    owners[row] = low;
  }
  return owners;
}

/** `sampleSort` for a table given as columns: orders its rows by the first column of `by`, then the second, and so on. */
export function sortColumns<Columns extends readonly Column[] | []>(
  comm: Communicator,
  columns: Columns,
  { by }: { by: readonly (Column & ArrayLike<Key>)[] },
): Promise<Columns> {
  return withDuplicate(comm, async (comm) => {
    const rows = rowsOfKeys(by);
    // A key that is also a column travels once.
    const travelling: Column[] = [...new Set([...columns, ...by])];
    let received = travelling;
    if (comm.size > 1) {
      const splitters = await chooseSplitters(comm, rows, (row) => by.map((key) => key[row]), compareTuples);
      received = await shuffleColumns(comm, travelling, { to: ownersBySplitters(by, splitters, comm.rank) });
    }
    const arrivals = new Map(travelling.map((column, index) => [column, received[index]]));
    const arrived = <T extends Column>(column: T): T => arrivals.get(column) as T;
    const order = sortOrder(by.map(arrived));
    const unsorted = columns.map(arrived);
    const widths = widthsOf(unsorted, order.length);
    return unsorted.map((column, index) => takeRows(column, order, widths[index])) as readonly Column[] as Columns;
  });
}
