// Counting needs no members, only the order of the events: every start and every end. A group is complete wherever an
// end directly follows a start, and its size is the number of starts so far less the number of ends. Ranks share the
// events evenly however the intervals lie, and the time does not depend on how large the groups are.
import type { Communicator } from "../../comm/index.ts";
import intervalsKernel from "../../kernels/compiled/intervals.ts";
import { sortColumns, WordSorter } from "../../parallel/index.ts";
import type { Endpoints, Survey } from "./intervals.ts";

export interface Tally {
  /** Maximal groups. */
  groups: number;
  /** The sum of their sizes. */
  members: number;
  /** The size of the largest, which is also the most intervals that overlap anywhere. */
  largest: number;
}

export interface GroupCounts extends Tally {
  intervals: number;
  /** Half-open intervals of no length, which are in no group. */
  empty: number;
  endpoints: Endpoints;
}

/** This rank's share of the sorted events. */
type Events = Awaited<ReturnType<WordSorter["sort"]>>;

/** Rows pass through kernel memory in chunks that stay in the cache. */
const CHUNK_ROWS = 4096;
const SAMPLED_ROWS = 200;
const MOST_DECIMALS = 9;

/** Kinds order the events at one point: closed intervals that touch overlap, so their starts come first. */
function kindOfStart({ endpoints }: Survey): number {
  return endpoints === "closed" ? 0 : 1;
}

/** A guess at the power of ten that makes every coordinate whole. */
function sampleScale({ start, end }: Survey): number {
  let scale = 1;
  for (const value of [...start.subarray(0, SAMPLED_ROWS), ...end.subarray(0, SAMPLED_ROWS)]) {
    while (scale < 10 ** MOST_DECIMALS && Math.round(value * scale) / scale !== value) scale *= 10;
  }
  return scale;
}

/** Writes each event as one word, and returns their number; or -1 if the coordinates do not fit. */
function pack(intervals: Survey, scale: number, { arena, words }: WordSorter): number {
  const { start, end, track } = intervals;
  // A step to spare on either side makes it no matter how the kernel rounds.
  const least = Math.floor(intervals.least * scale) - 1;
  const span = Math.ceil(intervals.greatest * scale) + 2 - least;
  if (!(intervals.tracks * span <= 2 ** 62 && Math.abs(least) + span <= 2 ** 53)) return -1;
  const kernel = arena.load(intervalsKernel);
  const [starts, ends] = [arena.allocate(Float64Array, CHUNK_ROWS), arena.allocate(Float64Array, CHUNK_ROWS)];
  const tracks = arena.allocate(Uint32Array, CHUNK_ROWS);
  let count = 0;
  for (let row = 0; row < start.length; row += CHUNK_ROWS) {
    const rows = Math.min(CHUNK_ROWS, start.length - row);
    starts.set(start.subarray(row, row + rows));
    ends.set(end.subarray(row, row + rows));
    tracks.set(track.subarray(row, row + rows));
    const next = words.byteOffset + 8 * count;
    const written = kernel.pack(
      starts.byteOffset,
      ends.byteOffset,
      tracks.byteOffset,
      rows,
      next,
      scale,
      least,
      span,
      kindOfStart(intervals),
    );
    if (written < 0) return -1;
    count += written;
  }
  return count;
}

async function sortPacked(comm: Communicator, intervals: Survey): Promise<Events | undefined> {
  const sorter = new WordSorter(2 * intervals.start.length);
  const count = pack(intervals, await comm.allreduce(sampleScale(intervals), "max"), sorter);
  return (await comm.allreduce(count < 0, "or")) ? undefined : sorter.sort(comm, count);
}

/** For coordinates that need more bits than a word has left. */
async function sortUnpacked(comm: Communicator, intervals: Survey): Promise<Events> {
  const { start, end, track } = intervals;
  const startKind = kindOfStart(intervals);
  const tracks = new Uint32Array(2 * start.length);
  const points = new Float64Array(2 * start.length);
  const kinds = new Uint8Array(2 * start.length);
  let count = 0;
  for (let row = 0; row < start.length; row++) {
    if (start[row] === end[row] && startKind === 1) continue;
    tracks[count] = tracks[count + 1] = track[row];
    points[count] = start[row];
    kinds[count++] = startKind;
    points[count] = end[row];
    kinds[count++] = 1 - startKind;
  }
  const keys = [tracks.subarray(0, count), points.subarray(0, count), kinds.subarray(0, count)] as const;
  const [sorted] = await sortColumns(comm, [keys[2]], { by: intervals.tracks > 1 ? keys : keys.slice(1) });
  // The sweep reads only the kinds.
  const sorter = new WordSorter(sorted.length);
  const halves = new Uint32Array(sorter.words.buffer, sorter.words.byteOffset, 2 * sorted.length);
  for (let i = 0; i < sorted.length; i++) halves[2 * i] = sorted[i];
  return { sorter, words: sorter.words };
}

/** One rank's events, with sizes counted from the depth at which it takes over. */
interface Sweep extends Tally {
  depth: number;
  firstIsEnd: boolean;
  lastIsStart: boolean;
}

function sweep({ sorter: { arena }, words }: Events, startKind: number): Sweep {
  const result = arena.allocate(Float64Array, 4);
  arena.load(intervalsKernel).sweep(words.byteOffset, words.length, startKind, result.byteOffset);
  const [groups, members, largest, depth] = result;
  const isStart = (word: bigint): boolean => Number(word & 1n) === startKind;
  return { groups, members, largest, depth, firstIsEnd: !isStart(words[0]), lastIsStart: isStart(words.at(-1)!) };
}

/** The counts of the intervals, given those of their groups. */
export function withIntervals(
  { totalRows, empty, endpoints }: Survey,
  { groups, members, largest }: Tally,
): GroupCounts {
  return { intervals: totalRows, groups, members, largest, empty, endpoints };
}

export async function countGroups(comm: Communicator, intervals: Survey): Promise<GroupCounts> {
  const events = (await sortPacked(comm, intervals)) ?? (await sortUnpacked(comm, intervals));
  const sweeps = await comm.allgather(events.words.length > 0 ? [sweep(events, kindOfStart(intervals))] : []);
  const counts = { groups: 0, members: 0, largest: 0 };
  let depth = 0;
  let wasStart = false;
  for (const part of sweeps.flat()) {
    const groups = part.groups + (wasStart && part.firstIsEnd ? 1 : 0);
    counts.groups += groups;
    counts.members += part.members + groups * depth;
    counts.largest = Math.max(counts.largest, depth + part.largest);
    depth += part.depth;
    wasStart = part.lastIsStart;
  }
  return withIntervals(intervals, counts);
}
