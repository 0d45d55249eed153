import { TuttiError } from "../../control/errors.ts";
import { lengthOf, type NumberColumn, sliceRows, type TextColumn, type WideColumn } from "../../table/index.ts";
import type { StoredColumn } from "./catalog.ts";

/** Rows of a column, in the kind that it is stored as. */
export type Values = NumberColumn | WideColumn | TextColumn;

/** Consecutive rows, with the values of each column. */
export type Run = readonly Values[];

type Joinable = Float64Array | BigInt64Array | Uint8Array;

export function joinArrays<T extends Joinable>(type: new (length: number) => T, parts: readonly T[]): T {
  const whole = new type(parts.reduce((sum, part) => sum + part.length, 0));
  let filled = 0;
  for (const part of parts) {
    whole.set(part as never, filled);
    filled += part.length;
  }
  return whole;
}

function joinText(parts: readonly TextColumn[]): Pick<TextColumn, "bytes" | "offsets"> {
  const offsets = new Uint32Array(parts.reduce((sum, part) => sum + part.gaps.length, 1));
  let [row, end] = [0, 0];
  for (const { offsets: own } of parts) {
    for (let index = 1; index < own.length; index++) offsets[++row] = end + own[index] - own[0];
    end += own[own.length - 1] - own[0];
  }
  if (end >= 2 ** 32) throw new TuttiError("ERR_TUTTI_LIMIT", "a column has over 4 GiB on one rank; use more ranks");
  const texts = parts.map(({ bytes, offsets }) => bytes.subarray(offsets[0], offsets.at(-1)));
  return { bytes: joinArrays(Uint8Array, texts), offsets };
}

/** The rows of several parts of one column, in new arrays. */
export function concatenate(
  { kind, name, missing, type, decimals, zoned }: StoredColumn,
  parts: readonly Values[],
): Values {
  const field = <T>(key: "values" | "gaps"): T[] => (parts as readonly WideColumn[]).map((part) => part[key] as T);
  const format = { name, missing, type, decimals };
  if (kind === "number") return { ...format, kind, zoned, values: joinArrays(Float64Array, field("values")) } as Values;
  const gaps = joinArrays(Uint8Array, field("gaps"));
  if (kind === "wide") return { ...format, kind, gaps, values: joinArrays(BigInt64Array, field("values")) } as Values;
  return { kind, name, missing, type: "text", gaps, ...joinText(parts as readonly TextColumn[]) };
}

/** Shares the column's arrays. */
export function rowsBetween(values: Values, from: number, to: number = lengthOf(values)): Values {
  return sliceRows(values, from, to) as Values;
}

/** Nothing but gaps. */
export function gapsOnly(column: StoredColumn, rows: number): Values {
  const empty = concatenate(column, []);
  if (empty.kind === "number") return { ...empty, values: new Float64Array(rows).fill(Number.NaN) };
  const gaps = new Uint8Array(rows).fill(1);
  if (empty.kind === "wide") return { ...empty, gaps, values: new BigInt64Array(rows) };
  return { ...empty, gaps, offsets: new Uint32Array(rows + 1) };
}
