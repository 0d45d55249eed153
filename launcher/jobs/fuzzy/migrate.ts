import { isUrl } from "../../../src/jobs/fuzzy/hbase/address.ts";
import { migrate } from "../../../src/jobs/fuzzy/hbase/migrate.ts";
import type { MigratedRelation, MigrationReport } from "../../../src/jobs/fuzzy/hbase/report.ts";
import { counted, quoted } from "../../../src/table/index.ts";
import { oneLine, textTable } from "../../text-table.ts";
import { defineJob, inputOptions } from "../job.ts";
import { gatewayOptions } from "./gateway-options.ts";

function describeRelations(relations: readonly MigratedRelation[]): string {
  const labels = ["table", ...(relations[0]?.file ? ["file"] : [])];
  const rows = relations.map(({ name, file, rows }) => [name, ...(file ? [file] : []), String(rows)]);
  return textTable([...labels, "rows"], rows, labels.length);
}

function describeMapping({ name, rows, key, columns, file, sample = [] }: MigratedRelation): string {
  const lines = [
    `${name}: ${counted(rows, "row")}${file ? `, to ${file}` : ""}`,
    `  row key  ${key}`,
    `  columns  ${columns.join(", ")}`,
    ...sample.flatMap(({ key, cells }) => [
      `  ${key}`,
      ...Object.entries(cells).map(([column, value]) => `    ${column} = ${quoted(value)}`),
    ]),
  ];
  return lines.map(oneLine).join("\n");
}

function describe({ source, target, dryRun, family, schema, rows, relations }: MigrationReport): string {
  const what = `${counted(rows, "row")} of ${counted(relations.length, "table")} from ${source} to ${target}`;
  if (!dryRun) {
    return `${describeRelations(relations)}\n\nCopied ${what}${isUrl(target) ? `, column family ${family}` : ""}.`;
  }
  const statements = schema.trim().split("\n").map(oneLine).join("\n");
  const parts = [statements, ...relations.map(describeMapping), `Would copy ${what}. Nothing was written.`];
  return parts.filter(Boolean).join("\n\n");
}

export default defineJob({
  description: "Copy a fuzzy database from a folder to HBase, or back",
  examples: [
    "tutti fuzzy migrate donations hbase://localhost:8080/donations --dry-run",
    "tutti fuzzy migrate donations hbase://localhost:8080/donations",
    "tutti fuzzy migrate hbase+https://gateway.example:8443/donations restored",
  ],
  tls: true,
  options: {
    source: { type: "input", positional: true, required: true, description: "a folder, or hbase://HOST:PORT/TABLE" },
    target: { type: "dataset", positional: true, required: true, description: "the other of the two" },
    dryRun: { type: "flag", description: "check the source, show the mapped schema and a few rows, and write nothing" },
    replace: { type: "flag", description: "replace the HBase table or the folder's files, once the copy is whole" },
    raw: { type: "flag", description: "write CSV even where a spreadsheet would take its text for a formula" },
    ...gatewayOptions,
    ...inputOptions,
  },
  // A URL has no size to go by.
  soloBytes: ({ source, dryRun }): number => (dryRun ? 4 * 2 ** 20 : isUrl(source) ? 0 : 2 ** 20),
  run: (comm, { source, target, dryRun, replace, gatewayTimeout }, { table, progress }): Promise<MigrationReport> =>
    migrate(comm, source, target, { ...table, dryRun, replace, gatewayTimeout, onStage: progress }),
  describe,
});
