// Nothing in the folder changes until every file is written. While they are then renamed into place, schema.sql is a
// stand-in that no query accepts.
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import { blockOwner, blockRange, shuffleColumns } from "../../../parallel/index.ts";
import { fileError } from "../../../table/files.ts";
import {
  type Files,
  localFiles,
  type OutputFile,
  openTable,
  quoted,
  together,
  writeTable,
} from "../../../table/index.ts";
import { bytesAt } from "../../../table/text/source.ts";
import { SCHEMA_FILE } from "../model/folder.ts";
import type { RelationSchema } from "../model/schema.ts";
import { rowsIn, type StoredRelation, schemaOf } from "./catalog.ts";
import { ROW_NUMBER, type StoredDatabase } from "./database.ts";
import type { Cells, Row } from "./gateway.ts";
import { keyPattern, qualifiersOf } from "./mapping.ts";
import { type MigratedRelation, type MigrateOptions, type MigrationReport, SAMPLE_ROWS, sampleOf } from "./report.ts";
import { requestsFor } from "./source.ts";

const UNFINISHED = 'CREATE TABLE "unfinished migration: run it again" (unfinished);\n';

function fileOf({ name, file }: StoredRelation, raw: boolean): string {
  // The name comes from the server, and must not lead out of the folder.
  if (name !== basename(name) || name.startsWith(".")) throw new InputError(`${quoted(name)} cannot name a file`);
  return `${name}.${file === "csv" || (file === "raw csv" && raw) ? "csv" : "jsonl"}`;
}

async function holdsUnfinished(folder: string, files: Files): Promise<boolean> {
  const file = await files.open(join(folder, SCHEMA_FILE));
  try {
    return (await bytesAt(file, 0, UNFINISHED.length + 1)).toString() === UNFINISHED;
  } finally {
    await file.close();
  }
}

/** Nothing is ever deleted, and a table that stayed behind would become part of the database. */
async function checkFolder(folder: string, names: readonly string[], files: Files, replace: boolean): Promise<void> {
  const kind = (await files.stat(folder))?.kind;
  if (kind === undefined && files.remote)
    throw new InputError(`make the folder ${folder} first: no rank is on its host`);
  if (kind === undefined) return;
  if (kind !== "folder") throw new InputError(`cannot write to ${folder}: it is not a folder`);
  const present = (await files.list(folder)).filter((name) => !name.startsWith("."));
  const other = present.find((name) => name !== SCHEMA_FILE && !names.includes(name));
  if (other) throw new InputError(`${folder} holds ${other}, which is no part of this database; name a new folder`);
  if (present.length === 0 || replace) return;
  if (present.includes(SCHEMA_FILE) && (await holdsUnfinished(folder, files))) return;
  throw new InputError(`${folder} holds ${present[0]} already; give --replace to write over it`);
}

/** Puts off the commit of every file that is created, and lists those files in `drafts`. */
function deferring(files: Files, drafts: OutputFile[]): Files {
  return {
    stat: (path) => files.stat(path),
    open: (path) => files.open(path),
    list: (folder) => files.list(folder),
    async create(path: string): Promise<OutputFile> {
      const draft = await files.create(path);
      drafts.push(draft);
      return { write: (bytes) => draft.write(bytes), commit: () => true, discard: () => {} };
    },
  };
}

async function makeFolder(folder: string, files: Files): Promise<void> {
  if (files.remote) return;
  await mkdir(folder, { recursive: true }).catch((error) => Promise.reject(fileError("write", folder, error)));
}

