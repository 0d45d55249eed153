import {
  DEFAULT_K,
  type Explanation,
  type Named,
  PREFERENCES,
  rankTable,
  type TkdReport,
} from "../../src/jobs/tkd/index.ts";
import { counted, describeRead, openTable } from "../../src/table/index.ts";
import { oneLine, textTable } from "../text-table.ts";
import { defineJob, fileArgument, inputOptions, outputOptions } from "./job.ts";

const PRINTED_AXES = 8;
const PRINTED_RELATIONS = 20;
/** When the rest is in a file. */
const PRINTED_LEADERS = 20;

function describeCounts({ objects, dimensions, pruned }: TkdReport): string {
  const work =
    pruned === 0
      ? "All were scored."
      : `Bounds pruned ${counted(pruned, "object")}, leaving ${counted(objects - pruned, "candidate")} to score.`;
  return `${counted(objects, "object")} in ${counted(dimensions, "dimension")}. ${objects > 0 ? work : ""}`.trim();
}

function describeTop({ top, axes, dimensions }: TkdReport, most: number): string[] {
  if (top.length === 0) return [];
  const hasIds = top.some(({ id }) => id !== null);
  const printed = dimensions <= PRINTED_AXES ? axes : [];
  const labels = ["place", "row", ...(hasIds ? ["id"] : [])];
  const rows = top
    .slice(0, most)
    .map(({ row, id, score, values }, i) =>
      [i + 1, row, ...(hasIds ? [id] : []), score, ...values.slice(0, printed.length)].map((cell) =>
        String(cell ?? ""),
      ),
    );
  const table = textTable(
    [...labels, "score", ...printed.map(({ name, prefer }) => `${name} (${prefer})`)],
    rows,
    labels.length,
  );
  return [top.length > most ? `${table}\nand ${counted(top.length - most, "more object")}` : table];
}

function nameOf({ row, id }: Named): string {
  return id === null ? `row ${row}` : `${oneLine(id)} (row ${row})`;
}

function describeExplanation(explanation: Explanation): string {
  const line = (verb: string, { count, first }: Explanation["dominates"]): string => {
    const names = first.slice(0, PRINTED_RELATIONS).map(nameOf);
    if (count > names.length) names.push(`and ${counted(count - names.length, "other")}`);
    return `  ${verb} ${counted(count, "object")}${count > 0 ? `: ${names.join(", ")}` : ""}`;
  };
  return [
    nameOf(explanation),
    line("dominates", explanation.dominates),
    line("is dominated by", explanation.dominatedBy),
  ].join("\n");
}

export default defineJob({
  description: "Find the k objects that dominate the most others, where values may be missing",
  examples: [
    "tutti tkd hotels.csv -k 5 --min price,distance --max rating --id name",
    "tutti tkd hotels.csv --min price --max rating --all --output scores.csv",
    "tutti tkd ratings.csv --long movieId,userId,rating --prefer max",
  ],
  options: {
    file: fileArgument,
    k: { type: "integer", min: 1, default: DEFAULT_K, description: "how many objects to find" },
    min: { type: "columns", description: "numbers or dates where less is better" },
    max: { type: "columns", description: "numbers or dates where more is better" },
    id: { type: "column", description: "label the results with this column" },
    long: {
      type: "columns",
      placeholder: "OBJECT,DIMENSION,VALUE",
      description: "the file has one rating on each row",
    },
    prefer: { type: "choice", choices: PREFERENCES, description: "with --long: whether less or more is better" },
    all: { type: "flag", description: "score every object; --output then writes them all" },
    explain: {
      type: "integer",
      min: 1,
      placeholder: "ROW",
      description: "list what the object on a data row dominates, and what dominates it",
    },
    explainId: { type: "text", placeholder: "ID", description: "the same for the object with this id" },
    ...inputOptions,
    ...outputOptions,
  },
  // Scoring everything is quadratic, so ranks pay off much sooner.
  soloBytes: ({ all }): number => (all ? 2 : 4) * 2 ** 20,
  async run(comm, options, context): Promise<TkdReport> {
    const table = await openTable(comm, options.file, context.table);
    try {
      const onProgress = (fraction: number): void => context.progress("scoring", fraction);
      return await rankTable(comm, table, { ...options, ...context.table, onProgress });
    } finally {
      await table.close();
    }
  },
  describe: (report, { output }): string =>
    [
      `${describeRead(report.read)}\n${describeCounts(report)}`,
      ...describeTop(report, output === undefined || report.explain ? Infinity : PRINTED_LEADERS),
      ...(report.explain ? [describeExplanation(report.explain)] : []),
      ...(output === undefined ? [] : [`Wrote ${output}.`]),
    ].join("\n\n"),
});
