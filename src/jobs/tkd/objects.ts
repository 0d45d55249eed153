// The two shapes that a rank's objects come in: a column for each dimension, or a list of values for each object.
import { sortOrder, takeRows } from "../../parallel/index.ts";
import { Postings } from "./postings.ts";

export const PREFERENCES = ["min", "max"] as const;
/** Whether smaller or larger values are better. */
export type Preference = (typeof PREFERENCES)[number];

/** The objects that are indexed together. The kernels have the same number. */
export const BLOCK = 512;
const RUN_WORDS = 3;

/** Some objects' known values: object i has those from `starts[i]` to `starts[i + 1]`, by ascending dimension. */
export interface Entries {
  readonly starts: Uint32Array;
  readonly dimensions: Uint32Array;
  readonly values: Float64Array;
}

/** One block in kernel memory. Its values lie in runs: a dimension, the run's end, and the sign that makes less better. */
export interface Tile {
  readonly runs: Int32Array;
  readonly values: Float64Array;
  /** Whose value each is, within the block. */
  readonly positions: Uint16Array;
}

/** Puts a block into the tile, and returns its number of runs. */
export type Loader = (block: number, withValues: boolean) => number;

/** This rank's objects. Ranks hold consecutive objects in rank order, and a rank may have none. */
export interface Objects {
  readonly count: number;
  readonly dimensions: number;
  /** The values that all tiles hold, and the most in one. */
  readonly size: { readonly all: number; readonly tile: number };
  /** @internal With every value signed so that less is better. */
  entriesOf(rows: Uint32Array): Entries;
  /** @internal */
  loader(tile: Tile): Loader;
  /** @internal */
  readonly postings?: Postings;
}

export interface Dimension {
  /** One for each object. NaN is a gap. */
  readonly values: Float64Array;
  readonly prefer: Preference;
}

function signOf(prefer: Preference): number {
  if (!PREFERENCES.includes(prefer)) throw new TypeError(`prefer must be "min" or "max", not ${String(prefer)}`);
  return prefer === "min" ? 1 : -1;
}

export function blocksOf({ count }: Pick<Objects, "count">): number {
  return Math.ceil(count / BLOCK);
}

/** The length of the `runs` of a tile. */
export function runWords({ dimensions, size }: Objects): number {
  return RUN_WORDS * Math.min(dimensions, size.tile);
}

/** The number of values in a tile of `runCount` runs. */
export function tileLength({ runs }: Tile, runCount: number): number {
  return runCount === 0 ? 0 : runs[RUN_WORDS * runCount - 2];
}

/** Objects from a column for each dimension. The columns are not copied. */
export function denseObjects(dimensions: readonly Dimension[]): Objects {
  if (dimensions.length === 0) throw new RangeError("objects need at least one dimension");
  const columns = dimensions.map(({ values }) => (values instanceof Float64Array ? values : Float64Array.from(values)));
  const signs = dimensions.map(({ prefer }) => signOf(prefer));
  const count = columns[0].length;
  if (columns.some(({ length }) => length !== count)) throw new RangeError("the dimensions differ in length");
  const height = Math.min(count, BLOCK);
  return {
    count,
    dimensions: columns.length,
    size: { all: count * columns.length, tile: height * columns.length },
    entriesOf(rows: Uint32Array): Entries {
      const starts = new Uint32Array(rows.length + 1);
      const known = new Uint32Array(rows.length * columns.length);
      const values = new Float64Array(known.length);
      let next = 0;
      for (let i = 0; i < rows.length; i++) {
        for (let dimension = 0; dimension < columns.length; dimension++) {
          const value = columns[dimension][rows[i]];
          if (Number.isNaN(value)) continue;
          known[next] = dimension;
          values[next++] = signs[dimension] * value;
        }
        starts[i + 1] = next;
      }
      return { starts, dimensions: known.subarray(0, next), values: values.subarray(0, next) };
    },
    loader({ runs, values, positions }: Tile): Loader {
      const everyPosition = Uint16Array.from({ length: height }, (_, position) => position);
      let laidOut = 0;
      return (block, withValues) => {
        const length = Math.min(BLOCK, count - block * BLOCK);
        for (let i = 0; i < columns.length; i++) {
          if (withValues) values.set(columns[i].subarray(block * BLOCK, block * BLOCK + length), i * length);
          if (length === laidOut) continue;
          positions.set(everyPosition.subarray(0, length), i * length);
          runs.set([i, (i + 1) * length, signs[i]], RUN_WORDS * i);
        }
        laidOut = length;
        return columns.length;
      };
    },
  };
}

