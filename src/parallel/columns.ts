import type { TypedArray } from "../comm/index.ts";
import { TuttiError } from "../control/errors.ts";

export type TypedColumn = TypedArray;
export type NumberArray = Exclude<TypedArray, BigInt64Array | BigUint64Array>;

/** Rows of any length, such as UTF-8 text: row i is the bytes from `offsets[i]` to `offsets[i + 1]`. */
export interface ByteColumn {
  readonly bytes: Uint8Array;
  readonly offsets: Uint32Array;
}

/** One value for each row. A typed array may instead hold a tuple for each row, all of one length, side by side. */
export type Column = TypedColumn | ByteColumn | readonly unknown[];

type Words = Uint8Array | Uint16Array | Int32Array;

export function isTyped(column: unknown): column is TypedColumn {
  return ArrayBuffer.isView(column);
}

export function isBytes(column: Column): column is ByteColumn {
  return "offsets" in column;
}

/** A zeroed array of the same element type. */
export function allocateLike<T extends TypedColumn>(column: T, length: number): T {
  const type = Buffer.isBuffer(column) ? Uint8Array : column.constructor;
  return new (type as new (length: number) => T)(length);
}

/** Three kinds of view serve all element types, which keeps the copying loops fast. */
function wordsOf({ buffer, byteOffset, byteLength, BYTES_PER_ELEMENT }: TypedColumn): Words {
  const type = BYTES_PER_ELEMENT === 1 ? Uint8Array : BYTES_PER_ELEMENT === 2 ? Uint16Array : Int32Array;
  return new type(buffer as ArrayBuffer, byteOffset, byteLength / type.BYTES_PER_ELEMENT);
}

function copySingles(from: Words, rows: Uint32Array, to: Words): void {
  for (let i = 0; i < rows.length; i++) to[i] = from[rows[i]];
}

function copyTuples(from: Words, rows: Uint32Array, to: Words, width: number): void {
  for (let i = 0, target = 0; i < rows.length; i++) {
    for (let source = rows[i] * width, end = source + width; source < end; ) to[target++] = from[source++];
  }
}

function copyDoubles(from: Float64Array, rows: Uint32Array, to: Float64Array): void {
  for (let i = 0; i < rows.length; i++) to[i] = from[rows[i]];
}

function areConsecutive(rows: Uint32Array): boolean {
  for (let i = 1; i < rows.length; i++) if (rows[i] !== rows[i - 1] + 1) return false;
  return rows.length > 0;
}

/** Fills `target` with the given rows of `column`. The length of `target` tells how wide a row is. */
export function copyRows<T extends TypedColumn>(column: T, rows: Uint32Array, target: T): T {
  const from = wordsOf(column);
  const to = wordsOf(target);
  const width = to.length / rows.length;
  if (areConsecutive(rows)) to.set(from.subarray(rows[0] * width, rows[0] * width + to.length));
  else if (width === 1) copySingles(from, rows, to);
  else if (width === 2 && column instanceof Float64Array) copyDoubles(column, rows, target as Float64Array);
  else copyTuples(from, rows, to, width);
  return target;
}

/** Turns the lengths of rows, held from index 1 on, into their offsets. */
export function lengthsToOffsets(offsets: Uint32Array): Uint32Array {
  let end = 0;
  for (let i = 1; i < offsets.length; i++) {
    end += offsets[i];
    offsets[i] = end;
  }
  if (end >= 2 ** 32) throw new TuttiError("ERR_TUTTI_LIMIT", "a column holds over 4 GiB on one rank; use more ranks");
  return offsets;
}

function takeBytes({ bytes, offsets }: ByteColumn, rows: Uint32Array): ByteColumn {
  const starts = new Uint32Array(rows.length);
  const ends = new Uint32Array(rows.length + 1);
  for (let i = 0; i < rows.length; i++) {
    starts[i] = offsets[rows[i]];
    ends[i + 1] = offsets[rows[i] + 1] - starts[i];
  }
  const taken = new Uint8Array(lengthsToOffsets(ends)[rows.length]);
  const [from, to] = [bytes, taken].map((array) => new DataView(array.buffer, array.byteOffset, array.length));
  for (let i = 0, target = 0; i < rows.length; i++) {
    const end = ends[i + 1];
    let source = starts[i];
    for (; target + 4 <= end; source += 4, target += 4) to.setInt32(target, from.getInt32(source, true), true);
    while (target < end) taken[target++] = bytes[source++];
  }
  return { bytes: taken, offsets: ends };
}

/** A new column of the given rows, in the given order. `width` is the number of elements in a row of a typed array. */
export function takeRows<T extends Column>(column: T, rows: Uint32Array, width: number = 1): T {
  if (isTyped(column)) return copyRows(column, rows, allocateLike(column, rows.length * width));
  if (isBytes(column)) return takeBytes(column, rows) as T;
  const taken = new Array(rows.length);
  for (let i = 0; i < rows.length; i++) taken[i] = column[rows[i]];
  return taken as Column as T;
}

/** The elements a row in each column of a table of `rows` rows; 0 when it has none. */
export function widthsOf(columns: readonly Column[], rows: number): number[] {
  return columns.map((column, index) => {
    const length = isBytes(column) ? column.offsets.length - 1 : column.length;
    const width = rows === 0 ? 0 : isTyped(column) ? Math.max(1, Math.floor(length / rows)) : 1;
    if (width * rows !== length) throw new RangeError(`column ${index} has ${length} values for ${rows} rows`);
    return width;
  });
}
