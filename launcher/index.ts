export { InputError, TuttiError } from "../src/control/errors.ts";
export { type LaunchOptions, launch, type Ranks } from "./launch.ts";
export type { RankContext, RankFunction } from "./rank/context.ts";
export { JobError } from "./session/job-error.ts";
export type { Progress, RunOptions } from "./session/residents.ts";
