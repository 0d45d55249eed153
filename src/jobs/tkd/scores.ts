import { sortOrder, takeRows } from "../../parallel/index.ts";
import { BLOCK, blocksOf } from "./objects.ts";
import type { Chosen, Workspace } from "./workspace.ts";

const BITMAP_BYTES = BLOCK / 8;
const GROUP_BYTES = 12;

interface Arrangement {
  readonly groups: number;
  readonly groupCount: number;
  readonly lookups: number;
  /** For each candidate, the place of its score. Equal candidates share one. */
  readonly standIns: Uint32Array;
}

function arrange(space: Workspace, { count, starts, dimensions }: Chosen, slots: number, map: number): Arrangement {
  const { arena, kernel } = space;
  const [groupKeys, valueKeys, standIns] = [0, 1, 2].map(() => arena.allocate(Uint32Array, count));
  const batch = [starts.byteOffset, dimensions.byteOffset, slots, count] as const;
  kernel.hashCandidates(...batch, groupKeys.byteOffset, valueKeys.byteOffset);
  const order = space.copy(sortOrder([groupKeys, valueKeys]));
  const [groups, lookups] = [arena.reserve(GROUP_BYTES * count), arena.reserve(4 * dimensions.length)];
  const groupCount = kernel.groupCandidates(order, ...batch, map, groups, lookups, standIns.byteOffset);
  return { groups, groupCount, lookups, standIns };
}

/** How many of this rank's objects each candidate dominates. */
function scoreByBitmaps(space: Workspace, batch: Chosen): Uint32Array {
  const { kernel, objects, tile, scratch } = space;
  const { axes, slots, slotCount } = space.cut(batch);
  const map = space.zeroed(Math.ceil(slotCount / 2)).byteOffset;
  const { groups, groupCount, lookups, standIns } = arrange(space, batch, slots, map);
  const counts = space.zeroed(batch.count);
  const lines = Math.min(objects.size.tile, 2 * slotCount) + 2 * Math.min(objects.size.tile, objects.dimensions);
  const bitmaps = space.arena.reserve(BITMAP_BYTES * lines);
  const [runs, values, positions] = [tile.runs.byteOffset, tile.values.byteOffset, tile.positions.byteOffset];
  for (let block = 0; block < blocksOf(objects); block++) {
    kernel.scoreBlock(
      axes,
      runs,
      space.load(block, true),
      values,
      positions,
      groups,
      groupCount,
      lookups,
      map,
      bitmaps,
      counts.byteOffset,
      scratch,
    );
  }
  return takeRows(counts, standIns);
}

/**
 * Collective. Scores the objects in `rows` of every rank against all objects, with one allreduce, and writes this rank's
 * into `scores`. Returns the size of the batch, or 0 if it has too many values and nothing was done.
 */
export function scoreBatch(space: Workspace, rows: Uint32Array, scores: Int32Array): Promise<number> {
  return space.borrowing(async () => {
    const batch = await space.choose(rows);
    if (!batch) return 0;
    const { postings } = space.objects;
    const counts = postings?.suit(batch) ? postings.score(batch) : scoreByBitmaps(space, batch);
    await space.comm.allreduce(counts, "sum", { into: counts });
    for (let i = 0; i < rows.length; i++) scores[rows[i]] = counts[batch.first + i];
    return batch.count;
  });
}
