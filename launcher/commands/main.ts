#!/usr/bin/env node
import { CommanderError } from "commander";
import { isInputError } from "../../src/control/error-report.ts";
import { TuttiError } from "../../src/control/errors.ts";
import { Interruption, JobError } from "../session/job-error.ts";
import { parseCommandLine } from "./parser.ts";
import { catchSignals, interruption } from "./signals.ts";

/** Says what went wrong, and gives the exit status. */
function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  // A reader that has stopped reading must not keep an interrupted command waiting.
  if (interruption.aborted) process.exit((interruption.reason as Interruption).status);
  if (error instanceof Interruption) return error.status;
  console.error("tutti:", error instanceof TuttiError ? error.message : error);
  if (isInputError(error)) return 2;
  return error instanceof JobError ? error.status : 1;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  process.exitCode ||= explain(
    error.code === "EPIPE"
      ? new Interruption("SIGPIPE")
      : new TuttiError("ERR_TUTTI_OUTPUT", `cannot write the output: ${error.message}`),
  );
});
process.stderr.on("error", () => {});

try {
  const { command, options } = await parseCommandLine(process.argv.slice(2));
  catchSignals(true);
  process.exitCode ||= (await command.run(options, interruption)) ?? 0;
} catch (error) {
  process.exitCode ||= explain(error);
}
