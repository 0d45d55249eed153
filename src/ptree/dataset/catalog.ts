// What a dataset holds and where, as JSON. A right checksum only shows that the bytes are as some program wrote them,
// so all that the reader relies on is checked here.
import { FORMATS, type Format, type NumberType, type ValueType } from "../../table/index.ts";
import { SEGMENT_ROWS } from "../slice.ts";
import { COLUMN_RECORD_BYTES, SLICE_RECORD_BYTES } from "./directory.ts";
import { damaged, HEADER_BYTES } from "./format.ts";

const NUMBER_TYPES = ["integer", "decimal", "date", "datetime", "time"];
const KINDS = new Map([
  ["number", { types: NUMBER_TYPES, mostDecimals: 2 ** 16 }],
  ["wide", { types: ["integer", "decimal"], mostDecimals: 255 }],
  ["text", { types: ["text"], mostDecimals: 0 }],
]);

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

export function rowsOf(segments: readonly Pick<SegmentEntry, "rows">[]): number {
  return segments.reduce((sum, { rows }) => sum + rows, 0);
}

export function encodeCatalog(catalog: Catalog): Buffer {
  return Buffer.from(JSON.stringify(catalog));
}

function isWithin(value: number, least: number, most: number): boolean {
  return Number.isInteger(value) && value >= least && value <= most;
}

function isListOf<Item>(list: readonly Item[], holds: (item: Item, index: number) => boolean): boolean {
  return Array.isArray(list) && list.every((item, index) => item !== null && holds(item, index));
}

function isColumn(
  { name, kind, type, decimals, zoned, missing, declared, resembles }: StoredColumn,
  rows: number,
): boolean {
  const { types = [], mostDecimals = 0 } = KINDS.get(kind) ?? {};
  return (
    typeof name === "string" &&
    types.includes(type) &&
    isWithin(decimals, 0, mostDecimals) &&
    typeof zoned === "boolean" &&
    isWithin(missing, 0, rows) &&
    (declared === undefined || isListOf(declared, (value) => typeof value === "string")) &&
    (resembles === undefined || NUMBER_TYPES.includes(resembles))
  );
}

function hasSegments({ columns, segments }: Catalog, end: number): boolean {
  return isListOf(segments, ({ id, rows, offset, length, directoryLength }, index) => {
    const before = segments[index - 1];
    return (
      // An id becomes the name of a file in a host's cache.
      typeof id === "string" &&
      /^[\da-f]{32}$/.test(id) &&
      isWithin(rows, 1, SEGMENT_ROWS) &&
      isWithin(offset, before ? before.offset + before.length : HEADER_BYTES, end) &&
      isWithin(length, 0, end - offset) &&
      isWithin(directoryLength, columns.length * (COLUMN_RECORD_BYTES + SLICE_RECORD_BYTES), length)
    );
  });
}

function flawOf(catalog: Catalog | null, offset: number): string | undefined {
  if (!Array.isArray(catalog?.columns) || catalog.columns.length === 0) return "columns";
  if (!hasSegments(catalog, offset)) return "segments";
  const rows = rowsOf(catalog.segments);
  if (!isListOf(catalog.columns, (column) => isColumn(column, rows))) return "columns";
  if (catalog.origin !== undefined && !FORMATS.includes(catalog.origin)) return "origin";
  const isRow = (cells: readonly unknown[]): boolean =>
    Array.isArray(cells) && cells.every((cell) => cell === null || typeof cell !== "object");
  return isListOf(catalog.preview, isRow) ? undefined : "preview";
}

/** `offset` is the catalog's place in its file. */
export function decodeCatalog(bytes: Buffer, offset: number, name: string): Catalog {
  let catalog: Catalog;
  try {
    catalog = JSON.parse(bytes.toString());
  } catch {
    throw damaged(name, "its catalog is not JSON");
  }
  const flaw = flawOf(catalog, offset);
  if (flaw) throw damaged(name, `its catalog has no valid ${flaw}`);
  return catalog;
}
