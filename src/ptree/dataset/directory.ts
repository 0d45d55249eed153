// The layout of a segment: a record for each column, a record for each slice, and then the blocks that they describe.
import { crc32 } from "node:zlib";
import { Slice } from "../slice.ts";
import type { SegmentEntry, StoredColumn } from "./catalog.ts";
import { type Block, tooNew } from "./format.ts";

export const COLUMN_RECORD_BYTES = 56;
export const SLICE_RECORD_BYTES = 24;
const MAX_BITS = 64;
/** The powers of ten that a double holds exactly end here. */
export const MAX_SCALE = 22;
const ENCODINGS = ["scaled", "float", "dictionary"] as const;

/** How the values of one column in one segment become codes, which are in the same order as the values. */
export interface Coding {
  readonly encoding: (typeof ENCODINGS)[number];
  /** A code stands for the key `base + code * step`, and a scaled key for the number `key / 10 ** scale`. */
  readonly scale: number;
  readonly base: bigint;
  readonly step: bigint;
  /** The least and the greatest code that occur. */
  readonly lowest: bigint;
  readonly highest: bigint;
}

export interface EncodedColumn extends Coding {
  /** The gaps, and then the bits of the codes from the top. */
  readonly slices: readonly { readonly slice: Slice; readonly leaves: Uint8Array }[];
  readonly dictionary: Uint8Array;
}

/** One column of one segment. Offsets count from the start of the segment. */
export interface ColumnPart extends Coding {
  /** In the dataset, from 0. */
  readonly position: number;
  readonly gaps: Slice;
  /** Top bit first. */
  readonly slices: readonly Slice[];
  readonly dictionary: Block;
  readonly bytes: number;
}

/** The directory, and then the other parts of a segment in their order. */
export function layOut(columns: readonly EncodedColumn[]): Uint8Array[] {
  const sliceCount = columns.reduce((sum, { slices }) => sum + slices.length, 0);
  const directory = Buffer.alloc(COLUMN_RECORD_BYTES * columns.length + SLICE_RECORD_BYTES * sliceCount);
  const parts: Uint8Array[] = [directory];
  let offset = directory.length;
  let sliceAt = COLUMN_RECORD_BYTES * columns.length;
  for (const [index, column] of columns.entries()) {
    const at = COLUMN_RECORD_BYTES * index;
    directory.set([ENCODINGS.indexOf(column.encoding), column.slices.length - 1, column.scale], at);
    directory.writeUInt32LE(sliceAt, at + 4);
    directory.writeBigInt64LE(column.base, at + 8);
    directory.writeBigUInt64LE(column.step, at + 16);
    directory.writeBigUInt64LE(column.lowest, at + 24);
    directory.writeBigUInt64LE(column.highest, at + 32);
    directory.writeBigUInt64LE(BigInt(offset), at + 40);
    directory.writeUInt32LE(column.dictionary.length, at + 48);
    directory.writeUInt32LE(crc32(column.dictionary), at + 52);
    for (const { slice, leaves } of column.slices) {
      for (const word of [...slice.masks, slice.rootCount, crc32(leaves)]) {
        sliceAt = directory.writeUInt32LE(word >>> 0, sliceAt);
      }
      parts.push(leaves);
      offset += leaves.length;
    }
    parts.push(column.dictionary);
    offset += column.dictionary.length;
  }
  return parts;
}

/** `undefined` if its slices are not in the directory. `read` is how they fetch their blocks. */
export function readColumnPart(
  directory: Buffer,
  position: number,
  rows: number,
  name: string,
  read: (block: Block, into: Uint8Array) => Promise<void>,
): ColumnPart | undefined {
  const at = COLUMN_RECORD_BYTES * position;
  const encoding = ENCODINGS[directory[at]];
  if (encoding === undefined) throw tooNew(name, `column ${position + 1} has encoding ${directory[at]}`);
  const first = directory.readUInt32LE(at + 4);
  const end = first + SLICE_RECORD_BYTES * (directory[at + 1] + 1);
  if (end > directory.length) return undefined;
  const start = Number(directory.readBigUInt64LE(at + 40));
  const slices: Slice[] = [];
  let offset = start;
  for (let record = first; record < end; record += SLICE_RECORD_BYTES) {
    const word = (index: number): number => directory.readInt32LE(record + 4 * index);
    const slice = new Slice([word(0), word(1), word(2), word(3)], word(4), rows);
    const block = { offset, length: slice.byteLength, checksum: word(5) >>> 0 };
    slice.load = (into) => read(block, into);
    slices.push(slice);
    offset += block.length;
  }
  const dictionary = { offset, length: directory.readUInt32LE(at + 48), checksum: directory.readUInt32LE(at + 52) };
  return {
    position,
    encoding,
    scale: directory[at + 2],
    base: directory.readBigInt64LE(at + 8),
    step: directory.readBigUInt64LE(at + 16),
    lowest: directory.readBigUInt64LE(at + 24),
    highest: directory.readBigUInt64LE(at + 32),
    gaps: slices.shift()!,
    slices,
    dictionary,
    bytes: offset + dictionary.length - start,
  };
}

/** Whether a part keeps the rules of the format, as far as its record shows. */
export function isSound(part: ColumnPart, { kind, decimals }: StoredColumn, segment: SegmentEntry): boolean {
  const { encoding, scale, base, step, lowest, highest, gaps, slices, dictionary } = part;
  const isLaidOut =
    slices.length <= MAX_BITS &&
    dictionary.offset + dictionary.length <= segment.length &&
    gaps.isPossible &&
    slices.every((slice) => slice.isPossible);
  if (!isLaidOut || step === 0n || lowest > highest || highest >> BigInt(slices.length) > 0n) return false;
  // Such a part may be older than its column's kind.
  if (gaps.rootCount === gaps.rows) return slices.length === 0;
  if (kind === "text") {
    return encoding === "dictionary" && slices.length <= 32 && dictionary.length >= 4 * (Number(highest) + 2);
  }
  if (base + highest * step >= 2n ** 63n) return false;
  if (encoding === "float") return kind === "number";
  return encoding === "scaled" && scale <= (kind === "wide" ? decimals : MAX_SCALE);
}
