import type { Communicator } from "../../comm/index.ts";
import { consecutive, withDuplicate } from "../../parallel/index.ts";
import type { Entries, Objects } from "./objects.ts";

const VALUES_AT_A_TIME = 2 ** 16;

/** This rank's objects, counted from its first, in ascending order. */
export interface Relations {
  /** Those that the object dominates. */
  dominates: Uint32Array;
  dominatedBy: Uint32Array;
}

/** 1 if `subject` dominates the object, −1 if it is dominated by it, and else 0. */
function compare(subject: Float64Array, { starts, dimensions, values }: Entries, object: number): number {
  let better = 0;
  let worse = 0;
  for (let entry = starts[object]; entry < starts[object + 1]; entry++) {
    better |= Number(subject[dimensions[entry]] < values[entry]);
    worse |= Number(subject[dimensions[entry]] > values[entry]);
  }
  return better - worse;
}

/** Collective. Compares every object with the one that has `index` over all ranks. */
export function relationsOf(comm: Communicator, objects: Objects, index: number): Promise<Relations> {
  return withDuplicate(comm, async (comm) => {
    const row = index - ((await comm.exscan(objects.count, "sum")) ?? 0);
    const isHere = Number.isInteger(row) && row >= 0 && row < objects.count;
    const found = (await comm.allgather(isHere ? objects.entriesOf(Uint32Array.of(row)) : undefined)).find(Boolean);
    if (!found) throw new RangeError(`no object has the index ${index}`);
    const subject = new Float64Array(objects.dimensions).fill(Number.NaN);
    for (const [entry, dimension] of found.dimensions.entries()) subject[dimension] = found.values[entry];

    const dominates: number[] = [];
    const dominatedBy: number[] = [];
    const step = Math.ceil((VALUES_AT_A_TIME * objects.count) / (objects.size.all + 1));
    for (let start = 0; start < objects.count; start += step) {
      const rows = consecutive(start, Math.min(objects.count, start + step));
      const entries = objects.entriesOf(rows);
      for (let i = 0; i < rows.length; i++) {
        const outcome = compare(subject, entries, i);
        if (outcome !== 0) (outcome > 0 ? dominates : dominatedBy).push(rows[i]);
      }
    }
    return { dominates: Uint32Array.from(dominates), dominatedBy: Uint32Array.from(dominatedBy) };
  });
}
