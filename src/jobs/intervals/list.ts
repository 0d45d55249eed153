// With the intervals sorted by start, call an interval's *reach* the last row whose start it contains. A maximal group
// is complete at each row that is some interval's reach, and holds the intervals up to that row that reach as far.
import type { Communicator } from "../../comm/index.ts";
import { type Column, consecutive, exchangeRows, indicesWhere, sortColumns, takeRows } from "../../parallel/index.ts";
import type { Codes } from "../../table/index.ts";
import type { Tally } from "./count.ts";
import { reaches, type Survey } from "./intervals.ts";

const BATCH_MEMBERS = 65_536;

/** Consecutive groups. Its arrays are overwritten by the next batch. */
export interface GroupBatch {
  /** Each group's number, counted from 1 over all ranks. */
  numbers: Float64Array;
  /** The row of each group's last member, whose start begins the stretch that all members share. */
  lastMembers: Uint32Array;
  starts: Float64Array;
  ends: Float64Array;
  sizes: Uint32Array;
  /** Group i has the rows from `members[offsets[i]]` up to `members[offsets[i + 1]]`. */
  offsets: Uint32Array;
  members: Uint32Array;
}

export interface GroupListing {
  /** The columns that were carried along, as the rows in the batches number them. */
  carried: Column[];
  /** This rank's groups. Ranks hold consecutive runs, ordered by track and then by start. */
  batches(): Generator<GroupBatch>;
  /** Of this rank's groups. */
  tally: Tally;
}

type Sorted = [track: Codes, start: Float64Array, end: Float64Array, ...carried: Column[]];

/** The first interval of a rank that has any. */
interface Boundary {
  rank: number;
  track: number;
  start: number;
}

/** The last index, from `known` and below `length`, that passes `test`. The cost is logarithmic in the distance. */
function gallop(known: number, length: number, test: (index: number) => boolean): number {
  let step = 1;
  for (; known + step < length && test(known + step); step *= 2) known += step;
  for (step >>= 1; step > 0; step >>= 1) if (known + step < length && test(known + step)) known += step;
  return known;
}

/**
 * Copies each interval to the later ranks that it reaches into. A rank in which no interval's reach ends has no group
 * and gets nothing, so a million nested intervals are not copied to every rank.
 */
async function addOverhangs(comm: Communicator, sorted: Sorted, later: Boundary[], closed: boolean): Promise<Sorted> {
  const [track, , end] = sorted;
  const overhangs = later.map((): number[] => []);
  const hasGroups = new Uint8Array(comm.size);
  const own = consecutive(0, end.length);
  let row = 0;
  const reachesInto = (i: number): boolean =>
    later[i].track === track[row] && reaches(end[row], later[i].start, closed);
  for (; row < end.length; row++) {
    const furthest = gallop(-1, later.length, reachesInto);
    hasGroups[furthest < 0 ? comm.rank : later[furthest].rank] = 1;
    if (furthest >= 0) overhangs[furthest].push(row);
  }
  await comm.allreduce(hasGroups, "or", { into: hasGroups });

  const outgoing = Array.from(hasGroups, (has, rank) => (has && rank === comm.rank ? own : new Uint32Array()));
  for (const [i, { rank }] of later.entries()) {
    if (hasGroups[rank]) outgoing[rank] = Uint32Array.from(overhangs.slice(i).flat()).sort();
  }
  return exchangeRows(comm, sorted, end.length, outgoing);
}

/** Each row's reach, or the number of rows if that lies on a later rank. */
function findReaches([track, start, end]: Sorted, next: Boundary | undefined, closed: boolean): Uint32Array {
  const reach = new Uint32Array(start.length);
  let row = 0;
  const contains = (other: number): boolean => track[other] === track[row] && reaches(end[row], start[other], closed);
  for (; row < start.length; row++) {
    const overhangs = next !== undefined && next.track === track[row] && reaches(end[row], next.start, closed);
    reach[row] = overhangs ? start.length : gallop(row, start.length, contains);
  }
  return reach;
}

