// Makes a command of a data job.
import { fstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../src/control/errors.ts";
import { inAllocation, refuseNestedLaunch } from "../../src/control/schedulers/detect.ts";
import { type Job, pathsOf, summaryJson } from "../jobs/job.ts";
import type { JobRequest } from "../jobs/on-rank.ts";
import { checkOptions, type Options } from "../options.ts";
import { type PlacementOptions, placementOptions } from "../session/options.ts";
import { type Command, defineCommand } from "./command.ts";
import { ProgressBar } from "./progress-bar.ts";

const DEFAULT_SOLO_BYTES = 4 * 2 ** 20;
/** About what text shrinks by. */
const COMPRESSION = 4;

const jsonOption = {
  json: { type: "flag", description: "print the summary as one JSON object" },
} as const satisfies Options;

/** The job says better than we could what is wrong with a path. */
function statusOf(path: string): Stats | undefined {
  try {
    return path === "-" ? fstatSync(0) : statSync(path);
  } catch {
    return undefined;
  }
}

function workIn(path: string): number {
  const status = statusOf(path);
  if (!status) return 0;
  if (status.isDirectory()) {
    const names = readdirSync(path, { recursive: true, encoding: "utf8" });
    return names.reduce((sum, name) => sum + (statusOf(join(path, name))?.size ?? 0), 0);
  }
  if (!status.isFile()) return Infinity;
  return status.size * (/\.(?:gz|parquet)$/i.test(path) ? COMPRESSION : 1);
}

/** Only this process can open it, or it can be read only once. */
function isPipe(path: string): boolean {
  const status = statusOf(path);
  if (!status || status.isDirectory()) return false;
  return path === "-" || /^\/dev\/(?:stdin$|fd\/)/.test(path) || !status.isFile();
}

function isSmall(job: Job, request: JobRequest): boolean {
  const { soloBytes = DEFAULT_SOLO_BYTES } = job;
  const work = pathsOf(job, request.options, "input").reduce((sum, path) => sum + workIn(path), 0);
  return work < (typeof soloBytes === "number" ? soloBytes : soloBytes(request.options));
}

async function runOnRanks(
  job: Job,
  request: JobRequest,
  placement: PlacementOptions,
  signal: AbortSignal,
  bar: ProgressBar,
): Promise<object> {
  const pipes = pathsOf(job, request.options, "input").filter(isPipe);
  if (pipes.length > 1) throw new InputError(`only one input can come from a pipe, not ${pipes.join(" and ")}`);
  const [pipe] = pipes;
  const named = pipe === undefined || pipe === "-" || pipe === "/dev/stdin" ? undefined : await open(pipe);
  const entries = Object.entries(request.options);
  const options = Object.fromEntries(
    entries.map(([key, value]) => [key, job.options[key].type === "input" && value === pipe ? "-" : value]),
  );
  const { launchJobs } = await import("../jobs/launch-jobs.ts");
  const ranks = await launchJobs(
    { ...placement, signal },
    { purpose: request.name, stdin: named?.fd ?? (pipe ? 0 : undefined), tls: job.tls },
  );
  try {
    const files = pathsOf(job, options, "input", "output", "dataset").map((path) =>
      path === "-" ? "/dev/stdin" : path,
    );
    const input = { ...request, options, pipe: named && pipe };
    const [summary] = await ranks.run("runJob", input, { files, onProgress: bar.update });
    return summary!;
  } finally {
    await ranks.close();
    await named?.close();
  }
}

export function dataCommand(name: string, job: Job): Command {
  // A job with a --dry-run of its own has more to show than the placement.
  const { dryRun: _, ...withoutDryRun } = placementOptions;
  const placing = job.options.dryRun ? withoutDryRun : placementOptions;
  return defineCommand({
    description: job.description,
    examples: job.examples,
    options: { ...job.options, ...jsonOption, ...placing },
    async run(values, signal): Promise<void> {
      const placement: PlacementOptions = checkOptions(placing, values);
      if (placement.dryRun) return (await import("./dry-run.ts")).printPlacement(placement, signal);
      refuseNestedLaunch(process.env);
      const request: JobRequest = { name, options: checkOptions(job.options, values) as JobRequest["options"] };
      const placed = Object.keys(placement).length > 0 || inAllocation(process.env);
      const bar = new ProgressBar();
      const running =
        placed || !isSmall(job, request)
          ? runOnRanks(job, request, placement, signal, bar)
          : (await import("./solo.ts")).runHere(request, bar.update);
      const summary = await running.finally(() => bar.close());
      process.stdout.write(
        `${values.json ? summaryJson(summary) : job.describe(summary, request.options).trimEnd()}\n`,
      );
    },
  });
}
