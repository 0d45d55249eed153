// Numbers and text in Parquet's two common encodings, straight into arrays. hyparquet reads the same pages into an
// object for each cell, which takes several times as long; it keeps all other types and encodings.
import { isUtf8 } from "node:buffer";
import type { ColumnMetaData, Compressors, PageHeader, SchemaElement } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import kernel from "../../../kernels/compiled/parquet.ts";
import type { TextColumn } from "../../columns.ts";
import { Workspace } from "../../workspace.ts";

const ENCODINGS = ["PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE", "BIT_PACKED"];
/** As in src/kernels/assembly/parquet.ts. */
const NUMBER_TYPES = ["INT32", "INT64", "FLOAT", "DOUBLE"];
/** These keep a chunk within a workspace. */
const MAX_BYTES = 2 ** 29;
const MAX_ROWS = 2 ** 24;

/** The stored bytes of one column of a row group, and the rows that are wanted of it. */
export interface Chunk {
  readonly bytes: Uint8Array;
  readonly about: ColumnMetaData;
  readonly element: SchemaElement;
  readonly from: number;
  readonly to: number;
}

/** A number is the stored one, divided by `unit` without a rest, and then times `times` over `over`. */
export interface Scale {
  readonly unit?: number;
  readonly times?: number;
  readonly over?: number;
}

/** Some bytes of the workspace. */
interface Stretch {
  readonly start: number;
  readonly end: number;
}

/** Makes entries of so many plain values. False if it cannot keep them. */
type Lister = (values: Stretch, count: number, entries: number) => boolean;

export function isCommon({ encodings, total_uncompressed_size: bytes, num_values: rows }: ColumnMetaData): boolean {
  return bytes < MAX_BYTES && rows < MAX_ROWS && encodings.every((encoding) => ENCODINGS.includes(encoding));
}

function demand(holds: unknown, part: string): void {
  if (!holds) throw new Error(`a page has no valid ${part}`);
}

export class ChunkReader {
  private readonly space = new Workspace(kernel);
  private readonly gap = this.space.reserve(8);

  constructor(private readonly compressors: Compressors) {}

  /** NaN is a gap. `undefined` if an integer would be rounded. */
  numbers(chunk: Chunk, { unit = 1, times = 1, over = 1 }: Scale = {}): Float64Array | undefined {
    const { space } = this;
    const type = NUMBER_TYPES.indexOf(chunk.element.type!);
    if (type < 0) return undefined;
    space.doubles[this.gap / 8] = Number.NaN;
    const list: Lister = ({ start, end }, count, entries) => {
      demand(count * (type % 2 ? 8 : 4) <= end - start, "numbers");
      return space.kernel.listNumbers(start, count, type, unit, entries);
    };
    return this.withPicks(chunk, list, (picks, rows) => {
      const out = space.reserve(8 * rows);
      space.kernel.gatherNumbers(picks, rows, times, over, out);
      return space.doubles.slice(out / 8, out / 8 + rows);
    });
  }

  /** `undefined` if the bytes are not text. */
  text(chunk: Chunk): TextColumn | undefined {
    const { space, gap } = this;
    space.doubles[gap / 8] = 0;
    const list: Lister = ({ start, end }, count, entries) => {
      const stop = space.kernel.listTexts(start, end, count, entries);
      demand(stop, "texts");
      return isUtf8(space.bytes.subarray(start, stop));
    };
    return this.withPicks(chunk, list, (picks, rows) => {
      const length = space.kernel.measureTexts(picks, rows);
      if (length > MAX_BYTES) return undefined;
      const [out, ends, flags] = [length, 4 * (rows + 1), rows].map((bytes) => space.reserve(bytes));
      const missing = space.kernel.gatherTexts(picks, rows, gap, out, ends, flags);
      const copied = (address: number, bytes: number): Uint8Array =>
        new Uint8Array(space.bytes.subarray(address, address + bytes));
      const offsets = space.words.slice(ends / 4, ends / 4 + rows + 1);
      return {
        kind: "text",
        type: "text",
        name: "",
        missing,
        bytes: copied(out, length),
        offsets,
        gaps: copied(flags, rows),
      };
    });
  }

