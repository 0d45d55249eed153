import type { Communicator } from "../../comm/index.ts";
import { type Key, withDuplicate } from "../../parallel/index.ts";
import { countGroups, type GroupCounts } from "./count.ts";
import { type IntervalOptions, type Intervals, rowsAt, survey } from "./intervals.ts";
import { arrangeGroups, numberRows } from "./list.ts";

export interface Group {
  /** The members' values in the `by` columns. */
  by: Key[];
  /** The stretch that all members share. */
  start: number;
  end: number;
  /** Indices from 0 into the intervals of all ranks, taken in rank order. */
  members: number[];
}

/** Collective. Counts the maximal groups of mutually overlapping intervals. Every rank gets the counts. */
export function groupIntervals(
  comm: Communicator,
  intervals: Intervals,
  options: IntervalOptions = {},
): Promise<GroupCounts> {
  return withDuplicate(comm, async (comm) => countGroups(comm, await survey(comm, intervals, options)));
}

/**
 * Collective. This rank's share of the maximal groups, made one at a time as they are read. Rank 0 has the first ones,
 * in the order of `by` and then of their starts.
 */
export function listGroups(
  comm: Communicator,
  intervals: Intervals,
  options: IntervalOptions = {},
): Promise<Iterable<Group>> {
  return withDuplicate(comm, async (comm) => {
    const checked = await survey(comm, intervals, options);
    const listing = await arrangeGroups(comm, checked, [
      numberRows(checked, checked.firstRow),
      ...(intervals.by ?? []),
    ]);
    const [indices, ...by] = listing.carried as [Float64Array, ...Key[][]];
    return {
      *[Symbol.iterator](): Iterator<Group> {
        for (const { lastMembers, starts, ends, offsets, members } of listing.batches()) {
          for (let i = 0; i < starts.length; i++) {
            const group: Group = {
              by: by.map((column) => column[lastMembers[i]]),
              start: starts[i],
              end: ends[i],
              members: [],
            };
            for (let member = offsets[i]; member < offsets[i + 1]; member++)
              group.members.push(indices[members[member]]);
            yield group;
          }
        }
      },
    };
  });
}

/** Collective. The indices of the intervals that contain `point`, whatever their `by`, in order and on every rank. */
export function intervalsAt(
  comm: Communicator,
  intervals: Intervals,
  point: number,
  options: IntervalOptions = {},
): Promise<number[]> {
  return withDuplicate(comm, async (comm) => {
    const checked = await survey(comm, { ...intervals, by: [] }, options);
    return (await comm.allgather(Array.from(rowsAt(checked, point), (row) => checked.firstRow + row))).flat();
  });
}
