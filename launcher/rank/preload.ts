import { enlist } from "./enlist.ts";

/** Runs ahead of a program, through `node --require`, so that Node itself starts the program as it always does. */
export function main(): void {
  process.argv[1] = enlist().assignment.task.program!.path;
  process.execArgv.length = 0;
}