/** Collective. A vector for each column: this rank's block of the rows, in the order of their source. */
async function fetchInOrder(
  comm: Communicator,
  source: StoredDatabase,
  relation: StoredRelation,
  progress: (fraction: number) => void,
): Promise<Cells[]> {
  const total = rowsIn(relation.ranges);
  const positions: number[] = [];
  const vectors = relation.columns.map((): Cells => []);
  const changed = (): InputError => new InputError(`${source.gateway.name} has been changed since its migration`);
  await together(comm, async () => {
    for await (const rows of source.scan(relation, [...vectors.keys(), ROW_NUMBER], comm, progress)) {
      for (const { cells } of rows) {
        const position = Number(cells[vectors.length]) - 1;
        if (!(Number.isInteger(position) && position >= 0 && position < total)) throw changed();
        positions.push(position);
        for (let column = 0; column < vectors.length; column++) vectors[column].push(cells[column]);
      }
    }
  });
  const to = Uint32Array.from(positions, (position) => blockOwner(comm, total, position));
  const [arrived, ...columns] = await shuffleColumns(comm, [Float64Array.from(positions), ...vectors], { to });
  const { start, end } = blockRange(comm, total);
  const order = new Int32Array(end - start).fill(-1);
  for (let row = 0; row < arrived.length; row++) order[(arrived[row] as number) - start] = row;
  await together(comm, () => {
    if (order.includes(-1)) throw changed();
  });
  return columns.map((cells) => Array.from(order, (row) => (cells as Cells)[row]));
}

/** Collective. */
async function writeRelation(
  comm: Communicator,
  source: StoredDatabase,
  relation: StoredRelation,
  schema: RelationSchema,
  path: string,
  { files, raw, onStage }: MigrateOptions,
): Promise<void> {
  const vectors = await fetchInOrder(comm, source, relation, (done) => onStage?.(`reading ${relation.name}`, done));
  const feeder = source.feeder(relation, ({ requests }) => [requests.map(({ column }) => vectors[column])]);
  const table = await openTable(comm, feeder);
  const { columns } = await table.read(requestsFor(table, schema)).finally(() => table.close());
  const names = columns.map(({ name }) => name);
  await writeTable(comm, path, names, [columns], { files, raw });
}

async function firstRows(source: StoredDatabase, relation: StoredRelation): Promise<Row[]> {
  const rows: Row[] = [];
  const { columns, ranges } = relation;
  for (let rank = 0; rank < ranges.length && rows.length < SAMPLE_ROWS; rank++) {
    for await (const page of source.scan(relation, [...columns.keys()], { rank, size: ranges.length })) {
      rows.push(...page.slice(0, SAMPLE_ROWS - rows.length));
    }
  }
  return rows;
}

/** Collective. */
export async function migrateToFolder(
  comm: Communicator,
  source: StoredDatabase,
  folder: string,
  options: MigrateOptions,
): Promise<MigrationReport> {
  const { files = localFiles, dryRun = false, replace = false, raw = false } = options;
  const { gateway, catalog } = source;
  const onRoot = <Result>(work: () => Promise<Result>): Promise<Result | undefined> =>
    together(comm, () => (comm.rank === 0 ? work() : undefined));
  const schemas = schemaOf(catalog, gateway.name).relations;
  const names = catalog.relations.map((relation) => fileOf(relation, raw));
  await onRoot(() => checkFolder(folder, names, files, replace));

  const relations = catalog.relations.map(
    ({ name, columns, ranges }, index): MigratedRelation => ({
      name,
      rows: rowsIn(ranges),
      key: keyPattern(schemas[index]),
      columns: qualifiersOf(name, columns).slice(0, columns.length),
      file: names[index],
    }),
  );
  const rows = relations.reduce((sum, relation) => sum + relation.rows, 0);
  const { family, schema } = catalog;
  const report = { source: gateway.name, target: folder, dryRun, family, schema, rows, relations };
  if (dryRun) {
    for (const [index, entry] of relations.entries()) {
      const first = await comm.broadcast(await onRoot(() => firstRows(source, catalog.relations[index])));
      relations[index] = { ...entry, sample: first!.map((row) => sampleOf(entry.columns, row)) };
    }
    return report;
  }

  const drafts: OutputFile[] = [];
  const staged = { ...options, files: deferring(files, drafts) };
  const stageSchema = async (text: string): Promise<void> =>
    (await staged.files.create(join(folder, SCHEMA_FILE))).write(Buffer.from(text));
  try {
    await onRoot(() => makeFolder(folder, files).then(() => stageSchema(UNFINISHED)));
    for (const [index, relation] of catalog.relations.entries()) {
      await writeRelation(comm, source, relation, schemas[index], join(folder, names[index]), staged);
    }
    await onRoot(async () => {
      await stageSchema(schema);
      while (drafts.length > 0) await drafts.shift()!.commit();
    });
  } finally {
    for (const draft of drafts) await draft.discard();
  }
  return report;
}
