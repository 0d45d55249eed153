import { openSource } from "../../src/ptree/sources/open.ts";
import type { Cell, ColumnInfo } from "../../src/table/index.ts";
import { textTable } from "../text-table.ts";
import { cellText } from "./datasets.ts";
import { defineJob, fileArgument, inputOptions } from "./job.ts";

const ROWS = 10;
const ROWS_PRINTED = 3;

export interface Preview {
  /** For text files, the types are guesses from the first rows. */
  readonly columns: readonly ColumnInfo[];
  readonly rows: readonly (readonly Cell[])[];
}

export default defineJob({
  description: "Show a file's columns, their likely types and its first rows",
  examples: ["tutti preview sales.csv", "tutti preview sales.csv --no-header --json"],
  options: { file: fileArgument, ...inputOptions },
  soloBytes: Infinity,
  async run(comm, { file }, context): Promise<Preview> {
    const table = await openSource(comm, file, { ...context.table, preview: true });
    await table.close();
    return { columns: table.columns, rows: table.preview.slice(0, ROWS) };
  },
  describe({ columns, rows }): string {
    const printed = rows.slice(0, ROWS_PRINTED);
    const header = ["column", "type", ...printed.map((_, row) => `row ${row + 1}`)];
    const lines = columns.map(({ name, type }, at) =>
      [name, type, ...printed.map((row) => String(row[at] ?? ""))].map(cellText),
    );
    return textTable(header, lines, header.length);
  },
});
