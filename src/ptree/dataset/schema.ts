// What appended rows do to a dataset's columns. A type may widen, and never so that a stored value changes.
import { InputError } from "../../control/errors.ts";
import {
  commonFormat,
  familyOf,
  lengthOf,
  type NumberColumn,
  type NumberFormat,
  quoted,
  type Table,
  type WideColumn,
} from "../../table/index.ts";
import { Selector } from "../../table/select.ts";
import { Decimal } from "../decimal.ts";
import type { StoredColumn } from "./catalog.ts";
import { gapsOnly, type Values } from "./columns.ts";
import type { ColumnPart } from "./directory.ts";
import type { DatasetFile } from "./file.ts";

/** A column and the number of rows that it describes. */
export interface Sized {
  readonly column: StoredColumn;
  readonly rows: number;
}

export function storedColumn(values: Values, { type: guess, declared }: Table["columns"][number]): StoredColumn {
  const { name, kind, type, missing } = values;
  const decimals = kind === "text" ? 0 : (values as WideColumn).decimals;
  const zoned = kind === "number" && (values as NumberColumn).zoned;
  const resembles = kind === "text" && guess !== "text" ? guess : undefined;
  return { name, kind, type, decimals, zoned, missing, declared, resembles };
}

/** For each column of the dataset, the position of the table's column that continues it. */
export function matchColumns(table: Table, { name, catalog }: DatasetFile, byPosition: boolean): number[] {
  const [ours, theirs] = [catalog.columns, table.columns].map((columns) => columns.map((column) => column.name));
  const isAligned = ours.length === theirs.length && (byPosition || ours.every((each, at) => each === theirs[at]));
  if (isAligned) return [...ours.keys()];
  const selector = new Selector(table.name, theirs);
  const refuse = (cause: string): InputError => new InputError(`cannot append to ${name}: ${cause}`);
  const positions = ours.map((each) => {
    try {
      return selector.column(/^\d+$/.test(each) ? `name:${each}` : each);
    } catch (error) {
      throw refuse(`${(error as Error).message} (--no-header takes the columns in order)`);
    }
  });
  const taken = new Set(positions);
  const extra = theirs.find((_, position) => !taken.has(position));
  if (extra !== undefined) throw refuse(`it has no column ${quoted(extra)}, which ${table.name} has`);
  if (ours.length !== theirs.length)
    throw refuse(`it has ${ours.length} columns, and ${table.name} has ${theirs.length}`);
  return positions;
}

function describeType(column: StoredColumn): string {
  return column.type === "datetime" ? `times with${column.zoned ? "" : "out"} a zone` : familyOf(column.type);
}

/** The column that holds the rows of both, or why there is none. */
export function widen(stored: Sized, added: Sized): StoredColumn | string {
  const [a, b] = [stored.column, added.column];
  const declared = a.declared && b.declared && [...new Set([...a.declared, ...b.declared])];
  const joined = { name: a.name, missing: a.missing + b.missing, declared };
  if (b.missing === added.rows) return { ...a, ...joined, declared: a.declared };
  if (a.missing === stored.rows) return { ...b, ...joined };
  if (familyOf(a.type) !== familyOf(b.type) || a.zoned !== b.zoned) {
    const cure = a.zoned
      ? "; give their zone with --timezone"
      : b.kind === "text"
        ? "; --numbers would read that as numbers"
        : "";
    return `holds ${describeType(a)}, and the new rows hold ${describeType(b)}${cure}`;
  }
  if (a.kind === "text") return { ...a, ...joined };
  return { ...a, ...joined, ...commonFormat([a, b] as NumberFormat[]), kind: b.kind === "wide" ? b.kind : a.kind };
}

function fits(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** Whether a stored part can be read as a wide column with so many decimals. */
export function fitsWide({ encoding, scale, base, step, highest, gaps }: ColumnPart, decimals: number): boolean {
  if (gaps.rootCount === gaps.rows) return true;
  const factor = 10n ** BigInt(decimals - scale);
  return encoding === "scaled" && fits(base * factor) && fits((base + highest * step) * factor);
}

/** New rows as values of the widened column; `undefined` if they need more digits than it has. */
export function conform(values: Values, column: StoredColumn, isEmpty: boolean): Values | undefined {
  if (isEmpty) return gapsOnly(column, lengthOf(values));
  if (values.kind === "text") return values;
  if (column.kind === "number") return { ...values, type: column.type, decimals: column.decimals } as Values;
  if (values.kind === "wide" && values.decimals === column.decimals) return values;
  const wide = gapsOnly(column, values.values.length) as WideColumn;
  for (let row = 0; row < wide.values.length; row++) {
    if (values.kind === "wide" ? values.gaps[row] : Number.isNaN(values.values[row])) continue;
    const scale = column.decimals - (values.kind === "wide" ? values.decimals : 0);
    const { whole } = Decimal.parse(String(values.values[row]))!.floor(scale);
    if (!fits(whole)) return undefined;
    [wide.values[row], wide.gaps[row]] = [whole, 0];
  }
  return wide;
}
