// What the stored values of each Parquet type mean.
import { isUtf8 } from "node:buffer";
import type { DecodedArray, SchemaElement } from "hyparquet";
import type { Cell, NumberType, ValueType, Vector } from "../../columns.ts";
import { formatValue, formatWide } from "../../values/format.ts";
import { DAY_MS } from "../../values/times.ts";
import { numberColumn } from "../../vectors.ts";
import { bytesOf } from "../../workspace.ts";
import type { Chunk, ChunkReader } from "./chunk.ts";

const NANOSECONDS = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };

export interface Decoder {
  readonly type: ValueType;
  /** Takes what hyparquet has read. */
  convert(values: DecodedArray): Vector;
  /** The quick way, for the types that have one. It gives up on values that it would not keep exact. */
  direct?(reader: ChunkReader, chunk: Chunk): Vector | undefined;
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
    // As it would print among numbers, so that its text does not depend on which rows a rank has.
    if (time % 1000n === 0n) return formatValue(Number(time / 1000n) / 1000, format);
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
    direct(reader: ChunkReader, chunk: Chunk): Vector | undefined {
      const unit = nanoseconds === 1n ? 1000 : 1;
      const values = reader.numbers(chunk, type === "date" ? { times: DAY_MS } : { unit, over: perMillisecond / unit });
      return values && numberColumn(values, format);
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
    return {
      type: decimals > 0 ? "decimal" : "integer",
      convert,
      ...(short && { direct: (reader, chunk) => reader.numbers(chunk, { over: 10 ** decimals }) }),
    };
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
export function decoderFor(element: SchemaElement): Decoder {
  const flat = !element.num_children && element.repetition_type !== "REPEATED";
  const exact = flat ? exactDecoder(element) : undefined;
  if (exact) {
    element.converted_type = undefined;
    element.logical_type = undefined;
    return exact;
  }
  const { type, logical_type: logical } = element;
  if (!flat) return { type: "text", convert: (values) => each(values, cellOf) };
  const isUnsigned = logical?.type === "INTEGER" ? !logical.isSigned : element.converted_type?.startsWith("UINT");
  const direct: Decoder["direct"] = isUnsigned ? undefined : (reader, chunk) => reader.numbers(chunk);
  if (type === "FLOAT" || type === "DOUBLE" || logical?.type === "FLOAT16") {
    return { type: "decimal", convert: (values) => doublesOf(values, Number), direct };
  }
  if (type === "INT32" || type === "INT64") {
    const convert = (values: DecodedArray): Vector => {
      const doubles = doublesOf(values, Number);
      return doubles.some((value) => Math.abs(value) >= 2 ** 53) ? each(values, cellOf) : doubles;
    };
    return { type: "integer", convert, direct };
  }
  const isBytes = type === "BYTE_ARRAY" && !/^GEO/.test(logical?.type ?? "");
  return {
    type: "text",
    convert: (values) => each(values, cellOf),
    ...(isBytes && { direct: (reader, chunk) => reader.text(chunk) }),
  };
}
