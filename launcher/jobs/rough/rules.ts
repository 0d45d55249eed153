import { type Rule, rules } from "../../../src/jobs/rough/index.ts";
import { counted, type OutputBatch, writeTable } from "../../../src/table/index.ts";
import { textTable } from "../../text-table.ts";
import { defineJob, inputOptions, outputOptions } from "../job.ts";
import { describeInput, figure, readInput, shortened, tableOptions } from "./input.ts";

const COLUMNS = ["kind", "conditions", "decision", "support"];

function premise({ conditions }: Rule): string {
  return conditions.map(({ attribute, value }) => `${attribute} = ${value}`).join(" and ") || "always";
}

function batchOf(found: readonly Rule[]): OutputBatch {
  return [
    found.map(({ kind }) => kind),
    found.map(premise),
    found.map((rule) => rule.decision),
    found.map((rule) => rule.support),
  ];
}

function describeKind(found: readonly Rule[], kind: Rule["kind"], covered: number, top: number): string {
  const ofKind = found.filter((rule) => rule.kind === kind);
  if (ofKind.length === 0) return `No ${kind} rules.`;
  const rows = ofKind.slice(0, top).map((rule) => [premise(rule), rule.decision, figure(rule.support)]);
  const [titles, rule, ...lines] = textTable(["If", "Then", "Support"], rows, 2).split("\n");
  const objects = counted(covered, kind === "certain" ? "object" : "more object");
  const heading = `${counted(ofKind.length, `${kind} rule`)}, covering ${objects}:\n`;
  return [heading, ...(top > 0 ? [titles, rule] : []), ...shortened(lines, top, ofKind.length)].join("\n");
}

export default defineJob({
  description: "Short certain and possible decision rules, with their support",
  examples: ["tutti rough rules votes.csv --decision party --min-support 5 --output rules.csv"],
  options: {
    ...tableOptions,
    minSupport: { type: "integer", min: 1, default: 1, description: "leave out rules that fewer objects support" },
    limit: { type: "integer", min: 1, default: 10_000, description: "stop after so many rules of each kind" },
    top: { type: "integer", min: 0, default: 20, description: "how many rules of each kind to print" },
    ...inputOptions,
    ...outputOptions,
  },
  soloBytes: 2 ** 19,

  async run(comm, options, context) {
    const { table, input } = await readInput(comm, options, context);
    const result = await rules(comm, table, options);
    const batches = comm.rank === 0 ? [batchOf(result.rules)] : [];
    if (options.output) await writeTable(comm, options.output, COLUMNS, batches, context.table);
    return { ...result, ...input };
  },

  describe(summary, { top, limit }) {
    const stopped = `The search stopped at --limit ${limit}, with objects left to cover: raise it, or try --discretize.`;
    return [
      describeInput(summary),
      ...(["certain", "possible"] as const).map((kind) =>
        describeKind(summary.rules, kind, summary.covered[kind], top),
      ),
      ...(summary.truncated ? [stopped] : []),
    ].join("\n\n");
  },
});
