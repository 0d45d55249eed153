import type { Communicator } from "../../comm/index.ts";
import { TuttiError } from "../../control/errors.ts";
import { ARENA_LIMIT, Arena } from "../../kernels/arena.ts";
import kernel, { type Exports } from "../../kernels/compiled/rough-tuples.ts";
import { partsOf, sum } from "../../parallel/index.ts";
import type { Codes } from "../../table/index.ts";
import type { Attribute } from "./decision-table.ts";
import { DIGIT_BITS, type Layout, readCode } from "./layout.ts";

/** A batch stays in the second-level cache between being laid out and being hashed. */
const BATCH_BYTES = 192 * 1024;
/** A weight, a hash and at most four slots. */
const INDEX_BYTES = 24;
/** What a search of the set takes from its arena: for each tuple, for each byte of one, and besides. */
const SEARCH_BYTES = { perTuple: 32, perByte: 2400, fixed: 2 ** 20 };

/** Distinct tuples, numbered in the order of their first appearance, each with the sum of its weights. */
export class TupleSet {
  size = 0;
  readonly arena: Arena;
  readonly tuples: Uint8Array;
  readonly weights: Uint32Array;
  /** Tuples to add are put here first. */
  readonly batch: Uint8Array;
  readonly kernel: Exports;
  private readonly ones: Uint32Array;
  private readonly ids: Uint32Array;
  private readonly mostSlots: number;
  private slots = 0;

  /** `most` bounds the size. Memory is taken only as the set grows. */
  constructor(
    readonly layout: Layout,
    most: number,
  ) {
    const { stride } = layout;
    const batchRows = 16 * Math.ceil(Math.min(BATCH_BYTES / stride, most + 1) / 16);
    const fixed = batchRows * (2 * stride + 32) + SEARCH_BYTES.perByte * stride + SEARCH_BYTES.fixed;
    const perTuple = stride + INDEX_BYTES + SEARCH_BYTES.perTuple;
    const capacity = Math.min(most + batchRows, Math.floor((ARENA_LIMIT - fixed) / perTuple));
    this.mostSlots = 2 ** Math.ceil(Math.log2(2 * capacity));
    this.arena = new Arena(fixed + capacity * perTuple);
    this.tuples = this.arena.allocate(Uint8Array, capacity * stride);
    this.weights = this.arena.allocate(Uint32Array, capacity);
    this.batch = this.arena.allocate(Uint8Array, batchRows * stride);
    this.ones = this.arena.allocate(Uint32Array, batchRows).fill(1);
    this.ids = this.arena.allocate(Uint32Array, batchRows + 1);
    this.kernel = this.arena.load(kernel);
    const [hashes, slots] = [capacity, this.mostSlots].map((words) => this.arena.reserve(4 * words));
    this.kernel.attach(stride, this.tuples.byteOffset, this.weights.byteOffset, hashes, slots);
    this.makeRoom(1);
  }

  get batchRows(): number {
    return this.ones.length;
  }

  private checkFits(size: number): void {
    if (size <= this.weights.length) return;
    const limit = `the ranks hold over ${this.weights.length} distinct rows, the most that fit at this width`;
    throw new TuttiError("ERR_TUTTI_LIMIT", `${limit}; use fewer attributes, or --discretize`);
  }

  private makeRoom(size: number): void {
    if (2 * size <= this.slots) return;
    this.slots = Math.min(Math.max(4 * this.slots, 2 ** Math.ceil(Math.log2(2 * size))), this.mostSlots);
    this.kernel.resize(this.size, this.slots);
  }

  /** Adds the first `count` tuples of the batch. Their numbers are valid until the next call. */
  addBatch(count: number, tuples: Uint8Array = this.batch, weights: Uint32Array = this.ones): Uint32Array {
    this.checkFits(this.size + count);
    this.makeRoom(this.size + count);
    this.size = this.kernel.insert(tuples.byteOffset, count, weights.byteOffset, this.ids.byteOffset);
    return this.ids.subarray(0, count);
  }

