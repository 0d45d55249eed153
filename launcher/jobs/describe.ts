import { describeStore, verifyStore } from "../../src/ptree/describe.ts";
import { withStore } from "../../src/ptree/store.ts";
import { counted } from "../../src/table/values/format.ts";
import { textTable } from "../text-table.ts";
import { cellText, datasetArgument, sizeInBytes } from "./datasets.ts";
import { defineJob } from "./job.ts";

export default defineJob({
  description: "Show a dataset's columns, gaps and sizes",
  examples: ["tutti describe sales.ptree", "tutti describe sales.ptree --verify"],
  options: {
    dataset: datasetArgument,
    verify: { type: "flag", description: "also read every block and check its checksum" },
  },
  soloBytes: ({ verify }) => (verify ? 2 ** 29 : Infinity),
  run: (comm, { dataset, verify }, { files }) =>
    withStore(comm, dataset, { files, resident: false }, async (store) => {
      if (verify) await verifyStore(store);
      return describeStore(store);
    }),
  describe({ dataset, rows, bytes, columns }, { verify }) {
    const lines = columns.map(({ name, type, missing, min, max, bits, bytes }) =>
      [cellText(name), type, missing, min ?? "", max ?? "", bits, sizeInBytes(bytes)].map(String),
    );
    return [
      `${dataset} has ${counted(rows, "row")} and ${counted(columns.length, "column")} in ${sizeInBytes(bytes)}.`,
      textTable(["column", "type", "gaps", "least", "greatest", "bits", "size"], lines, 2),
      ...(verify ? ["Every block matches its checksum."] : []),
    ].join("\n\n");
  },
});
