import { takeRows } from "../parallel/index.ts";
import type {
  Cell,
  Codes,
  Column,
  NumberArray,
  NumberColumn,
  NumberFormat,
  TextColumn,
  ValueType,
  Vector,
} from "./columns.ts";
import { writeText } from "./spans.ts";
import { formatValue, formatWide } from "./values/format.ts";
import { bytesOf } from "./workspace.ts";

export function isColumn(vector: object): vector is Column {
  return "kind" in vector;
}

export function lengthOf(vector: Vector): number {
  if (!isColumn(vector)) return vector.length;
  return vector.kind === "category"
    ? vector.codes.length
    : vector.kind === "text"
      ? vector.gaps.length
      : vector.values.length;
}

export interface CodesType {
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): Codes;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): Codes;
}

/** The narrowest array that holds codes up to `highest`. */
export function codesFor(highest: number): CodesType {
  return highest < 2 ** 8 ? Uint8Array : highest < 2 ** 16 ? Uint16Array : Uint32Array;
}

/** A cell for JSON: a number, text (which dates, times and wide numbers become), or null for a gap. */
export function cellAt(column: Column, row: number): string | number | null {
  switch (column.kind) {
    case "number": {
      const value = column.values[row];
      if (Number.isNaN(value)) return null;
      return column.type === "integer" || column.type === "decimal" ? value : formatValue(value, column);
    }
    case "wide":
      return column.gaps[row] ? null : formatWide(column.values[row], column.decimals);
    case "category": {
      const code = column.codes[row];
      return code === 0 ? null : column.numbers ? cellAt(column.numbers, code) : column.labels[code];
    }
    case "text":
      return column.gaps[row]
        ? null
        : bytesOf(column.bytes).toString("utf8", column.offsets[row], column.offsets[row + 1]);
  }
}

/** A cell as text. `type` tells what a number or a Date stands for. */
export function cellText(cell: Cell, type: ValueType = "text"): string | null {
  if (typeof cell === "string") return cell;
  const value = cell instanceof Date ? cell.getTime() : cell;
  if (value === null || value === undefined || Number.isNaN(value)) return null;
  if (typeof value !== "number") return String(value);
  const isDate = cell instanceof Date;
  if (type === "text" && !isDate) return String(value);
  const shown = isDate && type !== "date" ? "datetime" : (type as NumberFormat["type"]);
  return formatValue(value, { type: shown, decimals: 0, zoned: isDate });
}

export function textsOf(vector: Vector, from: number, to: number, type: ValueType): (string | null)[] {
  const texts: (string | null)[] = [];
  if (isColumn(vector)) for (let row = from; row < to; row++) texts.push(cellText(cellAt(vector, row)));
  else for (let row = from; row < to; row++) texts.push(cellText(vector[row], type));
  return texts;
}

/** The vector's values, if it holds nothing but numbers and gaps. */
export function numbersOf(vector: Vector): NumberArray | undefined {
  if (isColumn(vector)) return vector.kind === "number" ? vector.values : undefined;
  if (ArrayBuffer.isView(vector)) return vector instanceof BigInt64Array ? undefined : vector;
  const values = new Float64Array(vector.length);
  for (let row = 0; row < values.length; row++) {
    const cell = vector[row] ?? Number.NaN;
    if (typeof cell !== "number") return undefined;
    values[row] = cell;
  }
  return values;
}

export function countNaN(values: Float64Array): number {
  let count = 0;
  for (let row = 0; row < values.length; row++) count += Number(Number.isNaN(values[row]));
  return count;
}

/** Values to write in some format, usually that of the column that they came from. */
export function numberColumn(
  values: Float64Array,
  { type = "decimal", decimals = 0, zoned = false }: Partial<NumberFormat> = {},
): NumberColumn {
  return { kind: "number", name: "", missing: countNaN(values), type, decimals, zoned, values };
}

export function textColumn(cells: readonly Cell[]): TextColumn {
  const texts = cells.map((cell) => cellText(cell));
  const bytes = Buffer.allocUnsafeSlow(texts.reduce((sum, text) => sum + 3 * (text?.length ?? 0), 0));
  const offsets = new Uint32Array(texts.length + 1);
  const gaps = new Uint8Array(texts.length);
  let missing = 0;
  for (let row = 0; row < texts.length; row++) {
    const text = texts[row];
    offsets[row + 1] = offsets[row] + (text === null ? 0 : writeText(bytes, offsets[row], text));
    gaps[row] = Number(text === null);
    missing += gaps[row];
  }
  const used = new Uint8Array(bytes.subarray(0, offsets[texts.length]));
  return { kind: "text", type: "text", name: "", missing, bytes: used, offsets, gaps };
}

/** The given rows of a vector, in that order. A column keeps its `missing`, which is about the whole table. */
export function pickRows<Picked extends Vector>(vector: Picked, rows: NumberArray): Picked;
export function pickRows(vector: Vector, picks: NumberArray): Vector {
  const rows = picks instanceof Uint32Array ? picks : new Uint32Array(picks);
  if (!isColumn(vector)) return takeRows(vector, rows);
  switch (vector.kind) {
    case "number":
      return { ...vector, values: takeRows(vector.values, rows) };
    case "wide":
      return { ...vector, values: takeRows(vector.values, rows), gaps: takeRows(vector.gaps, rows) };
    case "category":
      return { ...vector, codes: takeRows(vector.codes, rows) };
    case "text":
      return { ...vector, ...takeRows(vector, rows), gaps: takeRows(vector.gaps, rows) };
  }
}

/** The rows from `from` to `to`, sharing the vector's arrays. */
export function sliceRows(vector: Vector, from: number, to: number): Vector {
  if (!isColumn(vector)) return ArrayBuffer.isView(vector) ? vector.subarray(from, to) : vector.slice(from, to);
  switch (vector.kind) {
    case "number":
      return { ...vector, values: vector.values.subarray(from, to) };
    case "wide":
      return { ...vector, values: vector.values.subarray(from, to), gaps: vector.gaps.subarray(from, to) };
    case "category":
      return { ...vector, codes: vector.codes.subarray(from, to) };
    case "text":
      return { ...vector, offsets: vector.offsets.subarray(from, to + 1), gaps: vector.gaps.subarray(from, to) };
  }
}

/** The first row that is a gap, or -1. */
export function firstGap(column: Column): number {
  if (column.kind === "number") return column.values.findIndex(Number.isNaN);
  return column.kind === "category" ? column.codes.indexOf(0) : column.gaps.indexOf(1);
}
