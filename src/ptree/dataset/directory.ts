// The layout of a segment: a record for each column, a record for each slice, and then the blocks that they describe.
import { crc32 } from "node:zlib";
import { Slice } from "../slice.ts";
import { type Block, tooNew } from "./format.ts";

const COLUMN_BYTES = 56;
export const SLICE_RECORD_BYTES = 24;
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

/** Offsets count from the start of the segment. */
export interface ColumnRecord extends Coding {
  readonly slices: readonly { readonly slice: Slice; readonly block: Block }[];
  readonly dictionary: Block;
}

/** The directory, and then the other parts of a segment in their order. */
export function layOut(columns: readonly EncodedColumn[]): Uint8Array[] {
  const sliceCount = columns.reduce((sum, { slices }) => sum + slices.length, 0);
  const directory = Buffer.alloc(COLUMN_BYTES * columns.length + SLICE_RECORD_BYTES * sliceCount);
  const parts: Uint8Array[] = [directory];
  let offset = directory.length;
  let sliceAt = COLUMN_BYTES * columns.length;
  for (const [index, column] of columns.entries()) {
    const at = COLUMN_BYTES * index;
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

export function readColumnRecord(directory: Buffer, index: number, rows: number, name: string): ColumnRecord {
  const at = COLUMN_BYTES * index;
  const encoding = ENCODINGS[directory[at]];
  if (encoding === undefined) throw tooNew(name, `column ${index + 1} has encoding ${directory[at]}`);
  let offset = Number(directory.readBigUInt64LE(at + 40));
  const slices = Array.from({ length: directory[at + 1] + 1 }, (_, bit) => {
    const start = directory.readUInt32LE(at + 4) + SLICE_RECORD_BYTES * bit;
    const word = (index: number): number => directory.readInt32LE(start + 4 * index);
    const slice = new Slice([word(0), word(1), word(2), word(3)], word(4), rows);
    const block = { offset, length: slice.byteLength, checksum: word(5) >>> 0 };
    offset += block.length;
    return { slice, block };
  });
  return {
    encoding,
    scale: directory[at + 2],
    base: directory.readBigInt64LE(at + 8),
    step: directory.readBigUInt64LE(at + 16),
    lowest: directory.readBigUInt64LE(at + 24),
    highest: directory.readBigUInt64LE(at + 32),
    slices,
    dictionary: { offset, length: directory.readUInt32LE(at + 48), checksum: directory.readUInt32LE(at + 52) },
  };
}
