import { InputError } from "../../../src/control/errors.ts";
import type { Step } from "../../../src/jobs/fuzzy/plan/steps.ts";
import { query } from "../../../src/jobs/fuzzy/query.ts";
import { gatherRows, type Row, writeAnswers } from "../../../src/jobs/fuzzy/results.ts";
import { counted, describeRead, type ReadSummary } from "../../../src/table/index.ts";
import { textTable } from "../../text-table.ts";
import { defineJob, inputOptions, outputOptions } from "../job.ts";
import { gatewayOptions } from "./gateway-options.ts";

const MAX_PRINTED_CELLS = 10_000_000;
/** When the rest is in a file: in the summary, and in its text. */
const KEPT_ROWS = 1000;
const PRINTED_ROWS = 20;

interface Summary {
  readonly answers: number;
  readonly columns: readonly string[];
  readonly rows: readonly Row[];
  readonly read: readonly ReadSummary[];
  readonly plan?: readonly Step[];
}

function describePlan(plan: readonly Step[]): string {
  const steps = plan.map(({ phase, operator, detail, rows }) => [
    phase,
    operator,
    detail,
    rows === undefined ? "" : String(rows),
  ]);
  return textTable(["phase", "operator", "", "rows"], steps, 3);
}

function describeAnswers({ answers, columns, rows }: Summary, most: number): string {
  if (answers === 0) return "No answers.";
  const names = [...columns, "possibility"];
  const shown = rows.slice(0, most).map((row) => names.map((name) => String(row[name] ?? "")));
  const rest = shown.length < answers ? `, of which these are the first ${shown.length}` : "";
  return `${textTable(names, shown, columns.length)}\n\n${counted(answers, "answer")}${rest}.`;
}

export default defineJob({
  description: "Answer a SQL query on tables whose rows and values are only possible",
  examples: [
    `tutti fuzzy query charity "SELECT * FROM donor WHERE dname = 'Peter' THRESHOLD 0.5"`,
    `tutti fuzzy query charity "SELECT date FROM donate JOIN donor USING (did) WITH POSSIBILITY >= 0.1" --explain`,
  ],
  options: {
    source: {
      type: "input",
      positional: true,
      required: true,
      description: "a folder of tables, or hbase://host:port/table",
    },
    sql: { type: "text", positional: true, required: true, description: "the query" },
    explain: { type: "flag", description: "also print the map and reduce operators, with the rows that each left" },
    ...gatewayOptions,
    ...inputOptions,
    ...outputOptions,
  },
  tls: true,
  // The size of a database behind a URL is not known.
  soloBytes: ({ source }): number => (source.includes("://") ? 0 : 16 * 2 ** 20),
  async run(comm, options, context): Promise<Summary> {
    const { source, sql, explain, output } = options;
    const settings = { ...context.table, gatewayTimeout: options.gatewayTimeout };
    const answers = await query(comm, source, sql, settings);
    const { names, total, read, plan } = answers;
    if (output !== undefined) await writeAnswers(comm, output, answers, context.table);
    else if (total * (names.length + 1) > MAX_PRINTED_CELLS) {
      throw new InputError(`${counted(total, "answer")} are too many to print; add a LIMIT, or give --output`);
    }
    const rows = await gatherRows(comm, answers, output === undefined ? Infinity : KEPT_ROWS);
    return { answers: total, columns: names, rows, read, ...(explain && { plan }) };
  },
  describe: (summary, { output }): string =>
    [
      summary.read.map(describeRead).join("\n"),
      ...(summary.plan ? [describePlan(summary.plan)] : []),
      describeAnswers(summary, output === undefined ? Infinity : PRINTED_ROWS),
      ...(output === undefined ? [] : [`Wrote ${output}.`]),
    ].join("\n\n"),
});