  /**
   * Collective. Puts all ranks' tuples end to end, and returns how many each gave. A tuple that several ranks held is now
   * there as often, so nothing can be added or found before `mergeRepeats`.
   */
  async gatherAll(comm: Communicator): Promise<number[]> {
    const sizes = await comm.allgather(this.size);
    const own = this.size;
    this.size = sum(sizes);
    this.checkFits(this.size);
    for (const [array, width] of [
      [this.tuples, this.layout.stride],
      [this.weights, 1],
    ] as const) {
      const into = partsOf(
        array,
        sizes.map((size) => size * width),
      );
      if (comm.rank > 0) into[comm.rank].set(array.subarray(0, own * width));
      await comm.allgather(into[comm.rank], { into });
    }
    return sizes;
  }

  /** Makes the tuples distinct again, in place, and returns the new number of each. */
  mergeRepeats(): Uint32Array {
    const ids = new Uint32Array(this.size);
    this.size = 0;
    this.kernel.resize(0, this.slots);
    for (let start = 0; start < ids.length; start += this.batchRows) {
      const count = Math.min(this.batchRows, ids.length - start);
      ids.set(
        this.addBatch(count, this.tuples.subarray(start * this.layout.stride), this.weights.subarray(start)),
        start,
      );
    }
    return ids;
  }

  /** The number of the tuple at the head of the batch, or -1. */
  findFirst(): number {
    return this.kernel.find(this.batch.byteOffset);
  }

  /** Fills `codes` with one column of the tuples from `start` on. */
  readColumn(column: number, start: number, codes: Codes): void {
    const { tuples, layout } = this;
    const [field, stride] = [layout.fields[column], layout.stride];
    for (let i = 0; i < codes.length; i++) codes[i] = readCode(tuples, (start + i) * stride, field);
  }

  /** Adds every row of the columns, and returns the number of each row's tuple. */
  addRows(columns: readonly Attribute[]): Uint32Array {
    const { arena, batchRows, kernel, layout } = this;
    const tupleOfRow = new Uint32Array(columns[0].codes.length);
    const mark = arena.mark();
    const planes = arena.allocate(Uint8Array, layout.stride * batchRows);
    const scratch = arena.allocate(Uint8Array, 16 * batchRows);
    const wide = {
      2: new Uint16Array(arena.buffer, scratch.byteOffset, batchRows),
      4: new Uint32Array(arena.buffer, scratch.byteOffset, batchRows),
    };
    for (let start = 0; start < tupleOfRow.length; start += batchRows) {
      const count = Math.min(batchRows, tupleOfRow.length - start);
      for (let column = 0; column < columns.length; column++) {
        const codes = columns[column].codes.subarray(start, start + count);
        const { offset, bytes, inDigits } = layout.fields[column];
        if (!inDigits) {
          planes.set(codes, offset * batchRows);
          continue;
        }
        wide[codes.BYTES_PER_ELEMENT as 2 | 4].set(codes);
        for (let digit = 0; digit < bytes; digit++) {
          const plane = planes.byteOffset + (offset + digit) * batchRows;
          kernel.digitsOf(scratch.byteOffset, codes.BYTES_PER_ELEMENT, count, DIGIT_BITS * digit, plane);
        }
      }
      kernel.transpose(planes.byteOffset, batchRows, scratch.byteOffset, this.batch.byteOffset);
      tupleOfRow.set(this.addBatch(count), start);
    }
    planes.fill(0);
    scratch.fill(0);
    arena.rewind(mark);
    return tupleOfRow;
  }

  /** Adds the listed tuples of another set, with 0 in the bytes that `mask` leaves out. Returns their numbers here. */
  addMasked(from: TupleSet, list: Uint32Array, mask: Uint8Array): Uint32Array {
    const words = this.layout.stride / 4;
    const [source, batch, kept] = [from.tuples, this.batch, mask].map(
      ({ buffer, byteOffset, length }) => new Int32Array(buffer, byteOffset, length / 4),
    );
    const ids = new Uint32Array(list.length);
    for (let start = 0; start < list.length; start += this.batchRows) {
      const count = Math.min(this.batchRows, list.length - start);
      for (let i = 0; i < count; i++) {
        const first = list[start + i] * words;
        for (let word = 0; word < words; word++) batch[i * words + word] = source[first + word] & kept[word];
      }
      ids.set(this.addBatch(count), start);
    }
    return ids;
  }
}
