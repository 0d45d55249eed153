import type { Communicator } from "../comm/index.ts";
import { firstWhere, sum } from "./arrays.ts";

/** With this many samples for each rank, shares typically differ by 3%. */
const SAMPLES_PER_RANK = 512;

/** A row that marks where one rank's share ends. Its place breaks ties, so that equal keys are shared out too. */
export interface Splitter<K> {
  key: K;
  rank: number;
  row: number;
}

/** The first row of every rank's share but rank 0's, from a sample of all ranks' rows. None if there are no rows. */
export async function chooseSplitters<K>(
  comm: Communicator,
  rows: number,
  keyAt: (row: number) => K,
  compare: (a: K, b: K) => number,
): Promise<Splitter<K>[]> {
  const stride = Math.max(1, sum(await comm.allgather(rows)) / (SAMPLES_PER_RANK * comm.size));
  const sample: Splitter<K>[] = [];
  for (let i = 0; i * stride < rows; i++) {
    // An even stride could fall in step with periodic data. Multiples of the golden ratio never do.
    const row = Math.floor(i * stride + ((i * 0.618033988749895) % 1) * (stride - 1));
    if (row < rows) sample.push({ key: keyAt(row), rank: comm.rank, row });
  }
  const all = (await comm.gather(sample))?.flat().sort((a, b) => compare(a.key, b.key)) ?? [];
  const cuts = all.length === 0 ? 0 : comm.size - 1;
  return comm.broadcast(Array.from({ length: cuts }, (_, i) => all[Math.floor(((i + 1) * all.length) / comm.size)]));
}

/** Whether this rank's `row` comes before `splitter`, given the comparison of their keys. */
export function precedes(comparison: number, rank: number, row: number, splitter: Splitter<unknown>): boolean {
  return (comparison || rank - splitter.rank || row - splitter.row) < 0;
}

/** How many of this rank's rows, which are sorted, belong on each rank. */
export async function shareSortedRows<K>(
  comm: Communicator,
  rows: ArrayLike<K>,
  compare: (a: K, b: K) => number,
): Promise<number[]> {
  const splitters = await chooseSplitters(comm, rows.length, (row) => rows[row], compare);
  const ends = splitters.map((splitter) =>
    firstWhere(rows.length, (row) => !precedes(compare(rows[row], splitter.key), comm.rank, row, splitter)),
  );
  return Array.from({ length: comm.size }, (_, rank) => (ends[rank] ?? rows.length) - (ends[rank - 1] ?? 0));
}