/** The object of each entry. */
function ownersOf({ starts, dimensions, values }: Entries, dimensionCount: number): Uint32Array {
  if (starts[0] !== 0 || starts.at(-1) !== values.length || dimensions.length !== values.length) {
    throw new RangeError("starts must run from 0 to the number of values, and each value needs a dimension");
  }
  const owners = new Uint32Array(values.length);
  for (let object = 0; object < starts.length - 1; object++) {
    if (starts[object] > starts[object + 1]) throw new RangeError(`object ${object} ends before it starts`);
    for (let entry = starts[object], least = 0; entry < starts[object + 1]; least = dimensions[entry++] + 1) {
      if (dimensions[entry] < least || dimensions[entry] >= dimensionCount) {
        throw new RangeError(`the dimensions of object ${object} must ascend, and be below ${dimensionCount}`);
      }
      if (Number.isNaN(values[entry])) throw new RangeError(`object ${object} has NaN; leave its gaps out`);
      owners[entry] = object;
    }
  }
  return owners;
}

/** Every block's tile, one after another. */
function tilesOf(
  entries: Entries,
  owners: Uint32Array,
  dimensionCount: number,
  sign: number,
): Tile & { firstRuns: Uint32Array } {
  const blocks = new Uint32Array(owners.length);
  for (let entry = 0; entry < owners.length; entry++) blocks[entry] = owners[entry] / BLOCK;
  const order = sortOrder([blocks, entries.dimensions]);
  const count = entries.starts.length - 1;
  const positions = new Uint16Array(order.length);
  const runs = new Int32Array(RUN_WORDS * Math.min(order.length, blocksOf({ count }) * dimensionCount));
  const firstRuns = new Uint32Array(blocksOf({ count }) + 1);
  for (let block = 0, next = 0; block < blocksOf({ count }); block++) {
    const start = entries.starts[block * BLOCK];
    const end = entries.starts[Math.min(count, (block + 1) * BLOCK)];
    for (let i = start; i < end; i++) {
      const dimension = entries.dimensions[order[i]];
      if (i === start || runs[next - RUN_WORDS] !== dimension) next += RUN_WORDS;
      runs[next - 3] = dimension;
      runs[next - 2] = i + 1 - start;
      runs[next - 1] = sign;
      positions[i] = owners[order[i]] % BLOCK;
    }
    firstRuns[block + 1] = next;
  }
  return { runs, firstRuns, positions, values: takeRows(entries.values, order) };
}

/** Objects from their known values alone, as ratings come. Memory grows with the values, whatever the dimensions. */
export function sparseObjects(entries: Entries, options: { dimensions: number; prefer: Preference }): Objects {
  const { starts } = entries;
  const count = starts.length - 1;
  const sign = signOf(options.prefer);
  const owners = ownersOf(entries, options.dimensions);
  const tiles = tilesOf(entries, owners, options.dimensions, sign);
  const startOf = (block: number): number => starts[Math.min(count, block * BLOCK)];
  let tile = 0;
  for (let block = 0; block < blocksOf({ count }); block++) tile = Math.max(tile, startOf(block + 1) - startOf(block));
  return {
    count,
    dimensions: options.dimensions,
    size: { all: starts[count], tile },
    postings: new Postings(entries, owners, options.dimensions, sign),
    entriesOf(rows: Uint32Array): Entries {
      const taken = new Uint32Array(rows.length + 1);
      for (let i = 0; i < rows.length; i++) taken[i + 1] = taken[i] + starts[rows[i] + 1] - starts[rows[i]];
      const dimensions = new Uint32Array(taken[rows.length]);
      const values = new Float64Array(dimensions.length);
      for (let i = 0, next = 0; i < rows.length; i++) {
        for (let entry = starts[rows[i]]; next < taken[i + 1]; entry++) {
          dimensions[next] = entries.dimensions[entry];
          values[next++] = sign * entries.values[entry];
        }
      }
      return { starts: taken, dimensions, values };
    },
    loader({ runs, values, positions }: Tile): Loader {
      return (block, withValues) => {
        const own = tiles.runs.subarray(tiles.firstRuns[block], tiles.firstRuns[block + 1]);
        runs.set(own);
        if (withValues) values.set(tiles.values.subarray(startOf(block), startOf(block + 1)));
        positions.set(tiles.positions.subarray(startOf(block), startOf(block + 1)));
        return own.length / RUN_WORDS;
      };
    },
  };
}
