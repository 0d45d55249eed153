import { TuttiError } from "../control/errors.ts";
import type { Kernel } from "../kernels/arena.ts";

const PAGE_BYTES = 65_536;
/** Kernels return addresses as signed integers. */
const LIMIT_BYTES = 2 ** 31;
/** Vector loads and stores reach this far past what they work on. */
const MARGIN_BYTES = 128;

/**
 * Kernel memory for blocks in passing and for dictionaries. Unlike an Arena it grows, since nobody knows beforehand how
 * long a row or how large a dictionary will be. Growing empties every view, so keep addresses and never views.
 */
export class Workspace<Exports> {
  readonly kernel: Exports;
  bytes!: Buffer;
  words!: Uint32Array;
  doubles!: Float64Array;
  private readonly memory = new WebAssembly.Memory({ initial: 16 });
  private top = MARGIN_BYTES;

  constructor(kernel: Kernel<Exports>) {
    this.kernel = kernel.instantiate(this.memory);
    this.refreshViews();
  }

  /** The address of `bytes` unused bytes. They are zero unless `borrow` gave them back. */
  reserve(bytes: number): number {
    const address = this.top;
    const top = address + Math.ceil(bytes / 64) * 64 + MARGIN_BYTES;
    if (top > LIMIT_BYTES) {
      throw new TuttiError("ERR_TUTTI_LIMIT", "a table's distinct values, or one of its rows, need more than 2 GiB");
    }
    this.top = top;
    if (top > this.bytes.length) {
      this.memory.grow(Math.ceil((Math.min(2 * top, LIMIT_BYTES) - this.bytes.length) / PAGE_BYTES));
      this.refreshViews();
    }
    return address;
  }

  /** Gives back, once `work` is done, all that it reserved. */
  borrow<Result>(work: () => Result): Result {
    const { top } = this;
    try {
      return work();
    } finally {
      this.top = top;
    }
  }

  /** Copies an array in, and returns its address. */
  hold(array: ArrayBufferView): number {
    const address = this.reserve(array.byteLength);
    this.bytes.set(bytesOf(array), address);
    return address;
  }

  private refreshViews(): void {
    const { buffer } = this.memory;
    this.bytes = Buffer.from(buffer);
    this.words = new Uint32Array(buffer);
    this.doubles = new Float64Array(buffer);
  }
}

/** A stretch of a workspace that moves when it must grow. */
export class Region {
  address = 0;
  size = -1;

  constructor(private readonly workspace: Workspace<unknown>) {}

  /** Makes room for `bytes`, keeping the first `kept` of them, and returns the address. */
  fit(bytes: number, kept: number = 0): number {
    if (bytes <= this.size) return this.address;
    const earlier = this.address;
    this.size = Math.max(bytes, 2 * this.size);
    this.address = this.workspace.reserve(this.size);
    this.workspace.bytes.copyWithin(this.address, earlier, earlier + kept);
    return this.address;
  }
}

export function bytesOf(array: ArrayBufferView): Buffer {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
}
