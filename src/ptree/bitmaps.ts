import type { Arena } from "../kernels/arena.ts";
import kernel, { type Exports } from "../kernels/compiled/bitmaps.ts";

const STRIP_BYTES = 128;
const TILE_BYTES = 2048;

/** A plain bitmap, as its address in an arena. Row i is bit `i & 31` of word `i >>> 5`, and padding is zero. */
export type Bitmap = number;
/** A bitmap, or its `complement`. */
export type Operand = number;

export function complement(operand: Operand): Operand {
  return (operand ^ 1) >>> 0;
}

/** Uncompressed bitmaps of one length, for indexes whose bits have no runs to skip. */
export class Bitmaps {
  /** Every row. */
  readonly all: Bitmap;
  /** The size of each bitmap, padding included. */
  readonly bytes: number;
  /** The whole arena: a bitmap's first word is `words[bitmap / 4]`. */
  readonly words: Uint32Array;
  private readonly kernel: Exports;

  static bytesFor(rows: number): number {
    return Math.ceil(rows / (8 * STRIP_BYTES)) * STRIP_BYTES;
  }

  /** Takes one bitmap from the arena now, and borrows a little during each call, which it leaves dirty. */
  constructor(
    readonly arena: Arena,
    readonly rows: number,
  ) {
    this.kernel = arena.load(kernel);
    this.words = new Uint32Array(arena.buffer);
    this.bytes = Bitmaps.bytesFor(rows);
    this.all = this.create();
    const whole = this.all / 4 + (rows >>> 5);
    this.words.fill(0xffffffff, this.all / 4, whole);
    if (rows & 31) this.words[whole] = 2 ** (rows & 31) - 1;
  }

  /** The first of `count` empty bitmaps, which lie `bytes` apart. */
  create(count: number = 1): Bitmap {
    const address = this.arena.reserve(count * this.bytes);
    this.words.fill(0, address / 4, (address + count * this.bytes) / 4);
    return address;
  }

  set(bitmap: Bitmap, row: number): void {
    this.words[(bitmap >>> 2) + (row >>> 5)] |= 1 << (row & 31);
  }

  has(bitmap: Bitmap, row: number): boolean {
    return ((this.words[(bitmap >>> 2) + (row >>> 5)] >>> (row & 31)) & 1) === 1;
  }

  /** The rows in the AND of the operands, in one pass and with no intermediate bitmap. */
  count(operands: ArrayLike<Operand>): number {
    const list = this.borrow(4 * (operands.length + 1));
    return this.kernel.andCount(list, this.write(list, operands), 0, this.bytes) >>> 0;
  }

  /** Whether the AND of the operands has any row. It stops at the first tile that does. */
  some(operands: ArrayLike<Operand>): boolean {
    const list = this.borrow(4 * (operands.length + 1));
    const length = this.write(list, operands);
    for (let from = 0; from < this.bytes; from += TILE_BYTES) {
      if (this.kernel.andCount(list, length, from, Math.min(this.bytes, from + TILE_BYTES)) !== 0) return true;
    }
    return false;
  }

  /** Writes the AND of the operands to `out`, which may be one of them, and returns its count. */
  and(out: Bitmap, operands: ArrayLike<Operand>): number {
    const list = this.borrow(4 * (operands.length + 1));
    return this.kernel.andInto(out, list, this.write(list, operands), 0, this.bytes) >>> 0;
  }

  or(out: Bitmap, left: Bitmap, right: Bitmap): void {
    this.kernel.or(out, left, right, this.bytes);
  }

  xor(out: Bitmap, left: Bitmap, right: Bitmap): void {
    this.kernel.xor(out, left, right, this.bytes);
  }

  /** The rows of a bitmap, in order. */
  list(bitmap: Bitmap): Uint32Array {
    const rows = new Uint32Array(this.count([bitmap]));
    const found = new Uint32Array(this.arena.buffer, this.borrow(32 * TILE_BYTES), 8 * TILE_BYTES);
    for (let from = 0, filled = 0; filled < rows.length; from += TILE_BYTES) {
      const bytes = Math.min(TILE_BYTES, this.bytes - from);
      const count = this.kernel.listOnes(found.byteOffset, bitmap + from, bytes, 8 * from);
      rows.set(found.subarray(0, count), filled);
      filled += count;
    }
    return rows;
  }

  /** Room that is ours until the arena is next asked for any. */
  private borrow(bytes: number): number {
    const mark = this.arena.mark();
    const address = this.arena.reserve(bytes);
    this.arena.rewind(mark);
    return address;
  }

  /** The kernels want a list that starts with a plain bitmap. Returns its length. */
  private write(list: number, operands: ArrayLike<Operand>): number {
    let next = list >>> 2;
    if (operands.length === 0 || operands[0] & 1) this.words[next++] = this.all;
    for (let index = 0; index < operands.length; index++) this.words[next++] = operands[index];
    return next - (list >>> 2);
  }
}
