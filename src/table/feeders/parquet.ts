import { isUtf8 } from "node:buffer";
import {
  type AsyncBuffer,
  type DecodedArray,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type SchemaElement,
} from "hyparquet";
import { InputError, TuttiError } from "../../control/errors.ts";
import { blockRange } from "../../parallel/index.ts";
import type { Cell, NumberType, ValueType, Vector } from "../columns.ts";
import type { Batch, Feeder, Part } from "../feeder.ts";
import type { InputFile } from "../files.ts";
import { bytesAt } from "../text/source.ts";
import { formatValue, formatWide } from "../values/format.ts";
import { DAY_MS } from "../values/times.ts";
import { lengthOf, numberColumn, textsOf } from "../vectors.ts";
import { bytesOf } from "../workspace.ts";
import { PREVIEW_ROWS } from "./text.ts";

const NANOSECONDS = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };

interface Decoder {
  readonly type: ValueType;
  convert(values: DecodedArray): Vector;
}

type Stored = number | bigint | Uint8Array | null | undefined;

function each<Result>(values: DecodedArray, convert: (value: NonNullable<Stored>) => Result): (Result | null)[] {
  const results = new Array<Result | null>(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] as Stored;
    results[row] = value === null || value === undefined ? null : convert(value);
  }
  return results;
}

function integerOf(value: NonNullable<Stored>): bigint {
  if (!(value instanceof Uint8Array)) return BigInt(value);
  return BigInt.asIntN(8 * value.length, BigInt(`0x0${bytesOf(value).toString("hex")}`));
}

/** Bytes that are not text are written as PostgreSQL writes them, and lists and structures as JSON. */
function cellOf(value: unknown): Cell {
  if (value instanceof Uint8Array)
    return isUtf8(value) ? bytesOf(value).toString() : `\\x${bytesOf(value).toString("hex")}`;
  if (typeof value !== "object") return value as Cell;
  return JSON.stringify(value, (_, inner) => {
    if (typeof inner === "bigint") return Number.isSafeInteger(Number(inner)) ? Number(inner) : String(inner);
    return inner instanceof Uint8Array ? cellOf(inner) : inner;
  });
}

function doublesOf(values: DecodedArray, convert: (value: NonNullable<Stored>) => number): Float64Array {
  const doubles = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] as Stored;
    doubles[row] = value === null || value === undefined ? Number.NaN : convert(value);
  }
  return doubles;
}

/** Joins the bytes of the cells, which spares a string for each. */
function textOfBytes(values: DecodedArray): Vector {
  const cells = values as ArrayLike<Uint8Array | null>;
  const offsets = new Uint32Array(cells.length + 1);
  const gaps = new Uint8Array(cells.length);
  for (let row = 0; row < cells.length; row++) offsets[row + 1] = offsets[row] + (cells[row]?.length ?? 0);
  const bytes = new Uint8Array(offsets[cells.length]);
  let missing = 0;
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (cell) bytes.set(cell, offsets[row]);
    gaps[row] = Number(!cell);
    missing += gaps[row];
  }
  return isUtf8(bytes) ? { kind: "text", type: "text", name: "", missing, bytes, offsets, gaps } : each(values, cellOf);
}

function timeDecoder(type: NumberType, nanoseconds: bigint, zoned: boolean): Decoder {
  const format = { type, decimals: 0, zoned };
  const millisecondsOf = (time: bigint): number => Number(time / 1_000_000n) + Number(time % 1_000_000n) / 1e6;
  const perMillisecond = 1e6 / Number(nanoseconds);
  const millisecondsOfStored = (value: NonNullable<Stored>): number => {
    const count = Number(value);
    if (!Number.isSafeInteger(count)) return millisecondsOf(integerOf(value) * nanoseconds);
    return type === "date" ? count * DAY_MS : count / perMillisecond;
  };
  const textOf = (time: bigint): string => {
    const fraction = ((time % 1_000_000_000n) + 1_000_000_000n) % 1_000_000_000n;
    const whole = formatValue(millisecondsOf(time - fraction), { ...format, zoned: false });
    return `${whole}.${String(fraction).padStart(9, "0")}${zoned ? "Z" : ""}`;
  };
  return {
    type,
    convert(values: DecodedArray): Vector {
      // A double holds microseconds. Finer times go as text, so that a read that must be exact can tell.
      if (nanoseconds === 1n && each(values, (value) => integerOf(value) % 1000n).some(Boolean)) {
        return each(values, (value) => textOf(integerOf(value)));
      }
      return numberColumn(doublesOf(values, millisecondsOfStored), format);
    },
  };
}

