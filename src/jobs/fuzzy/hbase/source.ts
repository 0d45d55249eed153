// A relation in memory on its way to HBase: its cells as text, its row keys, and what the catalog is to say of it.
import type { Communicator } from "../../../comm/index.ts";
import { blockOwner, firstWhere } from "../../../parallel/index.ts";
import {
  type Column,
  type ColumnRequest,
  cellAt,
  counted,
  type Problem,
  type Shard,
  type Table,
} from "../../../table/index.ts";
import { Gaps } from "../../../table/values/gaps.ts";
import type { Database } from "../model/database.ts";
import { declaredAs } from "../model/relation.ts";
import { named, type RelationSchema } from "../model/schema.ts";
import type { StoredRange, StoredRelation } from "./catalog.ts";
import { type Bytes, bytesOf } from "./gateway.ts";
import { degreeColumn, keyRange, numberedKey, rowKey } from "./mapping.ts";

/** HBase allows 32,767, and adds the table's name to a key when it looks for its region. */
const MAX_KEY_BYTES = 32_000;
/** HBase's 10 MiB include the key and the column's name. */
const MAX_CELL_BYTES = 10 * 2 ** 20 - 2 ** 16;
const MAX_RANGES = 256;
const SAMPLES = 16 * MAX_RANGES;
const MAX_BOUNDARY_BYTES = 256;
const FILES = ["csv", "raw csv", "jsonl"] as const;
/** All that `writeTable` would put a quote in front of, and a little more. */
const FORMULA = /^[ \n]*(?:[=@\t\r]|[+-](?![\d.]*$))/;

export interface SourceRelation {
  readonly schema: RelationSchema;
  readonly stored: StoredRelation;
  readonly shard: Shard;
  /** Of this rank's rows. */
  readonly keys: readonly Bytes[];
}

/** One spelling for each value, whatever the rest of its column looks like. */
export function textAt(column: Column, row: number): string | null {
  const cell = cellAt(column, row);
  if (cell === null) return null;
  return column.kind === "wide" && column.decimals > 0 ? String(cell).replace(/\.?0+$/, "") : String(cell);
}

/** The key that some columns of a row give it in `relation`. `undefined` if one of them is a gap. */
export function keyAt(relation: string, columns: readonly Column[], row: number): Bytes | undefined {
  const parts = columns.map((column) => textAt(column, row)?.normalize());
  return parts.includes(undefined) ? undefined : bytesOf(rowKey(relation, parts as string[]));
}

/** Reads every column without loss. */
export function requestsFor(table: Pick<Table, "columns">, schema: RelationSchema): ColumnRequest[] {
  const degree = degreeColumn(table.columns);
  return table.columns.map(({ name }, column) => {
    if (column === degree) return { column, as: "number" };
    const isText = declaredAs(named(schema.columns, name)?.type) === "text";
    return { column, as: isText ? "text" : "auto", otherwise: "text", exact: true };
  });
}

/** Collective. Cuts the keys into ranges of about equal size, for readers to share out, and counts each exactly. */
async function rangesOf(
  comm: Communicator,
  name: string,
  shard: Shard,
  keys: readonly Bytes[],
): Promise<StoredRange[]> {
  if (shard.totalRows === 0) return [];
  const step = Math.ceil(shard.totalRows / SAMPLES);
  const own = keys.filter((_, row) => (shard.firstRow + row) % step === 0);
  const samples = (await comm.allgather(own.map((key) => key.slice(0, MAX_BOUNDARY_BYTES)))).flat().sort();
  const share = (index: number): number => blockOwner({ size: MAX_RANGES }, samples.length, index);
  const cuts = samples.filter((_, index) => index > 0 && share(index) !== share(index - 1));
  const { start } = keyRange(name);
  const starts = [start, ...new Set(cuts.filter((cut) => cut > start))];
  const counts = new Float64Array(starts.length);
  for (const key of keys) counts[firstWhere(starts.length, (range) => starts[range] > key) - 1]++;
  const totals = await comm.allreduce(counts, "sum");
  return starts.map((start, index) => ({ start, rows: totals[index] }));
}

interface Survey {
  /** For each column, then for the keys. */
  readonly widest: number[];
  /** An index into FILES. */
  readonly file: number;
  readonly problem: Problem | undefined;
}

function survey({ columns, rows }: Shard, keys: readonly Bytes[]): Survey {
  const markers = new Set([...new Gaps().always, "NA"]);
  const widest: number[] = columns.map(() => 32);
  let widestKey = 0;
  let file = 0;
  let problem: Problem | undefined;
  const tooLong = (what: string, bytes: number, limit: number): string =>
    `${what} has ${counted(bytes, "byte")}, and the most that fits HBase is ${counted(limit, "byte")}`;
  for (let row = 0; row < rows && !problem; row++) {
    widestKey = Math.max(widestKey, keys[row].length);
    if (widestKey > MAX_KEY_BYTES) problem = { row, message: tooLong("the key", widestKey, MAX_KEY_BYTES) };
    // In CSV this would be an empty row, which is passed over.
    if (columns.every((column) => column.missing > 0 && cellAt(column, row) === null)) file = 2;
    columns.forEach((column, index) => {
      if (column.kind !== "text" || column.gaps[row]) return;
      const bytes = column.offsets[row + 1] - column.offsets[row];
      widest[index] = Math.max(widest[index], bytes);
      if (bytes > MAX_CELL_BYTES) {
        problem ??= { row, column: column.name, message: tooLong("the cell", bytes, MAX_CELL_BYTES) };
      }
      const text = cellAt(column, row) as string;
      file = Math.max(file, markers.has(text) ? 2 : Number(FORMULA.test(text)));
    });
  }
  if (columns.some(({ name }) => FORMULA.test(name))) file = Math.max(file, 1);
  return { widest: [...widest, widestKey], file, problem };
}

/** Collective. Refuses what HBase cannot hold. The database must have passed its checks. */
export async function loadRelation(
  comm: Communicator,
  database: Database,
  schema: RelationSchema,
): Promise<SourceRelation> {
  const { name } = schema;
  const table = await database.open(name);
  const shard: Shard = await table.read(requestsFor(table, schema)).finally(() => table.close());
  const keyColumns = schema.key.map((part) => named(shard.columns, part)!);
  const keys = Array.from({ length: shard.rows }, (_, row) =>
    keyColumns.length > 0 ? keyAt(name, keyColumns, row)! : bytesOf(numberedKey(name, shard.firstRow + row + 1)),
  );
  const found = survey(shard, keys);
  await shard.check(found.problem);
  const [file, ...widest] = await comm.allreduce([found.file, ...found.widest], "max");
  const typed = !["csv", "bed"].includes(table.format ?? "");
  // Text that a typed file holds may look like numbers, which only another typed file can tell apart.
  const needsTypes = typed && shard.columns.some(({ kind }) => kind === "text");
  const stored: StoredRelation = {
    name,
    // A column of text keeps the type that its head suggested, so that a query comes to the same verdict as on the file.
    columns: shard.columns.map(({ name, type }, index) => ({
      name,
      type: type === "text" ? table.columns[index].type : type,
      widest: widest[index],
    })),
    typed,
    file: shard.totalRows === 0 ? "csv" : needsTypes ? "jsonl" : FILES[file],
    widestKey: widest.at(-1)!,
    ranges: await rangesOf(comm, name, shard, keys),
  };
  return { schema, stored, shard, keys };
}
