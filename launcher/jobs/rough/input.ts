// What the four commands share: how the decision table is chosen, read and described.
import type { Communicator } from "../../../src/comm/index.ts";
import { type DecisionTable, readDecisionTable } from "../../../src/jobs/rough/decision-table.ts";
import { type DiscretizedTable, discretize, parseBinning } from "../../../src/jobs/rough/discretize.ts";
import { counted, describeRead, openTable, type ReadSummary } from "../../../src/table/index.ts";
import { figure } from "../../../src/table/values/format.ts";
import type { Options, OptionValues } from "../../options.ts";
import { fileArgument, type JobContext } from "../job.ts";

/** In a smaller table, a column may well differ in every row without naming the rows. */
const IDENTIFIER_ROWS = 10;

/** About what one rank reads and searches in the time that it takes to start others. */
export const SOLO_BYTES = 16 * 2 ** 20;

export const tableOptions = {
  file: fileArgument,
  decision: { type: "column", description: "the decision (default: the last column)" },
  attributes: { type: "columns", description: "the conditions (default: all other columns)" },
  ignore: { type: "columns", description: "columns to leave out, such as names of rows" },
  discretize: { type: "text", placeholder: "HOW", description: "put numbers into bins: width:N, frequency:N or mdl" },
} as const satisfies Options;

export const domainOption = {
  type: "choice",
  choices: ["open", "closed"],
  default: "open",
  description: "whether a gap may hide a value that is neither declared nor observed",
} as const satisfies Options[string];

export interface InputSummary {
  readonly read: ReadSummary;
  readonly decisionColumn: string;
  readonly attributes: readonly string[];
  /** Attributes with another value in every row. */
  readonly identifiers: readonly string[];
  readonly cuts?: DiscretizedTable["cuts"];
}

export async function readInput(
  comm: Communicator,
  options: OptionValues<typeof tableOptions>,
  context: JobContext,
): Promise<{ table: DecisionTable; input: InputSummary }> {
  if (options.discretize !== undefined) parseBinning(options.discretize);
  const source = await openTable(comm, options.file, context.table);
  const { summary, ...plain } = await readDecisionTable(source, options).finally(() => source.close());
  const { cuts, ...table } =
    options.discretize === undefined
      ? { ...plain, cuts: undefined }
      : await discretize(comm, plain, options.discretize);
  const unique = table.conditions.filter(({ labels }) => labels.length - 1 === summary.rows);
  const input = {
    read: summary,
    decisionColumn: table.decision.name,
    attributes: table.conditions.map(({ name }) => name),
    identifiers: summary.rows < IDENTIFIER_ROWS ? [] : unique.map(({ name }) => name),
    ...(cuts && { cuts }),
  };
  context.progress("comparing rows", 0);
  return { table, input };
}

export { figure };

export function braced(items: readonly (string | number)[]): string {
  return `{${items.join(", ")}}`;
}

/** The first lines of a list, and how to see the rest. */
export function shortened(lines: readonly string[], shown: number, total: number = lines.length): string[] {
  const rest = total - Math.min(shown, lines.length);
  return rest > 0 ? [...lines.slice(0, shown), `... and ${figure(rest)} more; --output writes them all.`] : [...lines];
}

export function describeInput({ read, decisionColumn, attributes, identifiers, cuts }: InputSummary): string {
  const bins = Object.entries(cuts ?? {}).map(([name, { length }]) => `${name} (${length + 1})`);
  return [
    describeRead(read),
    `The decision is column ${decisionColumn}, with ${counted(attributes.length, "attribute")}.`,
    ...(cuts ? [bins.length > 0 ? `Bins: ${bins.join(", ")}.` : "No column of numbers needed bins."] : []),
    ...identifiers.map((name) => `Column ${name} differs in every row, so it alone decides everything: see --ignore.`),
  ].join("\n");
}
