// Many texts at once, as bytes. Comparing strings one pair at a time costs some twenty times as much.
import type { Communicator } from "../comm/index.ts";
import { ARENA_LIMIT, Arena } from "../kernels/arena.ts";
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

/** Some texts in kernel memory: `bounds` has the address of each, and of the end of the last. */
interface List {
  readonly bounds: Uint32Array;
  readonly count: number;
}

export function bytesIn({ offsets }: ByteColumn): number {
  return offsets[offsets.length - 1] - offsets[0];
}

function shift(numbers: Uint32Array, by: number): Uint32Array {
  for (let i = 0; i < numbers.length; i++) numbers[i] += by;
  return numbers;
}

/** Sorts and merges lists of texts. Copies cost as much as the work itself, so all of it happens in one arena. */
export class TextSpace {
  private readonly arena: Arena;
  private readonly kernel: Exports;

  /** With room for `copies` lists of so many texts and bytes. */
  constructor(count: number, bytes: number, copies: number) {
    this.arena = new Arena(Math.min(ARENA_LIMIT, copies * (bytes + 4 * count) + 20 * count + WORKSPACE_ALLOWANCE));
    this.kernel = this.arena.load(textsKernel);
  }

  /** An empty list with room for so much, and its bytes. */
  private reserve(count: number, length: number): List & { bytes: Uint8Array } {
    const bounds = this.arena.allocate(Uint32Array, count + 1);
    // The kernel copies whole vectors.
    const bytes = this.arena.allocate(Uint8Array, length + 16).subarray(0, length);
    bounds[0] = bytes.byteOffset;
    return { bounds, count, bytes };
  }

  copy(column: ByteColumn): List {
    const { offsets } = column;
    const list = this.reserve(countOf(column), bytesIn(column));
    list.bytes.set(column.bytes.subarray(offsets[0], offsets[list.count]));
    list.bounds.set(offsets);
    shift(list.bounds, list.bytes.byteOffset - offsets[0]);
    return list;
  }

  /** Shares its bytes with the list. */
  columnOf({ bounds, count }: List): ByteColumn {
    const bytes = new Uint8Array(this.arena.buffer, bounds[0], bounds[count] - bounds[0]);
    return { bytes, offsets: shift(bounds.slice(0, count + 1), -bounds[0]) };
  }

  rank(list: List): { order: Uint32Array; ranks: Uint32Array; distinct(): List } {
    const { arena, kernel } = this;
    const { bounds, count: rows } = list;
    const results = arena.allocate(Uint32Array, 2 * rows);
    const [words, workspace] = [arena.reserve(8 * rows), arena.reserve(kernel.workspaceBytes())];
    const count = kernel.rankTexts(bounds.byteOffset, rows, words, results.byteOffset, workspace);
    const distinct = (): List => {
      const found = this.reserve(count, bounds[rows] - bounds[0]);
      kernel.listDistinct(bounds.byteOffset, rows, results.byteOffset, found.bounds.byteOffset);
      return found;
    };
    return { order: results.subarray(0, rows), ranks: results.subarray(rows), distinct };
  }

  /** Of two ascending lists of distinct texts. */
  private union(a: List, b: List): List {
    const length = a.bounds[a.count] - a.bounds[0] + b.bounds[b.count] - b.bounds[0];
    const { bounds } = this.reserve(a.count + b.count, length);
    const count = this.kernel.unite(a.bounds.byteOffset, a.count, b.bounds.byteOffset, b.count, bounds.byteOffset);
    return { bounds, count };
  }

  /** Where each text of an ascending list is in a union that it went into. */
  placesIn(whole: List, part: List): Uint32Array {
    const places = this.arena.allocate(Uint32Array, part.count);
    this.kernel.locate(part.bounds.byteOffset, part.count, whole.bounds.byteOffset, places.byteOffset);
    return places;
  }

  private async send(comm: Communicator, list: List, dest: number): Promise<void> {
    const { bytes, offsets } = this.columnOf(list);
    await comm.send(offsets, dest);
    await comm.send(bytes, dest);
  }

  private async receive(comm: Communicator, source: number): Promise<List> {
    const offsets = await comm.recv<Uint32Array>(source);
    const list = this.reserve(offsets.length - 1, offsets[offsets.length - 1]);
    list.bounds.set(shift(offsets, list.bytes.byteOffset));
    await comm.recv(source, { into: list.bytes });
    return list;
  }

  /** Collective. Unites all ranks' lists up a binomial tree, and passes the result down it. */
  async unionOfAll(comm: Communicator, list: List): Promise<List> {
    const { rank, size } = comm;
    let step = 1;
    for (; step < size && (rank & step) === 0; step *= 2) {
      if (rank + step < size) list = this.union(list, await this.receive(comm, rank + step));
    }
    if (rank > 0) {
      await this.send(comm, list, rank - step);
      list = await this.receive(comm, rank - step);
    }
    for (step >>= 1; step > 0; step >>= 1) if (rank + step < size) await this.send(comm, list, rank + step);
    return list;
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
  const space = new TextSpace(countOf(column), bytesIn(column), 2);
  const { order, ranks, distinct } = space.rank(space.copy(column));
  return { order, ranks, distinct: () => space.columnOf(distinct()) };
}
