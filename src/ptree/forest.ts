import { TuttiError } from "../control/errors.ts";
import { Engine, type Rows } from "./engine.ts";
import { ALL, and, type Expression, interval, literal, NONE, not, or } from "./expression.ts";
import { preferHugePages } from "./huge-pages.ts";
import { PTree } from "./ptree.ts";
import { LEAF_BYTES, leavesFor, SEGMENT_ROWS, type Slice } from "./slice.ts";

/** Pages cost nothing until they are used. */
const DEFAULT_BYTES = 2 ** 31;
const MAX_BITS = 32;

/** The rows from `start` up to `end`. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

/** A column of whole numbers, as its bit slices. */
export interface SlicedColumn {
  /** One for each bit, top bit first. */
  readonly basicTrees: readonly PTree[];
  readonly gaps: PTree;
  valueTree(value: number): PTree;
  /** Both ends are included. */
  intervalTree(low: number, high: number): PTree;
}

function refuse(message: string): never {
  throw new TuttiError("ERR_TUTTI_ARGUMENT", message);
}

function bitsNeeded(values: ArrayLike<number | null>): number {
  let highest = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row] || 0;
    if (value >>> 0 !== value)
      refuse(`row ${row} holds ${value}, and bit slices take whole numbers from 0 to 2^32 - 1`);
    highest = Math.max(highest, value);
  }
  return MAX_BITS - Math.clz32(highest);
}

/** P-trees of one length, in this process's memory. Rows count from 0. */
export class Forest {
  /** Every row. */
  readonly all: PTree;
  private readonly engine: Engine;
  private readonly segments: readonly RowRange[];

  /** `bytes` is the most that the mixed leaves of all trees may take. */
  constructor(
    readonly rows: number,
    { bytes = DEFAULT_BYTES }: { readonly bytes?: number } = {},
  ) {
    if (rows >>> 0 !== rows) refuse(`a forest has up to 2^32 - 1 rows, not ${rows}`);
    this.engine = new Engine(bytes);
    preferHugePages(this.engine.arena, rows);
    this.segments = Array.from({ length: Math.ceil(rows / SEGMENT_ROWS) }, (_, index) => ({
      start: index * SEGMENT_ROWS,
      end: Math.min(rows, (index + 1) * SEGMENT_ROWS),
    }));
    this.all = this.tree(() => ALL);
  }

  /** The basic tree of a bit, or a boolean, for each row. */
  basicTree(bits: ArrayLike<number | boolean>): PTree {
    this.checkLength(bits);
    return this.tree(({ start, end }) => {
      const bytes = new Uint8Array(end - start);
      for (let row = start; row < end; row++) bytes[row - start] = bits[row] ? 1 : 0;
      return literal(this.keep(() => this.engine.slice(bytes, 1))[0]);
    });
  }

  /** The basic tree of packed bits: row i is bit `i & 31` of word `i >>> 5`. */
  fromWords(words: Uint32Array | Int32Array): PTree {
    if (32 * words.length < this.rows) refuse(`${words.length} words do not hold ${this.rows} rows`);
    const { engine } = this;
    return this.tree(({ start, end }) => {
      const [slice] = this.keep(() => {
        const bitmap = engine.arena.allocate(Uint32Array, (leavesFor(end - start) * LEAF_BYTES) / 4);
        bitmap.set(words.subarray(start / 32, Math.ceil(end / 32)));
        return [engine.prune(bitmap.byteOffset, end - start)];
      });
      return literal(slice);
    });
  }

