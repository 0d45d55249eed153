// Everything is read and checked before the table is touched, and the catalog goes in only once every row is there.
import type { Communicator } from "../../../comm/index.ts";
import { together } from "../../../table/index.ts";
import { checkDatabase } from "../model/check.ts";
import type { Database } from "../model/database.ts";
import { printSchema } from "../model/schema.ts";
import type { Address } from "./address.ts";
import type { Catalog } from "./catalog.ts";
import { claimTable } from "./claim.ts";
import { StoredDatabase } from "./database.ts";
import { Gateway, type Row } from "./gateway.ts";
import { FORMAT_VERSION, keyPattern, newFamily } from "./mapping.ts";
import { type MigratedRelation, type MigrateOptions, type MigrationReport, SAMPLE_ROWS, sampleOf } from "./report.ts";
import { mappedQualifiers, mappedRows } from "./rows.ts";
import { loadRelation, type SourceRelation } from "./source.ts";

const PROGRESS_ROWS = 4096;

function* reporting(rows: Iterable<Row>, total: number, progress: (fraction: number) => void): Generator<Row> {
  let done = 0;
  for (const row of rows) {
    if (done++ % PROGRESS_ROWS === 0) progress(done / total);
    yield row;
  }
}

/** Collective. */
async function store(
  comm: Communicator,
  target: StoredDatabase,
  relations: readonly SourceRelation[],
  { replace = false, onStage }: MigrateOptions,
): Promise<void> {
  const { gateway, catalog } = target;
  const commit = await together(comm, () =>
    comm.rank === 0 ? claimTable(gateway, catalog.family, replace) : undefined,
  );
  for (const relation of relations) {
    const { stored, shard } = relation;
    const columns = mappedQualifiers(relation, relations).map((qualifier) => `${catalog.family}:${qualifier}`);
    const rows = await mappedRows(comm, relation, relations);
    const progress = (verb: string) => (fraction: number) => onStage?.(`${verb} ${stored.name}`, fraction);
    await together(comm, () => gateway.put(columns, reporting(rows, shard.rows, progress("writing"))));
    await together(comm, async () => {
      // A scan fails unless it meets as many rows as the catalog is to promise.
      for await (const _ of target.scan(stored, [], comm, progress("counting")));
    });
  }
  await together(comm, () => commit?.(catalog));
}

/** Collective. A dry run does not call the gateway. */
export async function migrateToHBase(
  comm: Communicator,
  source: Database,
  address: Address,
  options: MigrateOptions,
): Promise<MigrationReport> {
  const { dryRun = false } = options;
  await checkDatabase(comm, source, options);
  const relations: SourceRelation[] = [];
  for (const schema of source.schema.relations) relations.push(await loadRelation(comm, source, schema));

  const migrated: MigratedRelation[] = [];
  for (const relation of relations) {
    const { schema, shard } = relation;
    const columns = mappedQualifiers(relation, relations);
    const entry = { name: schema.name, rows: shard.totalRows, key: keyPattern(schema), columns };
    if (dryRun) {
      const first = await mappedRows(comm, relation, relations, Math.max(SAMPLE_ROWS - shard.firstRow, 0));
      const samples = await comm.allgather(Array.from(first, (row) => sampleOf(columns, row)));
      migrated.push({ ...entry, sample: samples.flat() });
    } else migrated.push(entry);
  }
  const schema = printSchema(source.schema);
  const rows = migrated.reduce((sum, relation) => sum + relation.rows, 0);
  const report = { source: source.name, target: address.name, dryRun, schema, rows, relations: migrated };
  if (dryRun) return report;

  const family = await comm.broadcast(newFamily());
  const catalog: Catalog = {
    version: FORMAT_VERSION,
    family,
    schema,
    relations: relations.map(({ stored }) => stored),
  };
  const gateway = new Gateway(address, options);
  try {
    await store(comm, new StoredDatabase(gateway, catalog, options), relations, options);
  } finally {
    gateway.close();
  }
  return { ...report, family };
}
