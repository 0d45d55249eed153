import type { Communicator } from "../../comm/index.ts";
import { TuttiError } from "../../control/errors.ts";
import { ARENA_LIMIT, Arena } from "../../kernels/arena.ts";
import dominance, { type Exports } from "../../kernels/compiled/dominance.ts";
import { sortOrder, sum } from "../../parallel/index.ts";
import { type Entries, type Loader, type Objects, runWords, type Tile } from "./objects.ts";

/** Scores are signed 32-bit numbers. */
const MOST_OBJECTS = 2 ** 31 - 1;
/** The levels of this many cuts fit in 16 bits. */
export const MOST_CHOSEN = 2 ** 14;
const MOST_CHOSEN_VALUES = 2 ** 22;
const SCRATCH_BYTES = 2 ** 16;

/** Objects that the ranks chose among their own, now in the kernel memory of every rank. */
export interface Chosen extends Entries {
  readonly count: number;
  /** The place of this rank's first among them. */
  readonly first: number;
}

/** Every dimension, cut at the values of some chosen objects. */
export interface Cuts {
  readonly axes: number;
  readonly slotCount: number;
  /** The address of the slot of each value. */
  readonly slots: number;
  /** The address of the number of chosen values below each slot. */
  readonly below: number;
}

/** A rank's objects, their place among all, and the kernel memory to work on them. */
export class Workspace {
  readonly arena: Arena;
  readonly kernel: Exports;
  readonly tile: Tile;
  readonly load: Loader;
  readonly scratch: number;

  private constructor(
    readonly comm: Communicator,
    readonly objects: Objects,
    /** The objects on lower ranks, and on all. */
    readonly first: number,
    readonly total: number,
    /** The values that all ranks hold. */
    readonly totalValues: number,
  ) {
    const { count, dimensions, size } = objects;
    // Generous, since only touched pages cost. Bitmaps take up to 64 bytes for a value of a tile, and 128 for a run.
    const chosenValues = Math.min(totalValues, MOST_CHOSEN_VALUES + dimensions);
    const bytes = 16 * count + 2 * size.all + 224 * size.tile + 96 * chosenValues + 160 * dimensions;
    this.arena = new Arena(Math.min(ARENA_LIMIT, bytes + 96 * Math.min(total, 2 ** 20) + 4 * SCRATCH_BYTES));
    this.kernel = this.arena.load(dominance);
    this.scratch = this.arena.reserve(SCRATCH_BYTES);
    this.tile = {
      runs: this.arena.allocate(Int32Array, runWords(objects)),
      values: this.arena.allocate(Float64Array, size.tile),
      positions: this.arena.allocate(Uint16Array, size.tile),
    };
    this.load = objects.loader(this.tile);
  }

  /** Collective. */
  static async open(comm: Communicator, objects: Objects): Promise<Workspace> {
    const shapes = await comm.allgather(Float64Array.of(objects.count, objects.dimensions, objects.size.all));
    const [counts, dimensions, values] = [0, 1, 2].map((field) => shapes.map((shape) => shape[field]));
    if (dimensions.some((count) => count !== objects.dimensions)) {
      throw new RangeError(`the ranks differ in their number of dimensions: ${dimensions.join(", ")}`);
    }
    if (sum(counts) > MOST_OBJECTS) {
      throw new TuttiError("ERR_TUTTI_LIMIT", `${sum(counts)} objects are more than the limit of ${MOST_OBJECTS}`);
    }
    return new Workspace(comm, objects, sum(counts.slice(0, comm.rank)), sum(counts), sum(values));
  }

  /** Runs `work`, and then takes back the memory that it reserved. */
  async borrowing<Result>(work: () => Promise<Result>): Promise<Result> {
    const mark = this.arena.mark();
    const result = await work();
    this.arena.rewind(mark);
    return result;
  }

  zeroed(length: number): Uint32Array {
    return this.arena.allocate(Uint32Array, length).fill(0);
  }

  /** The address of a copy. */
  copy(words: Uint32Array): number {
    const copy = this.arena.allocate(Uint32Array, words.length);
    copy.set(words);
    return copy.byteOffset;
  }

  /** Collective. Shares the objects in `rows` of every rank, unless they are several and have too many values. */
  async choose(rows: Uint32Array): Promise<Chosen | undefined> {
    const { comm, arena, objects } = this;
    const own = objects.entriesOf(rows);
    const startsByRank = await comm.allgather(own.starts);
    const counts = startsByRank.map(({ length }) => length - 1);
    const lengths = startsByRank.map((starts) => starts[starts.length - 1]);
    const [count, length] = [sum(counts), sum(lengths)];
    if (count > 1 && length > MOST_CHOSEN_VALUES) return undefined;

    const starts = arena.allocate(Uint32Array, count + 1);
    const dimensions = arena.allocate(Uint32Array, length);
    const values = arena.allocate(Float64Array, length);
    const into = { dimensions: [] as Uint32Array[], values: [] as Float64Array[] };
    for (let rank = 0, object = 0, entry = 0; rank < comm.size; object += counts[rank], entry += lengths[rank++]) {
      starts.set(entry === 0 ? startsByRank[rank] : startsByRank[rank].map((start) => start + entry), object);
      into.dimensions.push(dimensions.subarray(entry, entry + lengths[rank]));
      into.values.push(values.subarray(entry, entry + lengths[rank]));
    }
    await comm.allgather(own.dimensions, { into: into.dimensions });
    await comm.allgather(own.values, { into: into.values });
    return { count, first: sum(counts.slice(0, comm.rank)), starts, dimensions, values };
  }

  cut({ dimensions, values }: Chosen): Cuts {
    const { arena, kernel, objects } = this;
    const { length } = values;
    const mostSlots = length + objects.dimensions;
    const axes = arena.reserve(kernel.axisBytes() * objects.dimensions);
    const [slots, below] = [arena.reserve(4 * length), arena.reserve(4 * mostSlots)];
    const slotCount = kernel.cutAxes(
      axes,
      objects.dimensions,
      this.copy(sortOrder([dimensions, values])),
      dimensions.byteOffset,
      values.byteOffset,
      length,
      arena.reserve(8 * mostSlots),
      arena.reserve(8 * mostSlots),
      slots,
      below,
    );
    return { axes, slotCount, slots, below };
  }
}
