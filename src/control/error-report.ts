import { inspect } from "node:util";
import { InputError } from "./errors.ts";
import type { ErrorReport } from "./protocol.ts";

/** Goes by the code, because a program may hold another copy of the class. */
export function isInputError(error: unknown): error is InputError {
  return (error as { code?: unknown } | null | undefined)?.code === "ERR_TUTTI_INPUT";
}

export function reportError(thrown: unknown): ErrorReport {
  const text = typeof thrown === "string" ? thrown : inspect(thrown);
  if (!(thrown instanceof Error)) return { name: "Error", message: text, text };
  const { code } = thrown as NodeJS.ErrnoException;
  return { name: thrown.name, message: thrown.message, code: typeof code === "string" ? code : undefined, text };
}

export function reviveError(report: ErrorReport): Error {
  const { name, message, code, text } = report;
  if (isInputError(report)) return new InputError(message);
  return Object.assign(new Error(message), { name, stack: text }, code === undefined ? {} : { code });
}

/** A program that handles uncaught errors itself goes on, as it would under plain Node. */
export function onFatalError(handler: (error: unknown) => void): void {
  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException") > 0 || process.hasUncaughtExceptionCaptureCallback()) return;
    handler(error);
  });
}
