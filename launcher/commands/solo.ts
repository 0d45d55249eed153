import { soloWorld } from "../../src/comm/world.ts";
import { localFiles } from "../../src/table/files.ts";
import { type JobRequest, runJob } from "../jobs/on-rank.ts";
import { throttleProgress } from "../rank/context.ts";
import type { Progress } from "../session/residents.ts";
import { catchSignals } from "./signals.ts";

/** Runs a job in the command's own process, as a world of one. */
export async function runHere(request: JobRequest, onProgress: (progress: Progress) => void): Promise<object> {
  // Ctrl-C kills a long computation at once.
  catchSignals(false);
  const progress = throttleProgress((stage, fraction) => onProgress({ stage, fraction }));
  return (await runJob(soloWorld().comm, request, { files: localFiles, progress }))!;
}