  /** Slices whole numbers from 0 up. NaN and null are gaps. `bits` defaults to as many as the highest needs. */
  column(values: ArrayLike<number | null>, bits?: number): SlicedColumn {
    this.checkLength(values);
    const needed = bitsNeeded(values);
    const width = bits ?? needed;
    if (width < needed || width > MAX_BITS) refuse(`these values take from ${needed} to ${MAX_BITS} bits, not ${bits}`);
    const parts = this.segments.map(({ start, end }) => {
      const [codes, gaps] = [new Uint32Array(end - start), new Uint8Array(end - start)];
      for (let row = start; row < end; row++) {
        const value = values[row] ?? Number.NaN;
        if (Number.isNaN(value)) gaps[row - start] = 1;
        else codes[row - start] = value;
      }
      const [gap, ...slices] = this.keep(() => [...this.engine.slice(gaps, 1), ...this.engine.slice(codes, width)]);
      return { gaps: literal(gap), slices };
    });
    const where = (select: (slices: readonly Slice[]) => Expression): PTree => {
      const selected = parts.map(({ slices }) => select(slices));
      if (parts.every(({ gaps }) => gaps === NONE)) return new PTree(this, selected);
      const certain = parts.map(({ gaps }, index) => and([not(gaps), selected[index]]));
      const possible = parts.map(({ gaps }, index) => or([gaps, selected[index]]));
      return new PTree(this, certain, possible);
    };
    const clamped = (bound: number): bigint => BigInt(Math.max(-1, Math.min(bound, 2 ** width)));
    const intervalTree = (low: number, high: number): PTree =>
      where((slices) => interval(slices, clamped(Math.ceil(low)), clamped(Math.floor(high)), BigInt(2 ** width - 1)));
    return {
      basicTrees: Array.from({ length: width }, (_, bit) => where((slices) => literal(slices[bit]))),
      gaps: this.tree((_, segment) => parts[segment].gaps),
      valueTree: (value: number): PTree => intervalTree(value, value),
      intervalTree,
    };
  }

  /** The rows in which each column has its value. */
  tupleTree(columns: readonly SlicedColumn[], values: readonly number[]): PTree {
    return this.cubeTree(
      columns,
      values.map((value) => [value, value]),
    );
  }

  /** The rows in which each column lies in its interval. */
  cubeTree(columns: readonly SlicedColumn[], intervals: readonly (readonly [low: number, high: number])[]): PTree {
    if (columns.length !== intervals.length) refuse(`${columns.length} columns need as many values or intervals`);
    return this.all.and(...columns.map((column, index) => column.intervalTree(...intervals[index])));
  }

  /** The rows in a tree, or in a range of it such as a quadrant of a ZOrder. */
  rootCount(tree: PTree, range: RowRange = { start: 0, end: this.rows }): number {
    const parts = tree.partsFor(this);
    return parts.reduce((sum, part, segment) => sum + this.engine.count(part, this.rowsOf(segment, range)), 0);
  }

  /** The rows of a tree, in order. */
  list(tree: PTree): Uint32Array {
    const rows = new Uint32Array(this.rootCount(tree));
    let filled = 0;
    for (const [segment, part] of tree.partsFor(this).entries()) {
      this.engine.borrow(() => {
        const found = this.engine.list(part, this.rowsOf(segment), this.segments[segment].start);
        rows.set(found, filled);
        filled += found.length;
      });
    }
    return rows;
  }

  /** Works a combination out once and keeps its bits, for a tree that many later ones build on. */
  materialize(tree: PTree): PTree {
    tree.partsFor(this);
    return tree.rebuilt((part, segment) => {
      const rows = this.rowsOf(segment);
      return literal(this.keep(() => [this.engine.prune(this.engine.select(part, rows), rows.to)])[0]);
    });
  }

  private checkLength({ length }: ArrayLike<unknown>): void {
    if (length !== this.rows) refuse(`this forest has ${this.rows} rows, not ${length}`);
  }

  private tree(part: (rows: RowRange, segment: number) => Expression): PTree {
    return new PTree(this, this.segments.map(part));
  }

  private rowsOf(segment: number, range: RowRange = this.segments[segment]): Rows {
    const { start, end } = this.segments[segment];
    const within = (row: number): number => Math.max(start, Math.min(row, end)) - start;
    return { from: within(range.start), to: within(range.end) };
  }

  /** Keeps only the mixed leaves of all the memory that `make` used. */
  private keep(make: () => Slice[]): Slice[] {
    const { engine } = this;
    const slices = engine.borrow(make);
    const leaves = slices.map((slice) => engine.leavesOf(slice).slice());
    for (const [index, slice] of slices.entries()) {
      const address = engine.arena.reserve(slice.room);
      engine.bytes.set(leaves[index], address);
      engine.settle(slice, address);
    }
    return slices;
  }
}
