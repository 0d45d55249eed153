import { capture } from "../../src/ptree/capture.ts";
import { counted, describeRead } from "../../src/table/index.ts";
import { textTable } from "../text-table.ts";
import { cellText, sizeInBytes } from "./datasets.ts";
import { defineJob, fileArgument, inputOptions } from "./job.ts";

export default defineJob({
  description: "Store a table as P-trees, for fast counts and as input to every data command",
  examples: [
    "tutti capture sales.csv sales.ptree",
    "tutti capture march.csv sales.ptree --append",
    "tutti capture scene.tif scene.ptree",
    'tutti capture postgres://ana@db.example/shop sales.ptree --query "SELECT * FROM sales"',
  ],
  tls: true,
  options: {
    file: { ...fileArgument, description: "a table, a TIFF image, a database's URL or file, or - for standard input" },
    dataset: { type: "dataset", positional: true, required: true, description: "the file to write" },
    append: { type: "flag", description: "add the rows to the dataset" },
    replace: { type: "flag", description: "write over an earlier dataset" },
    query: { type: "text", placeholder: "SQL", description: "the rows to take from PostgreSQL, MySQL or SQLite" },
    text: { type: "columns", description: "keep these as text, whatever they look like" },
    numbers: { type: "columns", description: "read these as numbers, dates or times, even if 007 becomes 7" },
    ...inputOptions,
  },
  run(comm, { file, dataset, append, replace, query, text, numbers }, { table, progress }) {
    const onEncoding = (fraction: number): void => progress("slicing", fraction);
    return capture(comm, file, dataset, { ...table, append, replace, query, text, numbers, onEncoding });
  },
  describe({ dataset, rows, added, bytes, columns, read }) {
    const table = textTable(
      ["column", "type", "gaps"],
      columns.map(({ name, type, missing }) => [cellText(name), type, String(missing)]),
      2,
    );
    const change = added < rows ? `Added ${counted(added, "row")} to ${dataset}, which now has` : `${dataset} has`;
    return `${describeRead(read)}\n\n${table}\n\n${change} ${counted(rows, "row")} in ${sizeInBytes(bytes)}.`;
  },
});
