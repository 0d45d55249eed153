// What resident ranks export when they have no module of a user's.
import type { Communicator } from "../../src/comm/communicator.ts";
import { openDataset } from "../../src/ptree/dataset/lazy.ts";
import type { CollectivesRequest, CollectiveTiming } from "../bench/collectives.ts";
import type { OptionValue } from "../options.ts";
import type { RankContext } from "../rank/context.ts";
import { jobs } from "./index.ts";
import { inputOptions, type Job, type JobContext, pathsOf, type TableSettings } from "./job.ts";
import type { ServedJob, ServedRequest } from "./served.ts";

export interface JobRequest {
  /** As in the list of jobs. */
  readonly name: string;
  /** Checked, and with their defaults. */
  readonly options: Readonly<Record<string, OptionValue>>;
  /** The path of a pipe that rank 0 has as its standard input. */
  readonly pipe?: string;
  /** The datasets to keep in memory afterwards: by path, something that changes whenever the dataset does. */
  readonly resident?: Readonly<Record<string, string>>;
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
  const withStore: JobContext["withStore"] = async (path, work) => {
    const { files } = context;
    const version = request.resident?.[path];
    if (version === undefined) {
      return (await import("../../src/ptree/store.ts")).withStore(comm, path, { files, resident: false }, work);
    }
    return work(await (await import("./resident-stores.ts")).residentStore(comm, path, version, files));
  };
  const summary = await job.run(comm, options, { ...context, table, withStore });
  return comm.rank === 0 ? summary : undefined;
}

export async function serveJob(comm: Communicator, request: ServedRequest, context: RankContext): Promise<ServedJob> {
  return (await import("./served.ts")).serveJob(comm, request, context);
}

export async function releaseDataset(_: Communicator, path: string): Promise<void> {
  await (await import("./resident-stores.ts")).releaseStore(path);
}

export function vitals(): { pid: number; memoryBytes: number } {
  return { pid: process.pid, memoryBytes: process.memoryUsage.rss() };
}

export async function benchCollectives(
  comm: Communicator,
  request: CollectivesRequest,
  context: RankContext,
): Promise<CollectiveTiming[]> {
  const { timeCollectives } = await import("../bench/collectives.ts");
  return timeCollectives(comm, request, (fraction) => context.progress("timing", fraction));
}
