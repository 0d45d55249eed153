import type { Communicator } from "../../../comm/index.ts";
import { concatenated, indicesWhere, shuffleColumns, takeRows } from "../../../parallel/index.ts";
import type { Distributions } from "../model/attribute.ts";

/** The slot of the product of the possibilities of the rows joined so far. Without it, that is 1. */
export const WEIGHT = -1;
/** The slot of the degree of the tests made so far. Without it, that is 1. */
export const FIT = -2;

/** So few rows cost less to copy to every rank than any shuffle does. */
const FEW_ROWS = 10_000;
const BROADCAST_RATIO = 4;

/** The rank count plays no part, so that a plan is the same everywhere. */
export function isWorthBroadcasting(rows: number, otherRows: number): boolean {
  return rows <= FEW_ROWS || rows * BROADCAST_RATIO <= otherRows;
}

/** This rank's rows, as vectors in numbered slots. Every rank has the same slots, in the same order. */
export class Frame {
  constructor(
    readonly rows: number,
    readonly slots: ReadonlyMap<number, Float64Array>,
  ) {}

  get(slot: number): Float64Array {
    return this.slots.get(slot)!;
  }

  vectors(slots: readonly number[]): Float64Array[] {
    return slots.map((slot) => this.get(slot));
  }

  with(slot: number, vector: Float64Array): Frame {
    return new Frame(this.rows, new Map(this.slots).set(slot, vector));
  }

  only(slots: readonly number[]): Frame {
    const kept = new Set(slots);
    return new Frame(this.rows, new Map([...this.slots].filter(([slot]) => kept.has(slot))));
  }

  take(rows: Uint32Array): Frame {
    return new Frame(rows.length, new Map([...this.slots].map(([slot, vector]) => [slot, takeRows(vector, rows)])));
  }

  /** These rows, and then those of a frame with the same slots. */
  followedBy(other: Frame): Frame {
    const joined = [...this.slots].map(([slot, vector]) => {
      const both = new Float64Array(this.rows + other.rows);
      both.set(vector);
      both.set(other.get(slot), this.rows);
      return both;
    });
    return this.refilled(joined);
  }

  withoutGaps(slots: readonly number[]): Frame {
    const gappy = this.vectors(slots).filter((vector) => vector.includes(NaN));
    if (gappy.length === 0) return this;
    return this.take(indicesWhere(this.rows, (row) => gappy.every((vector) => !Number.isNaN(vector[row]))));
  }

  /** A row for each value of a fuzzy column that `passes`, with that value in the slot `into`, and their degrees. */
  expand(
    slot: number,
    { starts, values, degrees }: Distributions,
    into: number,
    passes: (degree: number, row: number) => boolean,
  ): { frame: Frame; degrees: Float64Array } {
    const cells = this.get(slot);
    // Apart from the loop below, these misses of the cache overlap.
    const [firsts, ends] = [new Uint32Array(cells.length), new Uint32Array(cells.length)];
    let count = 0;
    for (let row = 0; row < cells.length; row++) {
      firsts[row] = starts[cells[row]];
      ends[row] = starts[cells[row] + 1];
      count += ends[row] - firsts[row];
    }
    const [rows, items] = [new Uint32Array(count), new Uint32Array(count)];
    count = 0;
    for (let row = 0; row < cells.length; row++) {
      for (let at = firsts[row]; at < ends[row]; at++) {
        rows[count] = row;
        items[count] = at;
        count += +passes(degrees[at], row);
      }
    }
    const chosen = items.subarray(0, count);
    return {
      frame: this.take(rows.subarray(0, count)).with(into, takeRows(values, chosen)),
      degrees: takeRows(degrees, chosen),
    };
  }

  /** Collective. Brings the rows that agree in `keys` to one rank. */
  async shuffle(comm: Communicator, keys: readonly number[]): Promise<Frame> {
    return this.refilled(await shuffleColumns(comm, [...this.slots.values()], { by: this.vectors(keys) }));
  }

  /** Collective. Gives every rank all the rows. */
  async broadcast(comm: Communicator): Promise<Frame> {
    if (comm.size === 1) return this;
    if (this.slots.size === 0) return new Frame(await this.count(comm), this.slots);
    const vectors: Float64Array[] = [];
    for (const vector of this.slots.values()) vectors.push(await concatenated(comm, vector));
    return this.refilled(vectors);
  }

  /** Collective. The rows of all ranks. */
  count(comm: Communicator): Promise<number> {
    return comm.allreduce(this.rows, "sum");
  }

  /** Other rows in the same slots. */
  refilled(vectors: readonly Float64Array[]): Frame {
    return new Frame(vectors[0].length, new Map([...this.slots.keys()].map((slot, index) => [slot, vectors[index]])));
  }
}