  private withPicks<Result>(
    chunk: Chunk,
    list: Lister,
    gather: (picks: number, rows: number) => Result,
  ): Result | undefined {
    const { space } = this;
    const { bytes, about, from, to } = chunk;
    const total = Number(about.num_values);
    return space.borrow(() => {
      const picks = space.reserve(4 * total);
      const file = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
      let dictionary = { entries: 0, count: 0 };
      for (let row = 0; row < to; ) {
        const header = parquetHeader(file);
        const { dictionary_page_header: labels, compressed_page_size: size } = header;
        const { num_values: rows = -1, encoding = "" } =
          labels ?? header.data_page_header ?? header.data_page_header_v2 ?? {};
        demand(size >= 0 && rows >= 0 && rows <= (labels ? MAX_ROWS : total - row), "header");
        const packed = bytes.subarray(file.offset, file.offset + size);
        file.offset += size;
        if (labels) {
          dictionary = { entries: space.reserve(8 * rows), count: rows };
          if (list(this.inflate(packed, header.uncompressed_page_size, about), rows, dictionary.entries)) continue;
          return undefined;
        }
        const levels = picks + 4 * row;
        row += rows;
        if (row <= from) continue;
        const values = this.readLevels(packed, header, chunk, levels, rows);
        const count = space.kernel.sumOf(levels, rows);
        const own = space.reserve(8 * count);
        if (encoding === "PLAIN") {
          if (!list(values, count, own)) return undefined;
          space.kernel.pick(levels, rows, 0, own, count, this.gap);
          continue;
        }
        const bits = count > 0 ? space.bytes[values.start] : 0;
        demand(encoding.endsWith("_DICTIONARY") && bits <= 32, "encoding");
        if (bits === 0) space.words.fill(0, own / 4, own / 4 + count);
        else
          demand(
            values.start < values.end && space.kernel.unpack(values.start + 1, values.end, bits, own, count),
            "indices",
          );
        demand(space.kernel.pick(levels, rows, own, dictionary.entries, dictionary.count, this.gap), "indices");
      }
      return gather(picks + 4 * from, to - from);
    });
  }

  private hold(bytes: Uint8Array): Stretch {
    const start = this.space.hold(bytes);
    return { start, end: start + bytes.length };
  }

  private inflate(packed: Uint8Array, size: number, { codec }: ColumnMetaData): Stretch {
    demand(size <= MAX_BYTES, "size");
    return this.hold(size === 0 ? packed : decompressPage(packed, size, codec, this.compressors));
  }

  /** Writes a word for each row that is 0 if it is null, and returns the page's values. */
  private readLevels(
    packed: Uint8Array,
    header: PageHeader,
    { about, element }: Chunk,
    out: number,
    rows: number,
  ): Stretch {
    const { space } = this;
    const { data_page_header_v2: second, uncompressed_page_size: size } = header;
    const isOptional = element.repetition_type !== "REQUIRED";
    let [levels, values]: Stretch[] = [];
    if (second) {
      const length = second.definition_levels_byte_length;
      const rest = packed.subarray(length);
      levels = this.hold(packed.subarray(0, length));
      values = second.is_compressed === false ? this.hold(rest) : this.inflate(rest, size - length, about);
    } else {
      // The first version compresses the levels with the values, behind their length.
      const { start, end } = this.inflate(packed, size, about);
      levels = { start: start + 4, end: isOptional ? start + 4 + space.words[start / 4] : start };
      values = { start: levels.end, end };
      demand(values.start <= end, "levels");
    }
    if (isOptional) demand(space.kernel.unpack(levels.start, levels.end, 1, out, rows), "levels");
    else space.words.fill(1, out / 4, out / 4 + rows);
    return values;
  }
}
