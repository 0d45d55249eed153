// Many texts at once, as bytes. Comparing strings one pair at a time costs some twenty times as much.
import { Arena } from "../kernels/arena.ts";
import textsKernel, { type Exports } from "../kernels/compiled/texts.ts";
import { type ByteColumn, lengthsToOffsets } from "./columns.ts";
import { WORKSPACE_ALLOWANCE } from "./word-sorter.ts";

const DECODED_BYTES = 2 ** 20;

export function countOf({ offsets }: ByteColumn): number {
  return offsets.length - 1;
}

/** Encodes each code unit by itself, as UTF-8 would a character. That keeps the order, and lone surrogates. */
export function sortableBytes(strings: ArrayLike<string>): ByteColumn {
  const offsets = new Uint32Array(strings.length + 1);
  let units = 0;
  for (let row = 0; row < strings.length; row++) units += strings[row].length;
  const bytes = new Uint8Array(3 * units);
  for (let row = 0, end = 0; row < strings.length; row++) {
    const [text, start] = [strings[row], end];
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      if (unit >= 0x800) bytes[end++] = 0xe0 | (unit >> 12);
      if (unit >= 0x80) bytes[end++] = unit >= 0x800 ? 0x80 | ((unit >> 6) & 63) : 0xc0 | (unit >> 6);
      bytes[end++] = unit >= 0x80 ? 0x80 | (unit & 63) : unit;
    }
    offsets[row + 1] = end - start;
  }
  return { bytes, offsets: lengthsToOffsets(offsets) };
}

/** Cutting up one long ASCII string is several times as fast as decoding each text. */
export function stringsOf({ bytes, offsets }: ByteColumn): string[] {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const strings = new Array<string>(offsets.length - 1);
  for (let row = 0, end = 1; row < strings.length; end++) {
    const start = offsets[row];
    while (end < strings.length && offsets[end + 1] - start <= DECODED_BYTES) end++;
    const piece = buffer.toString("utf8", start, offsets[end]);
    const isAscii = piece.length === offsets[end] - start;
    for (; row < end; row++) {
      strings[row] = isAscii
        ? piece.slice(offsets[row] - start, offsets[row + 1] - start)
        : buffer.toString("utf8", offsets[row], offsets[row + 1]);
    }
  }
  return strings;
}

function shifted(numbers: Uint32Array, by: number, into: Uint32Array): Uint32Array {
  for (let i = 0; i < numbers.length; i++) into[i] = numbers[i] + by;
  return into;
}

function bytesIn(column: ByteColumn): number {
  return column.offsets[countOf(column)] - column.offsets[0];
}

/** Copies of some lists in kernel memory, each known by the address of its bounds, and room for one list of them all. */
class TextSpace {
  readonly arena: Arena;
  readonly kernel: Exports;
  readonly lists: number[];
  private readonly bytes: number;
  private readonly rows: number;

  constructor(...columns: ByteColumn[]) {
    this.bytes = columns.reduce((total, column) => total + bytesIn(column), 0);
    this.rows = columns.reduce((total, column) => total + countOf(column), 0);
    this.arena = new Arena(2 * this.bytes + 24 * this.rows + WORKSPACE_ALLOWANCE);
    this.kernel = this.arena.load(textsKernel);
    this.lists = columns.map(({ bytes, offsets }) => {
      const copy = this.arena.allocate(Uint8Array, offsets.at(-1)! - offsets[0]);
      copy.set(bytes.subarray(offsets[0], offsets.at(-1)));
      const bounds = this.arena.allocate(Uint32Array, offsets.length);
      return shifted(offsets, copy.byteOffset - offsets[0], bounds).byteOffset;
    });
  }

  /** The list that `fill` writes, and whose length it returns. */
  collect(fill: (list: number) => number): ByteColumn {
    const bounds = this.arena.allocate(Uint32Array, this.rows + 1);
    const start = this.arena.reserve(this.bytes);
    bounds[0] = start;
    const used = bounds.subarray(0, fill(bounds.byteOffset) + 1);
    const offsets = shifted(used, -start, used);
    return { bytes: new Uint8Array(this.arena.buffer, start, offsets.at(-1)), offsets };
  }
}

export interface Ranking {
  /** The rows in ascending order. Equal ones keep theirs. */
  readonly order: Uint32Array;
  /** For each row, how many distinct texts are below its own. */
  readonly ranks: Uint32Array;
  /** In ascending order. */
  distinct(): ByteColumn;
}

/** Sorts this rank's texts, which are in UTF-8. The arrays keep the kernel's memory alive, so copy those that are to last. */
export function rankTexts(column: ByteColumn): Ranking {
  const space = new TextSpace(column);
  const { arena, kernel, lists } = space;
  const rows = countOf(column);
  const results = arena.allocate(Uint32Array, 2 * rows);
  const [words, workspace] = [arena.reserve(8 * rows), arena.reserve(kernel.workspaceBytes())];
  const count = kernel.rankTexts(lists[0], rows, words, results.byteOffset, workspace);
  const fill = (list: number): number => {
    kernel.listDistinct(lists[0], rows, results.byteOffset, list);
    return count;
  };
  return { order: results.subarray(0, rows), ranks: results.subarray(rows), distinct: () => space.collect(fill) };
}

/** Of two ascending lists of distinct texts. */
export function unionOf(a: ByteColumn, b: ByteColumn): ByteColumn {
  const space = new TextSpace(a, b);
  const [left, right] = space.lists;
  return space.collect((list) => space.kernel.unite(left, countOf(a), right, countOf(b), list));
}

/** Where each text of an ascending list is in a union that it went into. */
export function placesIn(whole: ByteColumn, part: ByteColumn): Uint32Array {
  const { arena, kernel, lists } = new TextSpace(part, whole);
  const places = arena.allocate(Uint32Array, countOf(part));
  kernel.locate(lists[0], places.length, lists[1], places.byteOffset);
  return places;
}
