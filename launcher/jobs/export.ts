import { exportStore } from "../../src/ptree/export.ts";
import { counted } from "../../src/table/index.ts";
import { datasetArgument } from "./datasets.ts";
import { defineJob, outputOptions } from "./job.ts";

export default defineJob({
  description: "Write a dataset back as a table",
  examples: ["tutti export sales.ptree sales.csv", "tutti export sales.ptree sales.jsonl"],
  options: {
    dataset: datasetArgument,
    file: { type: "output", positional: true, required: true, description: "the .csv, .tsv or .jsonl file to write" },
    raw: outputOptions.raw,
  },
  run: (_, { dataset, file }, { withStore, table, progress }) =>
    withStore(dataset, async (store) => {
      const onProgress = (fraction: number): void => progress("writing", fraction);
      return { file, rows: await exportStore(store, file, { ...table, onProgress }), columns: store.columns.length };
    }),
  describe: ({ file, rows, columns }) => `Wrote ${counted(rows, "row")} and ${counted(columns, "column")} to ${file}.`,
});
