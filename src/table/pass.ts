import type { Communicator } from "../comm/index.ts";
import { InputError } from "../control/errors.ts";
import { type Failure, failureOf, pacer, throwFirst } from "./agree.ts";
import type { Builder, Site } from "./builders/builder.ts";
import { CategoryBuilder } from "./builders/categories.ts";
import { NumberBuilder } from "./builders/numbers.ts";
import { type Neighbours, TextBuilder } from "./builders/text.ts";
import type { Column, Vector } from "./columns.ts";
import type { ColumnRequest, Feeder } from "./feeder.ts";
import { ReadSpace, type Spans } from "./spans.ts";
import type { OpenOptions } from "./types.ts";
import { Gaps } from "./values/gaps.ts";
import type { Spelling } from "./values/reading.ts";
import { mergeSurveys, type Survey } from "./values/survey.ts";
import { isColumn, lengthOf } from "./vectors.ts";

/** How one requested column is to be collected. */
export interface Plan {
  readonly request: ColumnRequest;
  readonly kind: Column["kind"];
  readonly spelling: Spelling;
  /** Of a wide column. */
  readonly decimals?: number;
}

export interface Collected {
  readonly builder: Builder;
  /** The feeder's own column, where that needs no conversion. */
  readonly finished: Column | undefined;
  /** These two are about the whole table. */
  readonly survey: Survey;
  readonly neighbours: Neighbours[];
}

export interface Pass {
  readonly columns: readonly Collected[];
  readonly rows: number;
  readonly firstRow: number;
  readonly totalRows: number;
}

const BUILDERS = { number: NumberBuilder, category: CategoryBuilder, text: TextBuilder, wide: TextBuilder };

function isSpans(vector: Vector | Spans): vector is Spans {
  return "kind" in vector && vector.kind === "spans";
}

function rowsIn(batch: readonly (Vector | Spans)[], width: number, feeder: Feeder): number {
  const lengths = batch.map((vector) => (isSpans(vector) ? vector.rows : lengthOf(vector)));
  if (batch.length !== width || lengths.some((length) => length !== lengths[0])) {
    throw new InputError(`${feeder.name}: a batch needs ${width} vectors of one length, and has lengths [${lengths}]`);
  }
  return lengths[0];
}

function suits(vector: Vector, { request, kind }: Plan): vector is Column {
  if (!isColumn(vector)) return false;
  return vector.kind === kind || (request.as === "auto" && request.exact === true && vector.kind === "wide");
}

function withLines({ first, decimals }: Survey, feeder: Feeder): Survey {
  const sightings = Object.entries(first).map(([trait, at]) => [trait, { ...at, line: feeder.lineOf?.(at.row) }]);
  return { first: Object.fromEntries(sightings), decimals };
}

/** Collective. Runs the feeder once, and tells every rank what the others found. */
export async function runPass(
  comm: Communicator,
  feeder: Feeder,
  plans: readonly Plan[],
  options: OpenOptions,
): Promise<Pass> {
  const markers = options.missing ?? feeder.missing;
  const gaps = feeder.untyped ? Gaps.inText(markers) : new Gaps(markers ?? []);
  const site: Site = { space: new ReadSpace(), gaps, hints: feeder.untyped, progress: 0 };
  const finished: (Column | undefined)[] = [];
  let builders: Builder[] = [];
  let rows = 0;
  let reported = 0;
  const restart = (): void => {
    rows = 0;
    builders = plans.map(
      ({ kind, request, spelling }) => new BUILDERS[kind](site, feeder.columns[request.column], request, spelling),
    );
  };
  const progress = (fraction: number): void => {
    site.progress = fraction;
    if (fraction < reported + 0.01) return;
    reported = fraction;
    options.onProgress?.(fraction);
  };

  restart();
  const requests = plans.map(({ request }) => request);
  const pace = pacer();
  let failure: Failure | undefined;
  try {
    for await (const batch of feeder.read({ comm, requests, space: site.space, progress, restart })) {
      rows += rowsIn(batch, plans.length, feeder);
      for (let index = 0; index < batch.length; index++) {
        const vector = batch[index];
        if (isSpans(vector)) builders[index].addSpans(vector);
        else if (feeder.finished && suits(vector, plans[index])) finished[index] = vector;
        else builders[index].addVector(vector);
      }
      await pace();
    }
  } catch (error) {
    failure = failureOf(error);
  }
  options.onProgress?.(1);

  const reports = await comm.allgather({
    failure,
    rows,
    surveys: builders.map((builder) =>
      !failure && builder instanceof NumberBuilder ? withLines(builder.survey, feeder) : undefined,
    ),
    neighbours: builders.map((builder) =>
      builder.gaps.byDefault && builder instanceof TextBuilder ? builder.neighbours() : "nothing",
    ),
  });
  throwFirst(reports.map((report) => report.failure));
  const firstRows = [0];
  for (const report of reports) firstRows.push(firstRows.at(-1)! + report.rows);
  const columns = builders.map((builder, index) => ({
    builder,
    finished: finished[index],
    survey: mergeSurveys(
      reports.map(({ surveys }) => surveys[index]),
      firstRows,
    ),
    neighbours: reports.map(({ neighbours }) => neighbours[index]),
  }));
  return { columns, rows, firstRow: firstRows[comm.rank], totalRows: firstRows[comm.size] };
}
