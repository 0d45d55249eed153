import type { Communicator } from "../../src/comm/communicator.ts";
import type { Files } from "../../src/table/files.ts";

export interface RankContext {
  /** The files of the machine that launched the job, wherever this rank runs. */
  readonly files: Files;
  /** Says how far this rank is with a stage, from 0 to 1. Cheap enough to call for every block of work. */
  progress(stage: string, fraction: number): void;
}

/** What resident ranks run. The input and the result are anything that `structuredClone` takes. */
export type RankFunction<Input = never, Result = unknown> = (
  comm: Communicator,
  input: Input,
  context: RankContext,
) => Result | Promise<Result>;

const PROGRESS_INTERVAL_MS = 100;

/** Passes on a new stage at once, and otherwise at most ten calls a second. */
export function throttleProgress(report: RankContext["progress"]): RankContext["progress"] {
  let lastStage: string | undefined;
  let lastTime = 0;
  return (stage, fraction) => {
    const now = Date.now();
    if (stage === lastStage && now - lastTime < PROGRESS_INTERVAL_MS) return;
    lastStage = stage;
    lastTime = now;
    report(stage, fraction);
  };
}
