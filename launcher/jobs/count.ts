import { shownAt } from "../../src/ptree/describe.ts";
import { counted, writeTable } from "../../src/table/index.ts";
import { noteOnTwins } from "../../src/table/notes.ts";
import { textTable } from "../text-table.ts";
import { cellText, datasetArgument } from "./datasets.ts";
import { defineJob, outputOptions } from "./job.ts";

const GROUPS_SHOWN = 100;
const GROUPS_BESIDE_OUTPUT = 1000;

export interface CountSummary {
  readonly count: number;
  /** In the whole dataset. */
  readonly rows: number;
  readonly by?: readonly string[];
  readonly groupCount?: number;
  /** All, or with `--output` the first. `values` has one for each column of `by`, and null for a gap. */
  readonly groups?: readonly { readonly values: readonly (string | number | null)[]; readonly count: number }[];
}

export default defineJob({
  description: "Count the rows of a dataset that meet a condition",
  examples: [
    `tutti count sales.ptree "price BETWEEN 10 AND 20 AND region IN ('north', 'east')"`,
    `tutti count sales.ptree "day >= '2024-01-01'" --by region,product`,
  ],
  options: {
    dataset: datasetArgument,
    condition: { type: "text", positional: true, description: "as after WHERE in SQL; without it every row counts" },
    by: { type: "columns", description: "count each combination of these columns' values" },
    ...outputOptions,
  },
  // A count reads a small part of the file, at the speed of memory.
  soloBytes: ({ by }) => (by === undefined ? 2 ** 30 : 2 ** 28),
  run: (comm, { dataset, condition, by, output }, { withStore, table }) =>
    withStore(dataset, async (store): Promise<CountSummary> => {
      const selection = condition?.trim() ? condition : store.all;
      const { keys, counts } =
        by === undefined
          ? { keys: [], counts: await store.countEach([selection]) }
          : await store.countBy(store.select(by), selection);
      const names = keys.map(({ name }) => name);
      if (output)
        await writeTable(comm, output, [...names, "count"], comm.rank === 0 ? [[...keys, counts]] : [], table);
      const total = { count: counts.reduce((sum, count) => sum + count, 0), rows: store.rows };
      if (by === undefined || comm.rank > 0) return total;
      const listed = output ? counts.subarray(0, GROUPS_BESIDE_OUTPUT) : counts;
      const groups = Array.from(listed, (count, row) => ({ values: keys.map((key) => shownAt(key, row)), count }));
      return { ...total, by: names, groupCount: counts.length, groups };
    }),
  describe({ count, rows, by, groupCount = 0, groups }) {
    if (!by || !groups) return String(count);
    const lines = groups
      .slice(0, GROUPS_SHOWN)
      .map(({ values, count }) => [...values.map((value) => cellText(String(value ?? "NULL"))), String(count)]);
    const more = groupCount > GROUPS_SHOWN ? `; these are the first ${GROUPS_SHOWN}, and --output writes all` : "";
    const sentence = `${counted(count, "row")} of ${rows} in ${counted(groupCount, "group")}${more}.`;
    const notes = by.flatMap((name, at) => {
      const labels = new Set(groups.map(({ values }) => values[at]).filter((value) => typeof value === "string"));
      return noteOnTwins({ name, labels: [...labels] }) ?? [];
    });
    return [textTable([...by.map(cellText), "count"], lines, by.length), "", sentence, ...notes].join("\n");
  },
});
