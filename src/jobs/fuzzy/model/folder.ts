// A database as a folder: one file a relation, named after it, and perhaps a schema.sql.

import { join } from "node:path";
import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import { withDuplicate } from "../../../parallel/index.ts";
import { type Files, localFiles, type OpenOptions, openTable, type Table, together } from "../../../ptree/tables.ts";
import { quoted } from "../../../table/index.ts";
import { bytesAt } from "../../../table/text/source.ts";
import type { Database } from "./database.ts";
import { named, parseSchema, sameName, undeclared } from "./schema.ts";

export const SCHEMA_FILE = "schema.sql";
const MAX_SCHEMA_BYTES = 2 ** 20;
/** Hidden files and the lock files of spreadsheets are no tables. */
const TABLE_FILE = /^(?!\.|~\$)(.+)\.(?:csv|tsv|tab|txt|psv|data|bed|arff|jsonl|ndjson|json|parquet|ptree)(?:\.gz)?$/i;

interface Listing {
  readonly names: readonly string[];
  readonly schemaText: string;
}

async function list(folder: string, files: Files): Promise<Listing> {
  const kind = (await files.stat(folder))?.kind;
  if (kind === undefined) throw new InputError(`cannot read ${folder}: no such folder`);
  if (kind !== "folder") throw new InputError(`${folder} is not a folder; a database is a folder of tables`);
  const names = await files.list(folder);
  const schemaName = names.find((name) => sameName(name, SCHEMA_FILE));
  if (schemaName === undefined) return { names, schemaText: "" };
  const path = join(folder, schemaName);
  const file = await files.open(path);
  try {
    if (file.size > MAX_SCHEMA_BYTES) throw new InputError(`${path} is longer than ${MAX_SCHEMA_BYTES} bytes`);
    return { names, schemaText: new TextDecoder().decode(await bytesAt(file, 0, file.size)) };
  } finally {
    await file.close();
  }
}

/**
 * Collective. Queries need names, so a first row that could be data is a header all the same. The guess comes first
 * because only a guess leaves out a row of units.
 */
async function openWithNames(comm: Communicator, path: string, options: OpenOptions): Promise<Table> {
  if (options.header !== undefined) return openTable(comm, path, options);
  const guessed = await openTable(comm, path, options).catch((error) => {
    if (!(error instanceof InputError)) throw error;
  });
  if (guessed?.columns.some(({ name }, position) => name !== String(position + 1))) return guessed;
  await guessed?.close();
  return openTable(comm, path, { ...options, header: true });
}

/** Collective. */
export async function openFolder(comm: Communicator, folder: string, options: OpenOptions = {}): Promise<Database> {
  const { names, schemaText } = await withDuplicate(comm, async (own) => {
    const listing = await together(own, () => (own.rank === 0 ? list(folder, options.files ?? localFiles) : undefined));
    return own.broadcast(listing!);
  });
  const tables = names.flatMap((file) => {
    const match = TABLE_FILE.exec(file);
    return match ? [{ file, name: match[1] }] : [];
  });
  const schemaPath = join(folder, SCHEMA_FILE);
  const relations = [...parseSchema(schemaText, schemaPath).relations];
  const absent = relations.find(({ name }) => !named(tables, name));
  if (absent) throw new InputError(`${schemaPath} declares ${quoted(absent.name)}, and there is no file of that name`);
  for (const { name } of tables) if (!named(relations, name)) relations.push(undeclared(name));
  if (relations.length === 0) throw new InputError(`${folder} holds no tables, such as donor.csv`);
  return {
    name: folder,
    schema: { relations },
    async open(relation: string): Promise<Table> {
      const [table, twin] = tables.filter(({ name }) => sameName(name, relation));
      if (!table) throw new InputError(`${folder} has no table ${quoted(relation)}`);
      if (twin) throw new InputError(`${folder} holds both ${table.file} and ${twin.file}; keep one of them`);
      return openWithNames(comm, join(folder, table.file), options);
    },
    close: (): Promise<void> => Promise.resolve(),
  };
}
