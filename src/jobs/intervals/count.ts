// Counting needs no members, only the order of the events: every start and every end. A group is complete wherever an
// end directly follows a start, and its size is the number of starts so far less the number of ends. Ranks share the
// events evenly however the intervals lie, and the time does not depend on how large the groups are.
import type { Communicator } from "../../comm/index.ts";
import { sortColumns, WordSorter } from "../../parallel/index.ts";
import type { Endpoints, Survey } from "./intervals.ts";

export interface GroupCounts {
  intervals: number;
  /** Maximal groups. */
  groups: number;
  /** The sum of their sizes. */
  members: number;
  /** The size of the largest, which is also the most intervals that overlap anywhere. */
  largest: number;
  /** Half-open intervals of no length, which are in no group. */
  empty: number;
  endpoints: Endpoints;
}

/** Sorted events. The low bit of every `stride`-th byte is an event's kind. */
interface Events {
  bytes: Uint8Array;
  stride: number;
}

/** Added to a smaller whole number, this makes a double whose low 52 bits are that number. */
const WORD_BIAS = 2 ** 52;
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

/** Writes each event as one word of track, position and kind. Returns their number, or -1 if that would round any. */
function pack(intervals: Survey, scale: number, words: Float64Array): number {
  const { start, end, track, tracks } = intervals;
  const least = Math.round(intervals.least * scale);
  const span = 2 * (Math.round(intervals.greatest * scale) - least + 1);
  if (!(tracks * span <= WORD_BIAS)) return -1;
  const startKind = kindOfStart(intervals);
  let count = 0;
  for (let row = 0; row < start.length; row++) {
    const from = Math.floor(start[row] * scale + 0.5);
    const to = Math.floor(end[row] * scale + 0.5);
    if (from / scale !== start[row] || to / scale !== end[row]) return -1;
    if (from === to && startKind === 1) continue;
    const origin = WORD_BIAS + track[row] * span;
    words[count++] = origin + 2 * (from - least) + startKind;
    words[count++] = origin + 2 * (to - least) + (1 - startKind);
  }
  return count;
}

async function sortPacked(comm: Communicator, intervals: Survey): Promise<Events | undefined> {
  const sorter = new WordSorter(2 * intervals.start.length);
  const count = pack(intervals, await comm.allreduce(sampleScale(intervals), "max"), sorter.doubles);
  if (await comm.allreduce(count < 0, "or")) return undefined;
  const { words } = await sorter.sort(comm, count);
  return { bytes: new Uint8Array(words.buffer, words.byteOffset, words.byteLength), stride: 8 };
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
  const [bytes] = await sortColumns(comm, [keys[2]], { by: intervals.tracks > 1 ? keys : keys.slice(1) });
  return { bytes, stride: 1 };
}

/** One rank's events, with sizes counted from the depth at which it takes over. */
interface Sweep {
  groups: number;
  members: number;
  largest: number;
  depth: number;
  firstIsEnd: boolean;
  lastIsStart: boolean;
}

function sweep({ bytes, stride }: Events, startKind: number): Sweep {
  let groups = 0;
  let members = 0;
  let largest = 0;
  let depth = 0;
  let wasStart = 0;
  // Arithmetic in place of branches, which the processor could not predict here.
  for (let at = 0; at < bytes.length; at += stride) {
    const isEnd = (bytes[at] & 1) ^ startKind;
    const completes = wasStart & isEnd;
    groups += completes;
    members += depth & -completes;
    depth += 1 - 2 * isEnd;
    if (depth > largest) largest = depth;
    wasStart = isEnd ^ 1;
  }
  return { groups, members, largest, depth, firstIsEnd: (bytes[0] & 1) !== startKind, lastIsStart: wasStart === 1 };
}

export async function countGroups(comm: Communicator, intervals: Survey): Promise<GroupCounts> {
  const events = (await sortPacked(comm, intervals)) ?? (await sortUnpacked(comm, intervals));
  const sweeps = await comm.allgather(events.bytes.length > 0 ? [sweep(events, kindOfStart(intervals))] : []);
  const { totalRows, empty, endpoints } = intervals;
  const counts = { intervals: totalRows, groups: 0, members: 0, largest: 0, empty, endpoints };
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
  return counts;
}
