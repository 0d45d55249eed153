import type { Arena } from "../kernels/arena.ts";
import reduceKernel, { type Exports as ReduceExports } from "../kernels/compiled/reduce.ts";
import type { SharedHeap } from "../transport/transport.ts";
import { copyArray } from "./arrays.ts";
import { ARRAY_TYPES, ELEMENT_SHIFT, Type, type TypedArray } from "./values.ts";

export enum Scratch {
  /** Small enough to stay in the first-level cache between its three uses. */
  Bytes = 16 * 1024,
  StagingBytes = 128 * 1024,
}

enum Least {
  /** Below this many elements, a loop is quicker than the engine's copy. */
  ElementsToCopy = 9,
  BytesToShare = 2048,
}

// Passing a Float32 through a JavaScript number would change the bits of some NaNs.
const isShort = (type: number, count: number): boolean => count < Least.ElementsToCopy && type !== Type.Float32;

/** Moves elements between a program's arrays and the arena, where frames and shared arrays lie. */
export class Memory {
  readonly words: Int32Array;
  readonly floats: Float64Array;
  /** The whole arena as each type. */
  private readonly views: TypedArray[];
  /** Where a peer's elements are put to be combined, when they are not in the arena already. */
  readonly staging: number;
  private readonly buffer: ArrayBuffer;
  private readonly scratch: number;
  private kernel: ReduceExports | undefined;

  constructor(
    private readonly arena: Arena,
    private readonly heap: SharedHeap | undefined,
  ) {
    const { buffer } = arena;
    this.words = new Int32Array(buffer);
    this.floats = new Float64Array(buffer);
    this.buffer = buffer;
    this.views = Array.from({ length: Type.Internal + 1 }, (_, type) => new (ARRAY_TYPES[type] ?? Uint8Array)(buffer));
    this.scratch = arena.reserve(Scratch.Bytes);
    this.staging = arena.reserve(Scratch.StagingBytes);
  }

  allocateShared(bytes: number): ArrayBuffer | undefined {
    return bytes < Least.BytesToShare ? undefined : this.heap?.allocate(bytes);
  }

  /** Where other ranks of this host can find the array, or 0 if they cannot or it is too small to be worth it. */
  sharedAddress(array: TypedArray): number {
    return this.heap === undefined || array.byteLength < Least.BytesToShare ? 0 : this.heap.addressOf(array);
  }

  /** Copies `count` elements, from `first` on, to `address`. */
  store(type: number, array: TypedArray, first: number, count: number, address: number): void {
    const view = this.views[type];
    const start = address >> ELEMENT_SHIFT[type];
    if (isShort(type, count)) for (let index = 0; index < count; index++) view[start + index] = array[first + index];
    else copyArray(view, count === array.length ? array : array.subarray(first, first + count), start);
  }

  /** The reverse of `store`. */
  load(type: number, array: TypedArray, first: number, count: number, address: number): void {
    if (isShort(type, count)) {
      const view = this.views[type];
      const start = address >> ELEMENT_SHIFT[type];
      for (let index = 0; index < count; index++) array[first + index] = view[start + index];
    } else if (type === Type.Float64) {
      // The commonest type gets a constructor call that the engine can see through.
      copyArray(array, new Float64Array(this.buffer, address, count), first);
    } else {
      copyArray(array, new (ARRAY_TYPES[type] ?? Uint8Array)(this.buffer, address, count), first);
    }
  }

  /** Sets `count` elements of `target` from `first` on to `own op peer`, where the peer's are at `address`. */
  combine(terms: Combination, first: number, count: number, address: number): void {
    const { type, op, own, target } = terms;
    if (type === Type.Float64 && op === 0 && own.length < Least.ElementsToCopy) {
      // A few sums, the commonest reduction of all, take less time than getting to the kernel does.
      for (let index = 0; index < count; index++) {
        const sum = (own[first + index] as number) + this.floats[(address >> 3) + index];
        // The engine may swap the operands, so the bits of a NaN must not depend on them.
        target[first + index] = Number.isNaN(sum) ? Number.NaN : sum;
      }
    } else {
      this.combineInKernel(terms, first, count, address);
    }
  }

  private combineInKernel(terms: Combination, first: number, count: number, address: number): void {
    this.kernel ??= this.arena.load(reduceKernel, false);
    const { type, op, own, target, peerFirst } = terms;
    const shift = ELEMENT_SHIFT[type];
    const size = 1 << shift;
    const lane = type >= Type.Clamped ? Type.Bytes : type;
    const ownAddress = this.sharedAddress(own);
    const targetAddress = this.sharedAddress(target);
    // A kernel reaches only the arena, so arrays outside it pass through the scratch area.
    for (let done = 0; done < count; done += Scratch.Bytes >> shift) {
      const length = Math.min(count - done, Scratch.Bytes >> shift);
      const index = first + done;
      const peer = address + done * size;
      const mine = ownAddress === 0 ? this.scratch : ownAddress + index * size;
      const out = targetAddress === 0 ? this.scratch : targetAddress + index * size;
      if (ownAddress === 0) this.store(type, own, index, length, mine);
      this.kernel.reduce(lane, op, out, peerFirst ? peer : mine, peerFirst ? mine : peer, length * size);
      if (targetAddress === 0) this.load(type, target, index, length, out);
    }
  }

  /** Like `combine`, for a whole array that lies outside the arena. */
  combineArray(terms: Combination, peer: TypedArray): void {
    const { staging } = this;
    const step = Scratch.Bytes >> ELEMENT_SHIFT[terms.type];
    for (let first = 0; first < peer.length; first += step) {
      const count = Math.min(peer.length - first, step);
      this.store(terms.type, peer, first, count, staging);
      this.combine(terms, first, count, staging);
    }
  }
}

/** One step of an element-wise reduction. `target` may be `own`. */
export interface Combination {
  readonly type: number;
  /** The op's number in the kernel. */
  readonly op: number;
  readonly own: TypedArray;
  readonly target: TypedArray;
  /** Whether the peer's element is the left operand. It decides the bits of a NaN, which all ranks must agree on. */
  readonly peerFirst: boolean;
}
