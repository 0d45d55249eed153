// The header and the catalog of a dataset. docs/dataset-format.md is the specification, and every later release must
// still open what this one writes.
import { crc32 } from "node:zlib";
import { InputError } from "../../control/errors.ts";
import { DATASET_MAGIC, type Format, type NumberType, type ValueType } from "../../table/index.ts";

export const VERSION = 1;
export const HEADER_BYTES = 64;
const HEADER_CHECKSUM_AT = HEADER_BYTES - 4;

export interface StoredColumn {
  readonly name: string;
  /** What holds every value exactly: a double, a 64-bit integer times a power of ten, or text. */
  readonly kind: "number" | "wide" | "text";
  readonly type: ValueType;
  readonly decimals: number;
  readonly zoned: boolean;
  readonly missing: number;
  /** The values that the source allows (ARFF). */
  readonly declared?: readonly string[];
  /** Text that the source took for numbers, which would have lost a leading zero or a digit. */
  readonly resembles?: NumberType;
}

export interface SegmentEntry {
  /** A digest of its bytes. */
  readonly id: string;
  readonly rows: number;
  readonly offset: number;
  readonly length: number;
  readonly directoryLength: number;
  readonly directoryChecksum: number;
}

export interface Catalog {
  readonly columns: readonly StoredColumn[];
  readonly segments: readonly SegmentEntry[];
  /** The format of the first source. BED gives its columns a meaning. */
  readonly origin?: Format;
  /** The first rows, with long text cut short. */
  readonly preview: readonly (readonly (string | number | null)[])[];
}

/** Bytes with a checksum. */
export interface Block {
  readonly offset: number;
  readonly length: number;
  readonly checksum: number;
}

export function damaged(name: string, what: string): InputError {
  return new InputError(`${name} is damaged: ${what}; restore a copy of it, or capture it again`);
}

export function tooNew(name: string, what: string): InputError {
  return new InputError(`${name} was written by a newer release of Tutti: ${what}; upgrade to open it`);
}

export function isDatasetHeader(header: Buffer): boolean {
  return header.toString("latin1", 0, DATASET_MAGIC.length) === DATASET_MAGIC;
}

/** The header of a file that has this catalog at this offset. */
export function encodeHeader(catalog: Uint8Array, offset: number): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.write(DATASET_MAGIC, "latin1");
  header.writeUInt32LE(VERSION, 8);
  header.writeUInt32LE(crc32(catalog), 12);
  header.writeBigUInt64LE(BigInt(offset), 16);
  header.writeBigUInt64LE(BigInt(catalog.length), 24);
  header.writeUInt32LE(crc32(header.subarray(0, HEADER_CHECKSUM_AT)), HEADER_CHECKSUM_AT);
  return header;
}

/** Where the catalog is. */
export function decodeHeader(header: Buffer, name: string): Block {
  if (!isDatasetHeader(header)) {
    throw new InputError(`${name} is not a dataset, or its start is damaged; tutti capture makes a dataset of a table`);
  }
  if (header.length < HEADER_BYTES) throw damaged(name, "it ends inside its header");
  const version = header.readUInt32LE(8);
  const versions = `has format ${version}, and this release reads up to format ${VERSION}`;
  if (header.readUInt32LE(HEADER_CHECKSUM_AT) !== crc32(header.subarray(0, HEADER_CHECKSUM_AT))) {
    throw damaged(
      name,
      `its header fails its checksum${version > VERSION ? ` (and says it is newer: it ${versions})` : ""}`,
    );
  }
  if (version > VERSION) throw tooNew(name, `it ${versions}`);
  const [offset, length] = [16, 24].map((at) => Number(header.readBigUInt64LE(at)));
  return { offset, length, checksum: header.readUInt32LE(12) };
}

export function encodeCatalog(catalog: Catalog): Buffer {
  return Buffer.from(JSON.stringify(catalog));
}

export function decodeCatalog(bytes: Buffer, name: string): Catalog {
  const catalog: Catalog = JSON.parse(bytes.toString());
  // An id becomes the name of a file in a host's cache.
  if (!catalog.segments.every(({ id }) => /^[\da-f]{32}$/.test(id))) throw damaged(name, "a segment has no valid id");
  return catalog;
}

export function rowsOf(segments: readonly Pick<SegmentEntry, "rows">[]): number {
  return segments.reduce((sum, { rows }) => sum + rows, 0);
}

export function bytesOf(segments: readonly Pick<SegmentEntry, "length">[]): number {
  return segments.reduce((sum, { length }) => sum + length, 0);
}
