// What resident ranks export when they have no module of a user's.
import type { Communicator } from "../../src/comm/communicator.ts";
import { openDataset } from "../../src/ptree/dataset/lazy.ts";
import type { CollectivesRequest, CollectiveTiming } from "../bench/collectives.ts";
import type { OptionValue } from "../options.ts";
import type { RankContext } from "../rank/context.ts";
import { jobs } from "./index.ts";
import { inputOptions, type Job, pathsOf, type TableSettings } from "./job.ts";

export interface JobRequest {
  /** As in the list of jobs. */
  readonly name: string;
  /** Checked, and with their defaults. */
  readonly options: Readonly<Record<string, OptionValue>>;
  /** The path of a pipe that rank 0 has as its standard input. */
  readonly pipe?: string;
}

export async function runJob(
  comm: Communicator,
  request: JobRequest,
  context: RankContext,
): Promise<object | undefined> {
  const job: Job = await jobs[request.name]();
  const { options, pipe } = request;
  const inputs = pathsOf(job, options, "input");
  const table = {
    ...Object.fromEntries(Object.keys(inputOptions).map((key) => [key, options[key]])),
    ...(pipe !== undefined && inputs.length === 1 ? { name: pipe } : {}),
    raw: options.raw,
    files: context.files,
    inputs,
    openDataset,
    onProgress: (fraction: number) => context.progress("reading", fraction),
  } as TableSettings;
  for (const path of pathsOf(job, options, "output")) {
    await (await import("../../src/table/index.ts")).checkOutput(path, table);
  }
  const summary = await job.run(comm, options, { ...context, table });
  return comm.rank === 0 ? summary : undefined;
}

export async function benchCollectives(
  comm: Communicator,
  request: CollectivesRequest,
  context: RankContext,
): Promise<CollectiveTiming[]> {
  const { timeCollectives } = await import("../bench/collectives.ts");
  return timeCollectives(comm, request, (fraction) => context.progress("timing", fraction));
}
