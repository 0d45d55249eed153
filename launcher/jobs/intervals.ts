import { ENDPOINTS, groupTable, type IntervalReport } from "../../src/jobs/intervals/index.ts";
import { counted, describeRead, openTable } from "../../src/table/index.ts";
import { textTable } from "../text-table.ts";
import { defineJob, fileArgument, inputOptions, outputOptions } from "./job.ts";

const MEMBERS_IN_A_LINE = 8;

function cells(values: unknown[]): string[] {
  return values.map((value) => String(value ?? ""));
}

function describeCounts({ intervals, groups, members, largest, empty, endpoints, columns }: IntervalReport): string {
  const apart = columns.by.length > 0 ? `, for each ${columns.by.join(" and ")}` : "";
  return [
    `${counted(intervals, `${endpoints} interval`)} from ${columns.start} to ${columns.end}${apart}.`,
    ...(empty > 0 ? [`${counted(empty, "interval")} of no length, in no group.`] : []),
    `${counted(groups, "maximal group")} with ${counted(members, "member")} in all. The largest has ${counted(largest, "member")}.`,
  ].join("\n");
}

function describeFirst({ first, groups, columns }: IntervalReport): string[] {
  if (first.length === 0) return [];
  const header = ["group", ...columns.by, "start", "end", "size", columns.id ?? "rows"];
  const rows = first.map(({ by, start, end, size, members }, i) => {
    const more = size > MEMBERS_IN_A_LINE ? `, and ${size - MEMBERS_IN_A_LINE} more` : "";
    return cells([i + 1, ...by, start, end, size, members.slice(0, MEMBERS_IN_A_LINE).join(", ") + more]);
  });
  const rest = groups - first.length;
  return [textTable(header, rows, header.length) + (rest > 0 ? `\nand ${counted(rest, "more group")}` : "")];
}

function describePoint({ at, columns }: IntervalReport): string[] {
  if (!at) return [];
  const sentence = `${counted(at.count, "interval")} at ${at.point}.`;
  if (!at.intervals?.length) return [sentence];
  const header = ["row", ...(columns.id ? [columns.id] : []), ...columns.by, "start", "end"];
  const rows = at.intervals.map(({ row, id, by, start, end }) =>
    cells([row, ...(columns.id ? [id] : []), ...by, start, end]),
  );
  return [sentence, textTable(header, rows, header.length)];
}

export default defineJob({
  description: "Find the maximal groups of intervals that all overlap each other",
  examples: [
    "tutti intervals exons.bed.gz --id name --output groups.csv",
    "tutti intervals trips.csv --start pickup --end dropoff --by borough",
    "tutti intervals exons.bed.gz --at chr1:1200000",
  ],
  options: {
    file: fileArgument,
    start: { type: "column", description: "where each interval starts, if its name does not tell" },
    end: { type: "column", description: "where each interval ends" },
    by: { type: "columns", description: "keep intervals apart that differ in these (BED chromosomes always are)" },
    endpoints: {
      type: "choice",
      choices: ENDPOINTS,
      description: "whether an interval contains its end (default: half-open for BED and times, else closed)",
    },
    id: { type: "column", description: "name members by this column instead of their row numbers" },
    at: {
      type: "text",
      placeholder: "POINT",
      description: "list the intervals that contain a point, such as chr1:15000",
    },
    show: { type: "integer", min: 0, description: "print the first N groups (default: 20 for up to 1,000 intervals)" },
    ...inputOptions,
    ...outputOptions,
  },
  soloBytes: ({ output, show }) => (output === undefined && !show ? 32 : 8) * 2 ** 20,
  async run(comm, options, context): Promise<IntervalReport> {
    const table = await openTable(comm, options.file, context.table);
    try {
      return await groupTable(comm, table, { ...options, ...context.table });
    } finally {
      await table.close();
    }
  },
  describe: (report, { output }): string =>
    [
      `${describeRead(report.read)}\n${describeCounts(report)}`,
      ...describeFirst(report),
      ...describePoint(report),
      ...(output === undefined ? [] : [`Wrote ${output}.`]),
    ].join("\n\n"),
});
