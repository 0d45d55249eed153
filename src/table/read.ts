// Nearly every table is read in one pass. Another follows only if the whole of a column contradicts what its head
// suggested: text among numbers, dates with the month first, or more digits than a double holds.
import type { Communicator } from "../comm/index.ts";
import { InputError } from "../control/errors.ts";
import { together } from "./agree.ts";
import { CategoryBuilder } from "./builders/categories.ts";
import { NumberBuilder } from "./builders/numbers.ts";
import { type TextBuilder, widen } from "./builders/text.ts";
import type { Column, NumberFormat } from "./columns.ts";
import type { ColumnRequest, Feeder, TextHints } from "./feeder.ts";
import { notesOn } from "./notes.ts";
import { type Collected, type Plan, runPass } from "./pass.ts";
import type { OpenOptions, Problem, ReadSummary, Shard } from "./types.ts";
import { counted, quoted } from "./values/format.ts";
import { NOT_AVAILABLE } from "./values/gaps.ts";
import { spellingOf } from "./values/parse.ts";
import { evidenceOf, judge, looksLikeCodes, placeOf, type Sighting } from "./values/survey.ts";
import { firstGap } from "./vectors.ts";

const MAX_WIDE_DECIMALS = 18;
const NEEDS_VALUE = "a value is needed, and the cell is missing";

interface Complaint {
  readonly at: Sighting;
  readonly message: string;
}

type Outcome = { format?: NumberFormat; plan?: Plan; complaint?: Complaint };

function messageAbout(source: string, place: string, column: string | undefined, message: string): string {
  const name = column === undefined ? "" : `, column ${/^\d+$/.test(column) ? column : quoted(column)}`;
  return `${source}, ${place}${name}: ${message}`;
}

function firstPlan(request: ColumnRequest, feeder: Feeder, options: OpenOptions): Plan {
  const info = feeder.columns[request.column];
  if (!info) throw new InputError(`${feeder.name} has no column at position ${request.column}, counting from 0`);
  const guessed = info.type === "text" ? (request.otherwise ?? "category") : "number";
  const spelling = feeder.untyped ? spellingOf(options, feeder.untyped) : spellingOf({ decimal: ".", ...options });
  return { request, kind: request.as === "auto" ? guessed : request.as, spelling };
}

function asText(plan: Plan): Plan {
  return { ...plan, kind: plan.request.otherwise ?? "category" };
}

function outcomeOfNumbers(plan: Plan, { survey, builder }: Collected, hints: TextHints): Outcome {
  const { as, required } = plan.request;
  const exact = plan.request.exact === true;
  const { gap, rounded, number } = survey.first;
  const huge = exact ? survey.first.huge : plan.request.exact && survey.first.roundedInteger;
  const verdict = judge(survey, plan.spelling, hints);
  const complaints: Complaint[] = [];
  const { certain } = builder.info;
  if (as === "auto" && (exact ? survey.first.code && !certain : looksLikeCodes(survey, false, certain)))
    return { plan: asText(plan) };
  if ("objection" in verdict) {
    if (as === "auto" && !certain && !verdict.objection.ambiguous) return { plan: asText(plan) };
    complaints.push(verdict.objection);
  }
  if (required && gap) complaints.push({ at: gap, message: NEEDS_VALUE });
  if (as === "number" && huge) {
    complaints.push({ at: huge, message: `${quoted(huge.text)} is beyond 2^53, where numbers are no longer exact` });
  }
  if (complaints.length > 0 || "objection" in verdict)
    return { complaint: complaints.sort((a, b) => a.at.row - b.at.row)[0] };

  const { format, spelling } = verdict;
  if (spelling !== plan.spelling) return { plan: { ...plan, spelling } };
  if (as !== "auto" || !exact || !rounded) return { format };
  const mayFit = number && format.decimals <= MAX_WIDE_DECIMALS;
  return { plan: mayFit ? { ...plan, kind: "wide", decimals: format.decimals } : asText(plan) };
}

/** `undefined` for a wide column whose numbers do not fit. */
async function finish(
  comm: Communicator,
  collected: Collected,
  plan: Plan,
  outcome: Outcome,
): Promise<Column | undefined> {
  const { builder, finished, neighbours } = collected;
  if (finished) return finished;
  if (builder instanceof NumberBuilder) return builder.finish(outcome.format!);
  if (builder instanceof CategoryBuilder) return builder.finish(comm);
  const { always, amongNumbers, byDefault } = builder.gaps;
  if (plan.kind === "wide")
    return widen((builder as TextBuilder).finish([...amongNumbers]), plan.decimals!, plan.spelling);
  const namibia = neighbours.includes("codes") && !neighbours.includes("text");
  return (builder as TextBuilder).finish(byDefault && !namibia ? [...always, NOT_AVAILABLE] : [...always]);
}

