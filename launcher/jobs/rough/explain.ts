import { BLOCKER_COLUMNS, type Blocker, explain, type RowReport } from "../../../src/jobs/rough/index.ts";
import { counted, writeTable } from "../../../src/table/index.ts";
import { textTable } from "../../text-table.ts";
import { defineJob, inputOptions, outputOptions } from "../job.ts";
import { describeInput, domainOption, readInput, SOLO_BYTES, shortened, tableOptions } from "./input.ts";

function verdict({ row, decision, certainLower, possibleLower, certainPositive, blockerCount }: RowReport): string {
  const others = `${counted(blockerCount, "row")} that cannot be told from it`;
  if (decision === null) {
    const possible = possibleLower.length > 0 ? `the possible ones of ${possibleLower.join(", ")}` : "no possible one";
    const region = certainPositive
      ? "It is in the certain positive region"
      : `Out of the certain positive region by ${others}`;
    return `Row ${row} has no decision, so it is in no certain lower approximation. It is in ${possible}.\n${region}.`;
  }
  if (certainLower.length > 0) return `Row ${row} is in the certain lower approximation of ${decision}.`;
  const place = possibleLower.length > 0 ? "the possible but not the certain" : "neither the possible nor the certain";
  return `Row ${row} is in ${place} lower approximation of ${decision}, because of ${others}:`;
}

function blockerRow({ row, decision, keepsOutOf, hangsOn }: Blocker): string[] {
  const gaps = hangsOn.length > 0 ? hangsOn.join(", ") : "none: the rows are identical";
  return [String(row), decision ?? "?", keepsOutOf === "possibleLower" ? "both" : "the certain", gaps];
}

export default defineJob({
  description: "The objects that keep one row out of a lower approximation",
  examples: ["tutti rough explain votes.csv --decision party --row 3"],
  options: {
    ...tableOptions,
    row: { type: "integer", min: 1, required: true, description: "the data row to explain, counted from 1" },
    domain: domainOption,
    top: { type: "integer", min: 0, default: 20, description: "how many of those objects to print" },
    ...inputOptions,
    ...outputOptions,
  },
  soloBytes: SOLO_BYTES,

  async run(comm, options, context) {
    const { table, input } = await readInput(comm, options, context);
    const { report, batches } = await explain(comm, table, options.row, options);
    if (options.output) await writeTable(comm, options.output, BLOCKER_COLUMNS, batches(), context.table);
    return { ...report, ...input };
  },

  describe(summary) {
    const { blockers, blockerCount, attributes, values } = summary;
    const header = ["Row", "Decision", "Keeps it out of", "Gaps that could tell them apart"];
    const [titles, rule, ...lines] = textTable(header, blockers.map(blockerRow), header.length).split("\n");
    return [
      describeInput(summary),
      `\n${attributes.map((name) => `${name} = ${values[name] ?? "?"}`).join(", ")}\n`,
      verdict(summary),
      ...(blockers.length > 0 ? ["", titles, rule] : []),
      ...shortened(lines, blockers.length, blockerCount),
    ].join("\n");
  },
});
