import { CommanderError } from "commander";
import { awaitPlatform } from "../../src/control/drain-guard.ts";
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

function onOutputError(error: NodeJS.ErrnoException): void {
  const unwritable = new TuttiError("ERR_TUTTI_OUTPUT", `cannot write the output: ${error.message}`);
  process.exitCode ||= explain(error.code === "EPIPE" ? new Interruption("SIGPIPE") : unwritable);
}

/** Node would exit with status 0 and no word. */
function onStandstill(): void {
  process.exitCode ||= explain(
    new TuttiError("ERR_TUTTI_DEADLOCK", "the command waits for something that cannot come"),
  );
}

export async function main(): Promise<void> {
  process.stdout.on("error", onOutputError);
  process.stderr.on("error", () => {});
  process.once("beforeExit", onStandstill).on("exit", awaitPlatform);
  try {
    const { command, options } = await parseCommandLine(process.argv.slice(2));
    catchSignals(true);
    const status = await command.run(options, interruption);
    process.exitCode ||= status ?? 0;
  } catch (error) {
    process.exitCode ||= explain(error);
  }
  process.off("beforeExit", onStandstill);
  awaitPlatform();
}
