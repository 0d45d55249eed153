// The schema, stored beside the data. It is written last, in one cell, so a family that has it is whole.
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

/** By family, the oldest first. */
export async function catalogsIn(gateway: Gateway): Promise<Map<string, string>> {
  const cells = [...(await gateway.row(CATALOG_ROW))].map(([column, text]) => [...column.split(":"), text]);
  const catalogs = cells.filter(([family, name, text]) => isOurFamily(family) && name === "catalog" && text !== "");
  return new Map(catalogs.map(([family, , text]) => [family, text]));
}

/** Empty text withdraws a catalog. */
export function putCatalog(gateway: Gateway, family: string, text: string): Promise<void> {
  return gateway.put([`${family}:catalog`], [{ key: CATALOG_ROW, cells: [text] }]);
}

export async function readCatalog(gateway: Gateway): Promise<Catalog> {
  const { name } = gateway;
  const families = await gateway.families();
  if (!families) throw new InputError(`cannot read ${name}: no such table`);
  if (!families.some(isOurFamily)) {
    throw new InputError(`${name} was not written by tutti fuzzy migrate, so it has no schema`);
  }
  // A replacement counts only once it has dropped what was there before.
  const [oldest] = await catalogsIn(gateway);
  if (!oldest) throw new InputError(`the migration to ${name} is unfinished; wait for it, or run it again`);
  const [family, text] = oldest;
  let catalog: Catalog;
  try {
    catalog = { ...JSON.parse(text), family };
  } catch (cause) {
    throw new InputError(`the catalog of ${name} is damaged; migrate again with --replace`, { cause });
  }
  if (catalog.version === FORMAT_VERSION) return catalog;
  throw new InputError(`${name} is in format ${catalog.version}, and this Tutti reads format ${FORMAT_VERSION}`);
}
