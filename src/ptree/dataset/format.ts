// The header of a dataset. docs/dataset-format.md is the specification, and every later release must still open what
// this one writes.
import { crc32 } from "node:zlib";
import { InputError } from "../../control/errors.ts";
import { DATASET_MAGIC } from "../../table/index.ts";

export const VERSION = 1;
export const HEADER_BYTES = 64;
const HEADER_CHECKSUM_AT = HEADER_BYTES - 4;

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