function* sweep(
  [, start, end]: Sorted,
  reach: Uint32Array,
  completing: Uint32Array,
  before: number,
): Generator<GroupBatch> {
  const most = Math.min(BATCH_MEMBERS, completing.length);
  const [numbers, starts, ends] = [new Float64Array(most), new Float64Array(most), new Float64Array(most)];
  const [sizes, offsets] = [new Uint32Array(most), new Uint32Array(most + 1)];
  // Pages that no group needs are never touched.
  const members = new Uint32Array(BATCH_MEMBERS + start.length);
  const active = new Uint32Array(start.length);
  let open = 0;
  let nextRow = 0;

  const fill = (lastMembers: Uint32Array): number => {
    let group = 0;
    for (let used = 0; group < lastMembers.length && used < BATCH_MEMBERS; group++) {
      const last = lastMembers[group];
      while (nextRow <= last) active[open++] = nextRow++;
      let firstEnd = Infinity;
      let kept = 0;
      for (let i = 0; i < open; i++) {
        const row = active[i];
        members[used++] = active[kept] = row;
        kept += Number(reach[row] > last);
        firstEnd = Math.min(firstEnd, end[row]);
      }
      numbers[group] = ++before;
      starts[group] = start[last];
      ends[group] = firstEnd;
      sizes[group] = open;
      offsets[group + 1] = used;
      open = kept;
    }
    return group;
  };

  for (let done = 0; done < completing.length; ) {
    const count = fill(completing.subarray(done));
    yield {
      numbers: numbers.subarray(0, count),
      lastMembers: completing.subarray(done, done + count),
      starts: starts.subarray(0, count),
      ends: ends.subarray(0, count),
      sizes: sizes.subarray(0, count),
      offsets: offsets.subarray(0, count + 1),
      members: members.subarray(0, offsets[count]),
    };
    done += count;
  }
}

/** The distinct reaches on this rank, in order, and the tally of the groups that are complete there. */
function findGroups(reach: Uint32Array): { completing: Uint32Array; tally: Tally } {
  const leaving = new Uint32Array(reach.length + 1);
  for (let row = 0; row < reach.length; row++) leaving[reach[row]]++;
  const tally = { groups: 0, members: 0, largest: 0 };
  // The list of rows overwrites the counts that are done with.
  const completing = leaving;
  for (let row = 0, open = 1; row < reach.length; row++, open++) {
    if (leaving[row] === 0) continue;
    tally.members += open;
    tally.largest = Math.max(tally.largest, open);
    open -= leaving[row];
    completing[tally.groups++] = row;
  }
  return { completing: completing.subarray(0, tally.groups), tally };
}

/** Collective. Members are ordered by start, and then as in the input. The time is linear in the output. */
export async function arrangeGroups(comm: Communicator, intervals: Survey, carry: Column[]): Promise<GroupListing> {
  const closed = intervals.endpoints === "closed";
  let columns: Sorted = [intervals.track, intervals.start, intervals.end, ...carry];
  if (intervals.empty > 0) {
    const rows = indicesWhere(intervals.start.length, (row) => intervals.start[row] < intervals.end[row]);
    columns = columns.map((column) => takeRows(column, rows)) as Sorted;
  }
  columns = await sortColumns(comm, columns, { by: intervals.tracks > 1 ? [columns[0], columns[1]] : [columns[1]] });

  const [track, start] = columns;
  const boundaries = await comm.allgather(
    start.length > 0 ? [{ rank: comm.rank, track: track[0], start: start[0] }] : [],
  );
  const later = boundaries.slice(comm.rank + 1).flat();
  if (comm.size > 1) columns = await addOverhangs(comm, columns, later, closed);

  const reach = findReaches(columns, later[0], closed);
  const { completing, tally } = findGroups(reach);
  const before = (await comm.exscan(completing.length, "sum")) ?? 0;
  return { carried: columns.slice(3) as Column[], batches: () => sweep(columns, reach, completing, before), tally };
}

/** The numbers from `first` on, one for each of this rank's intervals. */
export function numberRows({ start, totalRows }: Survey, first: number): Uint32Array | Float64Array {
  const numbers = new (totalRows < 2 ** 32 ? Uint32Array : Float64Array)(start.length);
  for (let row = 0; row < numbers.length; row++) numbers[row] = first + row;
  return numbers;
}
