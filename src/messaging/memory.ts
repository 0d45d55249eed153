import type { Arena } from "../kernels/arena.ts";
import reduceKernel, { type Exports as ReduceExports } from "../kernels/compiled/reduce.ts";
import type { SharedHeap } from "../transport/transport.ts";
import { copyArray } from "./arrays.ts";
import { ARRAY_TYPES, BYTES, CLAMPED, ELEMENT_SHIFT, FLOAT32, INTERNAL, type TypedArray } from "./values.ts";

/** Up to this many elements, a loop is quicker than making a view to copy from. */
const LONGEST_LOOP = 8;
/** Small enough to stay in the first-level cache between its three uses. */
const SCRATCH_BYTES = 16 * 1024;
const SMALLEST_SHARED_BYTES = 2048;

/** Moves elements between a program's arrays and the arena, where frames and shared arrays lie. */
export class Memory {
  readonly words: Int32Array;
  readonly floats: Float64Array;
  readonly bytes: Buffer;
  /** The whole arena as each type. */
  private readonly views: TypedArray[];
  private readonly scratch: number;
  private kernel: ReduceExports | undefined;

  constructor(
    private readonly arena: Arena,
    private readonly heap: SharedHeap | undefined,
  ) {
    const { buffer } = arena;
    this.words = new Int32Array(buffer);
    this.floats = new Float64Array(buffer);
    this.bytes = Buffer.from(buffer);
    this.views = Array.from({ length: INTERNAL + 1 }, (_, type) => new (ARRAY_TYPES[type] ?? Uint8Array)(buffer));
    this.scratch = arena.reserve(2 * SCRATCH_BYTES);
  }

  allocateShared(bytes: number): ArrayBuffer | undefined {
    return bytes < SMALLEST_SHARED_BYTES ? undefined : this.heap?.allocate(bytes);
  }

  /** Where other ranks of this host can find the array, or 0 if they cannot or it is too small to be worth it. */
  sharedAddress(array: TypedArray): number {
    return this.heap === undefined || array.byteLength < SMALLEST_SHARED_BYTES ? 0 : this.heap.addressOf(array);
  }

  /** Copies `count` elements, from `first` on, to `address`. */
  store(type: number, array: TypedArray, first: number, count: number, address: number): void {
    const source = count === array.length ? array : array.subarray(first, first + count);
    copyArray(this.views[type], source, address >> ELEMENT_SHIFT[type]);
  }

  /** The reverse of `store`. */
  load(type: number, array: TypedArray, first: number, count: number, address: number): void {
    const view = this.views[type];
    const start = address >> ELEMENT_SHIFT[type];
    // Passing a Float32 through a JavaScript number would change the bits of some NaNs.
    if (count <= LONGEST_LOOP && type !== FLOAT32) {
      for (let index = 0; index < count; index++) array[first + index] = view[start + index];
    } else {
      copyArray(array, view.subarray(start, start + count), first);
    }
  }

  /** Sets `count` elements of `target` from `first` on to `own op peer`, where the peer's are at `address`. */
  combine(terms: Combination, first: number, count: number, address: number): void {
    this.kernel ??= this.arena.load(reduceKernel, false);
    const { type, op, own, target, peerFirst } = terms;
    const shift = ELEMENT_SHIFT[type];
    const size = 1 << shift;
    const lane = type >= CLAMPED ? BYTES : type;
    const ownAddress = this.sharedAddress(own);
    const targetAddress = this.sharedAddress(target);
    // A kernel reaches only the arena, so arrays outside it pass through the scratch area.
    for (let done = 0; done < count; done += SCRATCH_BYTES >> shift) {
      const length = Math.min(count - done, SCRATCH_BYTES >> shift);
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
    const staging = this.scratch + SCRATCH_BYTES;
    const step = SCRATCH_BYTES >> ELEMENT_SHIFT[terms.type];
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
