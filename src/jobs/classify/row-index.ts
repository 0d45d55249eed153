import { Arena } from "../../kernels/arena.ts";
import kernel, { type Exports } from "../../kernels/compiled/neighbours.ts";
import { gridOf } from "./grid.ts";
import { type Axis, coordinate, DISTANCES, type Space } from "./space.ts";
import type { Cases, Examples } from "./training.ts";

const FAN = 16;
const MAX_LEVELS = 8;
const BATCH_BYTES = 8 * 2 ** 20;
/** Rows that stay in the cache while their columns are written one by one. */
const STRIPE_ROWS = 256;
/** From here on, compiling the kernel well takes less time than it saves. */
const MANY_CELLS = 50_000;

/** For each case. The arrays last until the next search. */
export interface Nearest {
  /** Of the k nearest rows, the furthest first. Infinity if there are too few. */
  readonly measures: Float64Array;
  readonly labels: Uint32Array;
  /** By class, with one spare place: the other rows that are as near as the furthest. */
  readonly ties: Float64Array;
}

function place(out: Float64Array, at: number, width: number, axis: Axis, values: Float64Array, from: number): void {
  const to = Math.min(values.length, from + STRIPE_ROWS);
  for (let row = from; row < to; row++) out[at + row * width] = coordinate(axis, values[row]);
}

/** This rank's training rows, arranged for search. */
export class RowIndex {
  /** The most cases that one search takes. */
  readonly batch: number;
  private readonly arena: Arena;
  private readonly kernel: Exports;
  /** The columns, made even. */
  private readonly width: number;
  private readonly classes: number;
  private readonly members: number;
  private readonly scratch: number;
  private readonly free: number;

  constructor(
    private readonly space: Space,
    own: Examples,
    private readonly k: number,
  ) {
    const width = 2 * Math.ceil(space.axes.length / 2);
    this.width = width;
    this.classes = own.classes.length;
    const caseBytes = 8 * (width + this.classes + 2) + 12 * k;
    this.batch = Math.ceil(BATCH_BYTES / caseBytes);
    const treeBytes = 2 * width * (Math.ceil((own.count * (FAN + 1)) / (FAN - 1)) + 2 * FAN * MAX_LEVELS);
    const arena = new Arena(own.count * (10 * width + 26) + treeBytes + 64 * width + this.batch * caseBytes);
    this.arena = arena;
    this.kernel = arena.load(kernel, own.count * width > MANY_CELLS);

    const { step, table } = gridOf(space, own);
    const axes = arena.allocate(Float64Array, table.length * width);
    for (const [field, values] of table.entries()) axes.set(values, field * width);
    const [cells, caps] = [this.hold(own), arena.reserve(2 * width)];
    const labels = arena.allocate(Uint16Array, own.count);
    labels.set(own.labels);
    const members = arena.reserve(8 * own.count);
    this.members = arena.reserve(8 * own.count);
    // The merge borrows it for a hash table.
    const order = arena.reserve(8 * own.count);
    const rows = this.kernel.mergeRows(cells, 8 * width, own.count, labels.byteOffset, members, order);
    const metric = DISTANCES.indexOf(space.distance);
    this.kernel.setUp(metric, width, rows, cells, axes.byteOffset, caps, step, space.noiseBits);
    this.scratch = arena.reserve(64 * MAX_LEVELS + 4 * width);
    const [levels, tree] = [arena.reserve(12 * MAX_LEVELS), arena.reserve(treeBytes)];
    this.free = arena.mark();
    this.kernel.buildTree(levels, order, tree, arena.reserve(2 * width * (own.count + 4)));
    this.kernel.arrangeMembers(this.members, members);
  }

  nearest(cases: Cases): Nearest {
    const { arena, k } = this;
    const [common, ties] = this.prepare(cases);
    const measures = arena.allocate(Float64Array, cases.count * k).fill(Infinity);
    const labels = arena.allocate(Uint32Array, cases.count * k).fill(this.classes);
    this.kernel.findNearest(...common, ties.byteOffset, k, measures.byteOffset, labels.byteOffset);
    return { measures, labels, ties };
  }

  /** Laid out as `ties`: the rows within twice each case's radius, each with the weight of its ring. */
  weigh(cases: Cases, radii: Float64Array, weights: readonly number[]): Float64Array {
    const [common, votes] = this.prepare(cases);
    const held = this.arena.allocate(Float64Array, radii.length + weights.length);
    held.set(radii);
    held.set(weights, radii.length);
    const rings = (weights.length - 1) / 2;
    this.kernel.weighRings(...common, votes.byteOffset, held.byteOffset, held.byteOffset + radii.byteLength, rings);
    return votes;
  }

  /** The arguments that both searches start with, and an empty tally for each case. */
  private prepare(cases: Cases): [[number, number, number, number, number], Float64Array] {
    this.arena.rewind(this.free);
    return [
      [this.hold(cases), cases.count, this.members, this.classes, this.scratch],
      this.arena.allocate(Float64Array, cases.count * (this.classes + 1)).fill(0),
    ];
  }

  /** The address of the cases' coordinates, row by row. */
  private hold({ count, columns }: Cases): number {
    const { width, space } = this;
    const cells = this.arena.allocate(Float64Array, count * width);
    if (width > columns.length) cells.fill(0);
    for (let from = 0; from < count; from += STRIPE_ROWS) {
      for (let at = 0; at < columns.length; at++) place(cells, at, width, space.axes[at], columns[at], from);
    }
    return cells.byteOffset;
  }
}
