// The schema, stored beside the data. It is written last, in one cell, so a table that has it is whole.
import { InputError } from "../../../control/errors.ts";
import type { ValueType } from "../../../table/index.ts";
import { named, parseSchema, type Schema, undeclared } from "../model/schema.ts";
import type { Bytes, Gateway } from "./gateway.ts";
import { CATALOG_ROW, FORMAT_VERSION, isOurFamily } from "./mapping.ts";

export interface StoredColumn {
  readonly name: string;
  readonly type: ValueType;
  /** The bytes of its longest cell, which bound the size of a page. */
  readonly widest: number;
}

/** The rows from this key up to that of the next range. */
export interface StoredRange {
  readonly start: Bytes;
  readonly rows: number;
}

export interface StoredRelation {
  readonly name: string;
  readonly columns: readonly StoredColumn[];
  /** It came from a file that states its types, such as Parquet, and not from text. */
  readonly typed: boolean;
  /** The plainest file that holds it without loss. Raw CSV has text that a spreadsheet would take for a formula. */
  readonly file: "csv" | "raw csv" | "jsonl";
  readonly widestKey: number;
  readonly ranges: readonly StoredRange[];
}

export interface Catalog {
  readonly version: number;
  readonly family: string;
  /** CREATE TABLE statements. */
  readonly schema: string;
  readonly relations: readonly StoredRelation[];
}

export function rowsIn(ranges: readonly StoredRange[]): number {
  return ranges.reduce((sum, { rows }) => sum + rows, 0);
}

export function schemaOf(catalog: Catalog, source: string): Schema {
  const { relations } = parseSchema(catalog.schema, `the schema of ${source}`);
  return { relations: catalog.relations.map(({ name }) => named(relations, name) ?? undeclared(name)) };
}

function putCell(gateway: Gateway, column: string, value: string): Promise<void> {
  return gateway.put([column], [{ key: CATALOG_ROW, cells: [value] }]);
}

export function writeCatalog(gateway: Gateway, catalog: Catalog): Promise<void> {
  return putCell(gateway, `${catalog.family}:catalog`, JSON.stringify(catalog));
}

export async function readCatalog(gateway: Gateway): Promise<Catalog> {
  const { name } = gateway;
  const families = await gateway.families();
  if (!families) throw new InputError(`cannot read ${name}: no such table`);
  const family = families.find(isOurFamily);
  if (!family) throw new InputError(`${name} was not written by tutti fuzzy migrate, so it has no schema`);
  const text = (await gateway.row(CATALOG_ROW)).get(`${family}:catalog`);
  if (text === undefined) throw new InputError(`the migration to ${name} is unfinished; wait for it, or run it again`);
  let catalog: Catalog;
  try {
    catalog = { ...JSON.parse(text), family };
  } catch (cause) {
    throw new InputError(`the catalog of ${name} is damaged; migrate again with --replace`, { cause });
  }
  if (catalog.version === FORMAT_VERSION) return catalog;
  throw new InputError(`${name} is in format ${catalog.version}, and this Tutti reads format ${FORMAT_VERSION}`);
}

/** A read that fails inside HBase can look like an absent row, so the proof is the same row with another cell in it. */
async function isUnfinished(gateway: Gateway, families: readonly string[]): Promise<boolean> {
  const [family] = families;
  if (families.length !== 1 || !isOurFamily(family)) return false;
  let cells = await gateway.row(CATALOG_ROW);
  if (cells.size === 0) {
    await putCell(gateway, `${family}:probe`, "");
    cells = await gateway.row(CATALOG_ROW);
  }
  return cells.size > 0 && !cells.has(`${family}:catalog`);
}

/** Makes an empty table. Unless `replace` is set, only what an interrupted migration left may give way to it. */
export async function claimTable(gateway: Gateway, family: string, replace: boolean): Promise<void> {
  const families = await gateway.families();
  if (families && !replace && !(await isUnfinished(gateway, families))) {
    throw new InputError(`${gateway.name} exists already; give --replace to delete it, with all that it holds`);
  }
  if (families) await gateway.drop();
  await gateway.create(family);
  if ((await gateway.families())?.join() !== family) {
    throw new InputError(`somebody else created ${gateway.name} at the same moment`);
  }
}
