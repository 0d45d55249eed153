import type { Communicator } from "../../comm/index.ts";
import { Arena } from "../../kernels/arena.ts";
import dominance from "../../kernels/compiled/dominance.ts";
import { cellAt, type NumberColumn, type NumberType } from "../../table/index.ts";
import type { Preference } from "./objects.ts";
import type { Axis } from "./source.ts";

const VALUES_AT_A_TIME = 2048;

/** A number, or text for a date, a time or an infinity. `null` is a gap. */
export type Value = number | string | null;

export interface AxisReport {
  name: string;
  prefer: Preference;
  type: NumberType;
  /** The least and the greatest finite value of any object. */
  min: Value;
  max: Value;
}

export function valueAt(column: NumberColumn, row: number): Value {
  const value = cellAt(column, row);
  // JSON has no infinity.
  return value === Infinity || value === -Infinity ? String(value) : value;
}

/** For each axis, this rank's least finite value and its greatest negated. */
function lowerEnds(axes: readonly Axis[]): Float64Array {
  const arena = new Arena(8 * VALUES_AT_A_TIME + 16 * axes.length);
  const kernel = arena.load(dominance);
  const ends = arena.allocate(Float64Array, 2 * axes.length).fill(Infinity);
  const values = arena.allocate(Float64Array, VALUES_AT_A_TIME);
  for (const [i, { extent }] of axes.entries()) {
    for (let start = 0; start < extent.length; start += values.length) {
      const some = extent.subarray(start, start + values.length);
      values.set(some);
      kernel.widenRange(values.byteOffset, some.length, ends.byteOffset + 16 * i);
    }
  }
  return ends;
}

/** Collective. */
export async function reportAxes(comm: Communicator, axes: readonly Axis[]): Promise<AxisReport[]> {
  const ends = await comm.allreduce(lowerEnds(axes), "min");
  return axes.map(({ column, prefer }, i) => {
    const range = { ...column, values: Float64Array.of(ends[2 * i], 0 - ends[2 * i + 1]) };
    const [min, max] = ends[2 * i] === Infinity ? [null, null] : [cellAt(range, 0), cellAt(range, 1)];
    return { name: column.name, prefer, type: column.type, min, max };
  });
}
