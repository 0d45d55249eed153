// The arithmetic of Cartesian grids. Ranks are laid out in row-major order: the last axis varies fastest.
import { TuttiError } from "../control/errors.ts";
import { badArgument } from "./arguments.ts";
import type { Peer } from "./types.ts";

/** The `count` factors of `size`, largest first and none above `limit`, whose largest is as small as it can be. */
function evenFactors(size: number, count: number, limit: number): number[] | undefined {
  if (count === 0) return size === 1 ? [] : undefined;
  for (let factor = 1; factor <= Math.min(size, limit); factor++) {
    const rest = size % factor === 0 ? evenFactors(size / factor, count - 1, factor) : undefined;
    if (rest !== undefined) return [factor, ...rest];
  }
  return undefined;
}

export class Geometry {
  readonly dims: readonly number[];
  readonly periodic: readonly boolean[];

  /** An axis of length 0 is chosen so that the grid holds `size` ranks and is as even as it can be. */
  constructor(dims: readonly number[], periodic: boolean | readonly boolean[], size: number) {
    if (!Array.isArray(dims) || dims.length === 0 || !dims.every((length) => Number.isInteger(length) && length >= 0)) {
      throw badArgument("dims", "an array of whole numbers", dims);
    }
    const fixed = dims.reduce((product, length) => product * (length || 1), 1);
    const open = dims.filter((length) => length === 0).length;
    const chosen = size % fixed === 0 ? evenFactors(size / fixed, open, size) : undefined;
    if (chosen === undefined) {
      throw new TuttiError("ERR_TUTTI_ARGUMENT", `a grid of ${dims.join(" x ")} cannot hold exactly ${size} ranks`);
    }
    this.dims = dims.map((length) => length || chosen.shift()!);
    if (typeof periodic !== "boolean" && periodic.length !== dims.length) {
      throw badArgument("periodic", `a boolean or an array of ${dims.length}`, periodic);
    }
    this.periodic = dims.map((_, axis) => Boolean(typeof periodic === "boolean" ? periodic : periodic[axis]));
  }

  coordsOf(rank: number): number[] {
    let rest = rank;
    const coords: number[] = [];
    for (const length of this.dims.toReversed()) {
      coords.unshift(rest % length);
      rest = Math.floor(rest / length);
    }
    return coords;
  }

  rankAt(coords: readonly number[]): Peer {
    if (coords.length !== this.dims.length || !coords.every(Number.isInteger)) {
      throw badArgument("coords", `an array of ${this.dims.length} whole numbers`, coords);
    }
    let rank = 0;
    for (const [axis, length] of this.dims.entries()) {
      const wrapped = ((coords[axis] % length) + length) % length;
      if (wrapped !== coords[axis] && !this.periodic[axis]) return null;
      rank = rank * length + wrapped;
    }
    return rank;
  }
}
