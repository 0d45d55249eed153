import { type Distribution, describeStore, distribution, verifyStore } from "../../src/ptree/describe.ts";
import { counted } from "../../src/table/index.ts";
import { textTable } from "../text-table.ts";
import { cellText, datasetArgument, sizeInBytes } from "./datasets.ts";
import { defineJob } from "./job.ts";

const BAR_WIDTH = 30;

function describeHistogram({ name, bins, values, others }: Distribution): string {
  const bars = [
    ...(bins ?? []).map(({ from, to, count }) => ({ label: `${from} to ${to}`, count })),
    ...(values ?? []).map(({ value, count }) => ({ label: cellText(String(value)), count })),
    ...(others ? [{ label: "(others)", count: others }] : []),
  ];
  const most = Math.max(...bars.map(({ count }) => count));
  const lines = bars.map(({ label, count }) => [label, "#".repeat(Math.ceil((BAR_WIDTH * count) / most)), `${count}`]);
  return textTable([cellText(name), "", "rows"], lines, 2);
}

export default defineJob({
  description: "Show a dataset's columns, gaps and sizes",
  examples: ["tutti describe sales.ptree", "tutti describe sales.ptree --histogram price,region --verify"],
  options: {
    dataset: datasetArgument,
    histogram: { type: "columns", description: "also show how the values of these columns are spread" },
    verify: { type: "flag", description: "also read every block and check its checksum" },
  },
  soloBytes: ({ histogram, verify }) => (histogram || verify ? 2 ** 29 : Infinity),
  run: (_, { dataset, histogram, verify }, { withStore }) =>
    withStore(dataset, async (store) => {
      if (verify) await verifyStore(store);
      const histograms: Distribution[] = [];
      for (const column of histogram ? store.select(histogram) : []) histograms.push(await distribution(store, column));
      return { ...(await describeStore(store)), histograms };
    }),
  describe({ dataset, rows, bytes, columns, histograms }, { verify }) {
    const lines = columns.map(({ name, type, missing, min, max, bits, bytes }) =>
      [cellText(name), type, missing, min ?? "", max ?? "", bits, sizeInBytes(bytes)].map(String),
    );
    return [
      `${dataset} has ${counted(rows, "row")} and ${counted(columns.length, "column")} in ${sizeInBytes(bytes)}.`,
      textTable(["column", "type", "gaps", "least", "greatest", "bits", "size"], lines, 2),
      ...histograms.map(describeHistogram),
      ...(verify ? ["Every block matches its checksum."] : []),
    ].join("\n\n");
  },
});