/** Decimals and times, which hyparquet would round. */
function exactDecoder({
  type,
  converted_type: legacy,
  logical_type: logical,
  scale,
  precision,
}: SchemaElement): Decoder | undefined {
  if (logical?.type === "DECIMAL" || legacy === "DECIMAL") {
    const decimals = (logical?.type === "DECIMAL" ? logical.scale : scale) ?? 0;
    // Up to 15 digits, a double gives the decimal back.
    const short = ((logical?.type === "DECIMAL" ? logical.precision : precision) ?? Infinity) <= 15;
    const convert = (values: DecodedArray): Vector =>
      short
        ? doublesOf(values, (value) => Number(integerOf(value)) / 10 ** decimals)
        : each(values, (value) => formatWide(integerOf(value), decimals));
    return { type: decimals > 0 ? "decimal" : "integer", convert };
  }
  if (logical?.type === "DATE" || legacy === "DATE")
    return timeDecoder("date", BigInt(DAY_MS) * NANOSECONDS.MILLIS, false);
  if (logical?.type === "TIME") return timeDecoder("time", NANOSECONDS[logical.unit], false);
  if (logical?.type === "TIMESTAMP") return timeDecoder("datetime", NANOSECONDS[logical.unit], logical.isAdjustedToUTC);
  const [, kind, unit] = /^(TIME|TIMESTAMP)_(MILLIS|MICROS)$/.exec(legacy ?? "") ?? [];
  if (kind) return timeDecoder(kind === "TIME" ? "time" : "datetime", NANOSECONDS[unit as "MILLIS"], kind !== "TIME");
  return type === "INT96" ? timeDecoder("datetime", 1n, false) : undefined;
}

/** Changes the schema so that hyparquet leaves to `exactDecoder` the values that it takes. */
function decoderFor(element: SchemaElement): Decoder {
  const flat = !element.num_children && element.repetition_type !== "REPEATED";
  const exact = flat ? exactDecoder(element) : undefined;
  if (exact) {
    element.converted_type = undefined;
    element.logical_type = undefined;
    return exact;
  }
  const { type, logical_type: logical } = element;
  if (!flat) return { type: "text", convert: (values) => each(values, cellOf) };
  if (type === "FLOAT" || type === "DOUBLE" || logical?.type === "FLOAT16") {
    return { type: "decimal", convert: (values) => doublesOf(values, Number) };
  }
  if (type === "INT32" || type === "INT64") {
    const convert = (values: DecodedArray): Vector => {
      const doubles = doublesOf(values, Number);
      return doubles.some((value) => Math.abs(value) >= 2 ** 53) ? each(values, cellOf) : doubles;
    };
    return { type: "integer", convert };
  }
  const isBytes = type === "BYTE_ARRAY" && !/^GEO/.test(logical?.type ?? "");
  return { type: "text", convert: isBytes ? textOfBytes : (values) => each(values, cellOf) };
}

async function decoding<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof TuttiError) throw error;
    throw new InputError(`cannot read ${name} as Parquet: ${(error as Error).message}`, { cause: error });
  }
}

export async function openParquet(input: InputFile, name: string, previewed: boolean): Promise<Feeder> {
  const file: AsyncBuffer = {
    byteLength: input.size,
    slice: async (start: number, end: number = input.size): Promise<ArrayBuffer> =>
      (await bytesAt(input, start, end - start)).buffer as ArrayBuffer,
  };
  const metadata = await decoding(name, () => parquetMetadataAsync(file));
  const elements = parquetSchema(metadata).children.map(({ element }) => element);
  const decoders = elements.map(decoderFor);
  // hyparquet has Snappy built in, and the other codecs take a while to load.
  const builtIn = metadata.row_groups.every(({ columns }) =>
    columns.every(({ meta_data }) => /^(SNAPPY|UNCOMPRESSED)$/.test(meta_data?.codec ?? "")),
  );
  const compressors = builtIn ? undefined : (await import("hyparquet-compressors")).compressors;
  const parsers = {
    timestampFromNanoseconds: (time: bigint): bigint => time,
    stringFromBytes: (bytes: Uint8Array): Uint8Array => bytes,
    jsonFromBytes: (bytes: Uint8Array): Uint8Array => bytes,
  };

  async function* batches(
    columns: readonly number[],
    start: number,
    end: number,
    progress?: Part["progress"],
  ): AsyncGenerator<Batch> {
    const scan = await decoding(name, () => parquetScan({ file, metadata, compressors, parsers }));
    for (const range of scan.ranges) {
      const [rowStart, rowEnd] = [Math.max(start, range.rowStart), Math.min(end, range.rowEnd)];
      if (rowStart >= rowEnd) continue;
      const batch: Vector[] = [];
      for (const column of columns) {
        const values = await decoding(name, () => scan.readColumn({ column: elements[column].name, rowStart, rowEnd }));
        batch.push(decoders[column].convert(values));
      }
      progress?.((rowEnd - start) / (end - start));
      yield batch;
    }
  }

  const preview: Cell[][] = [];
  for await (const batch of batches([...elements.keys()], 0, previewed ? PREVIEW_ROWS : 0)) {
    const columns = batch.map((vector, position) => textsOf(vector, 0, lengthOf(vector), decoders[position].type));
    preview.push(...columns[0].map((_, row) => columns.map((cells) => cells[row])));
  }
  return {
    name,
    preview,
    format: "Parquet",
    columns: elements.map((element, position) => ({ name: element.name, type: decoders[position].type })),
    read({ comm, requests, progress }: Part): AsyncIterable<Batch> {
      const { start, end } = blockRange(comm, Number(metadata.num_rows));
      return batches(
        requests.map(({ column }) => column),
        start,
        end,
        progress,
      );
    },
  };
}
