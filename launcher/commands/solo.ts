import { soloWorld } from "../../src/comm/world.ts";
import { type Files, localFiles, type OutputFile } from "../../src/table/files.ts";
import { type JobRequest, runJob } from "../jobs/on-rank.ts";
import { throttleProgress } from "../rank/context.ts";
import type { Interruption } from "../session/job-error.ts";
import type { Progress } from "../session/residents.ts";
import { catchSignals, interruption } from "./signals.ts";

/** Runs a job in the command's own process, as a world of one. */
export async function runHere(request: JobRequest, onProgress: (progress: Progress) => void): Promise<object> {
  // Ctrl-C kills a long computation at once. Only a draft is worth the wait: exit handlers remove it.
  catchSignals(false);
  const files: Files = {
    ...localFiles,
    create(path: string): Promise<OutputFile> {
      catchSignals(true);
      return localFiles.create(path);
    },
  };
  interruption.addEventListener("abort", () => process.exit((interruption.reason as Interruption).status));
  const progress = throttleProgress((stage, fraction) => onProgress({ stage, fraction }));
  return (await runJob(soloWorld().comm, request, { files, progress }))!;
}