function firstProblem(column: Column, { required }: ColumnRequest): Problem | undefined {
  if (required && column.missing > 0) {
    const row = firstGap(column);
    if (row >= 0) return { row, column: column.name, message: NEEDS_VALUE };
  }
  if (column.kind !== "category" || !column.declared) return undefined;
  const declared = new Set(column.declared);
  const strange = column.labels.map((label, code) => code > 0 && !declared.has(label));
  const row = strange.includes(true) ? column.codes.findIndex((code) => strange[code]) : -1;
  if (row < 0) return undefined;
  return {
    row,
    column: column.name,
    message: `${quoted(column.labels[column.codes[row]])} is not among the declared values`,
  };
}

function summaryOf(feeder: Feeder, rows: number, requests: readonly ColumnRequest[], columns: Column[]): ReadSummary {
  const missingByColumn = new Map(requests.map(({ column }, index) => [column, columns[index].missing]));
  const missing = [...missingByColumn.values()].reduce((sum, count) => sum + count, 0);
  const notes = notesOn(columns);
  const { name: source, format } = feeder;
  return { source, format, rows, columns: feeder.columns.length, missing, ...(notes.length > 0 && { notes }) };
}

function placesOf(comm: Communicator, feeder: Feeder, firstRow: number): Pick<Shard, "locate" | "check"> {
  const locate = (row: number): string => placeOf({ row: firstRow + row, line: feeder.lineOf?.(row) });
  const check = (problem: Problem | undefined): Promise<void> =>
    together(comm, () => {
      if (problem)
        throw new InputError(messageAbout(feeder.name, locate(problem.row), problem.column, problem.message));
    });
  return { locate, check };
}

/** Collective. The shard's `check` runs on `caller`, which outlives `comm`. */
export async function readShard(
  comm: Communicator,
  caller: Communicator,
  feeder: Feeder,
  requests: readonly ColumnRequest[],
  options: OpenOptions,
): Promise<Shard> {
  // Rows are counted by their cells.
  const counting: ColumnRequest[] = requests.length > 0 ? [] : [{ column: 0, as: "text" }];
  let plans = [...requests, ...counting].map((request) => firstPlan(request, feeder, options));
  while (true) {
    const pass = await runPass(comm, feeder, plans, options);
    const hints = evidenceOf(
      pass.columns.map(({ survey }) => survey),
      feeder.untyped,
    );
    const outcomes = pass.columns.map((collected, index): Outcome => {
      return plans[index].kind === "number" && !collected.finished
        ? outcomeOfNumbers(plans[index], collected, hints)
        : {};
    });
    const [earliest] = outcomes
      .flatMap(({ complaint }, index) =>
        complaint ? [{ ...complaint, column: pass.columns[index].builder.info.name }] : [],
      )
      .sort((a, b) => a.at.row - b.at.row);
    if (earliest)
      throw new InputError(messageAbout(feeder.name, placeOf(earliest.at), earliest.column, earliest.message));
    if (outcomes.some(({ plan }) => plan)) {
      plans = plans.map((plan, index) => outcomes[index].plan ?? plan);
      continue;
    }

    const local = await Promise.all(
      pass.columns.map((each, index) => finish(comm, each, plans[index], outcomes[index])),
    );
    // NaN tells the others that a wide column did not fit here.
    const missing = await comm.allreduce(
      Float64Array.from(local, (column) => column?.missing ?? Number.NaN),
      "sum",
    );
    if (missing.some(Number.isNaN)) {
      plans = plans.map((plan, index) => (Number.isNaN(missing[index]) ? asText(plan) : plan));
      continue;
    }
    const columns = requests.map(
      (_, index) => pass.columns[index].finished ?? { ...local[index]!, missing: missing[index] },
    );
    const problems = columns.flatMap((column, index) => firstProblem(column, requests[index]) ?? []);
    const { rows, firstRow, totalRows } = pass;
    await placesOf(comm, feeder, firstRow).check(problems.sort((a, b) => a.row - b.row)[0]);
    const summary = summaryOf(feeder, totalRows, requests, columns);
    return { columns, rows, firstRow, totalRows, summary, ...placesOf(caller, feeder, firstRow) };
  }
}

/** A line for a job's summary, and one more for each note. */
export function describeRead({ source, format, rows, columns, missing, notes = [] }: ReadSummary): string {
  const gaps = missing === 0 ? "no cells" : counted(missing, "cell");
  const size = `${counted(rows, "row")}, ${counted(columns, "column")}`;
  return [`Read ${source} as ${format}: ${size}, ${gaps} missing.`, ...notes].join("\n");
}
