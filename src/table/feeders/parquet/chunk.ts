// Numbers and text in Parquet's two common encodings, straight into arrays. hyparquet reads the same pages into an
// object for each cell, which takes five times as long; it keeps all other types and encodings.
import { isUtf8 } from "node:buffer";
import type { ColumnMetaData, Compressors, SchemaElement } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
import { takeRows } from "../../../parallel/index.ts";
import type { TextColumn } from "../../columns.ts";

const ENCODINGS = ["PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE", "BIT_PACKED"];

/** The stored bytes of one column of a row group, and the rows that are wanted of it. */
export interface Chunk {
  readonly bytes: Uint8Array;
  readonly about: ColumnMetaData;
  readonly element: SchemaElement;
  readonly compressors: Compressors | undefined;
  readonly from: number;
  readonly to: number;
}

/** Values in the plain encoding: a dictionary, or the cells of a page that are not null. */
interface Run {
  readonly view: DataView;
  readonly count: number;
}

interface Pages {
  readonly runs: Run[];
  /** For each row, its place from 1 among the values of all runs, or 0 for a gap. */
  readonly picks: Uint32Array;
  readonly values: number;
}

interface Reader {
  view: DataView;
  offset: number;
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function hasCommonEncodings({ encodings }: ColumnMetaData): boolean {
  return encodings.every((encoding) => ENCODINGS.includes(encoding));
}

function countOnes(levels: Uint8Array): number {
  if (!levels.includes(0)) return levels.length;
  let count = 0;
  for (let row = 0; row < levels.length; row++) count += levels[row] & 1;
  return count;
}

/** Turns the indices at the start of `picks` into places, and moves them to the rows that are not null. */
function spread(picks: Uint32Array, levels: Uint8Array, count: number, limit: number): void {
  for (let row = picks.length - 1; row >= 0; row--) {
    const place = levels[row] & 1 ? picks[--count] + 1 : 0;
    if (place > limit) throw new Error("a cell is not in its dictionary");
    picks[row] = place;
  }
}

function readPages({ bytes, about, element, compressors, from, to }: Chunk): Pages {
  const inflate = (packed: Uint8Array, size: number): Uint8Array =>
    size === 0 ? packed : decompressPage(packed, size, about.codec, compressors);
  const runs: Run[] = [];
  const picks = new Uint32Array(to);
  let [values, labels] = [0, 0];
  for (let file: Reader = { view: viewOf(bytes), offset: 0 }, row = 0; row < to; ) {
    const header = parquetHeader(file);
    const { compressed_page_size: packedSize, uncompressed_page_size: size, data_page_header_v2: second } = header;
    const { num_values: rows = -1, encoding = "" } =
      header.dictionary_page_header ?? header.data_page_header ?? second ?? {};
    if (!(packedSize >= 0 && rows >= 0 && rows <= about.num_values)) throw new Error("a page has no valid header");
    const packed = bytes.subarray(file.offset, file.offset + packedSize);
    file.offset += packedSize;
    if (header.dictionary_page_header) {
      if (runs.push({ view: viewOf(inflate(packed, size)), count: rows }) > 1)
        throw new Error("a dictionary is misplaced");
      values = labels = rows;
      continue;
    }
    row += rows;
    if (row <= from) continue;

    // The first version of a page compresses the levels with the values, and the second does not.
    const levelBytes = second?.definition_levels_byte_length;
    const page = { view: viewOf(second ? packed : inflate(packed, size)), offset: 0 };
    const levels = new Uint8Array(rows);
    if (element.repetition_type === "REQUIRED") levels.fill(1);
    else readRleBitPackedHybrid(page, 1, levels, levelBytes);
    const rest = new Uint8Array(page.view.buffer, page.view.byteOffset, page.view.byteLength).subarray(page.offset);
    const view = viewOf(second && second.is_compressed !== false ? inflate(rest, size - levelBytes!) : rest);
    const count = countOnes(levels);
    const own = row <= to ? picks.subarray(row - rows, row) : new Uint32Array(rows);
    if (encoding === "PLAIN") {
      for (let index = 0; index < count; index++) own[index] = values + index;
      runs.push({ view, count });
      values += count;
    } else if (!encoding.endsWith("_DICTIONARY")) throw new Error(`a page has the unlisted encoding ${encoding}`);
    else if (count > 0 && view.getUint8(0) > 0) {
      readRleBitPackedHybrid({ view, offset: 1 }, view.getUint8(0), own.subarray(0, count), view.byteLength - 1);
    }
    spread(own, levels, count, encoding === "PLAIN" ? values : labels);
    if (row > to) picks.set(own.subarray(0, to - row + rows), row - rows);
  }
  return { runs, picks: picks.subarray(from), values };
}

/** False unless every integer is `unit` times one that a double holds. */
function readLongs({ view, count }: Run, into: Float64Array, unit: number): boolean {
  const [whole, rest] = [Math.floor(2 ** 32 / unit), 2 ** 32 % unit];
  for (let index = 0; index < count; index++) {
    const high = view.getInt32(8 * index + 4, true);
    const low = (high * rest + view.getUint32(8 * index, true)) / unit;
    into[index] = high * whole + low;
    if (!Number.isInteger(low) || Math.abs(into[index]) >= 2 ** 52) return false;
  }
  return true;
}

/** The stored numbers, with NaN for a gap. 64-bit integers are divided by `unit`; `undefined` if that would round one. */
export function numbersOfChunk(chunk: Chunk, unit: number): Float64Array | undefined {
  const { runs, picks, values } = readPages(chunk);
  const { type } = chunk.element;
  const array = type === "DOUBLE" ? Float64Array : type === "FLOAT" ? Float32Array : Int32Array;
  const all = new Float64Array(1 + values).fill(Number.NaN, 0, 1);
  let filled = 1;
  for (const run of runs) {
    const { buffer, byteOffset, byteLength } = run.view;
    // The copy is aligned.
    if (type !== "INT64")
      all.set(new array((buffer as ArrayBuffer).slice(byteOffset, byteOffset + byteLength), 0, run.count), filled);
    else if (!readLongs(run, all.subarray(filled), unit)) return undefined;
    filled += run.count;
  }
  return takeRows(all, picks);
}

/** `undefined` if the bytes are not text. */
export function textOfChunk(chunk: Chunk): TextColumn | undefined {
  const { runs, picks, values } = readPages(chunk);
  // Each text follows its length. With those as rows of their own, the runs are a column as they stand.
  const stored = Buffer.concat(runs.map(({ view }) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength)));
  const bounds = new Uint32Array(2 * values + 2);
  let [bound, start] = [2, 0];
  for (const { view, count } of runs) {
    for (let index = 0, at = 0; index < count; index++) {
      bounds[bound++] = start + at + 4;
      at += 4 + view.getUint32(at, true);
      if (at > view.byteLength) throw new Error("a text is longer than its page");
      bounds[bound++] = start + at;
    }
    start += view.byteLength;
  }
  const gaps = new Uint8Array(picks.length);
  let missing = 0;
  for (let row = 0; row < picks.length; row++) {
    gaps[row] = Number(picks[row] === 0);
    missing += gaps[row];
    picks[row] *= 2;
  }
  const { bytes, offsets } = takeRows({ bytes: stored, offsets: bounds }, picks);
  return isUtf8(bytes) ? { kind: "text", type: "text", name: "", missing, bytes, offsets, gaps } : undefined;
}
