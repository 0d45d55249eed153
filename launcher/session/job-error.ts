import { constants } from "node:os";
import { isInputError, reviveError } from "../../src/control/error-report.ts";
import { type ErrorCode, InputError, TuttiError } from "../../src/control/errors.ts";
import type { ErrorReport } from "../../src/control/protocol.ts";
import { describeFault, nameRank } from "../../src/control/rank-report.ts";

interface Details extends ErrorOptions {
  readonly status?: number;
  readonly rank?: number;
  readonly host?: string;
}

/** Why a job failed. If a rank threw, `cause` is its error, with its stack. */
export class JobError extends TuttiError {
  override name = "JobError";
  /** What a command exits with. */
  readonly status: number;
  /** Who is to blame, where somebody is. */
  readonly rank: number | undefined;
  readonly host: string | undefined;

  constructor(code: ErrorCode, message: string, details: Details = {}) {
    super(code, message, details);
    this.status = details.status ?? 1;
    this.rank = details.rank;
    this.host = details.host;
  }
}

/** The reason for an abort that a signal has caused. The ranks get the same signal. */
export class Interruption extends JobError {
  constructor(readonly signal: NodeJS.Signals) {
    super("ERR_TUTTI_INTERRUPTED", `interrupted by ${signal}`, { status: signalStatus(signal) });
  }
}

function signalStatus(signal: string): number {
  return 128 + constants.signals[signal as NodeJS.Signals];
}

const HINTS: Readonly<Record<string, string>> = {
  SIGKILL: ", which is also how the system ends a process when memory runs out",
  13: ", which Node gives when a top-level await can never settle",
};

/** Words the ways in which a rank can end a job. */
export class Blame {
  constructor(private readonly hosts: readonly string[]) {}

  #error(code: ErrorCode, rank: number, what: string, details?: Details): JobError {
    return new JobError(code, `${nameRank(rank, this.hosts)} ${what}`, { ...details, rank, host: this.hosts[rank] });
  }

  threw(rank: number, error: ErrorReport): TuttiError {
    if (isInputError(error)) return new InputError(error.message);
    return this.#error("ERR_TUTTI_RANK_FAILED", rank, `failed:\n${error.text}`, { cause: reviveError(error) });
  }

  /** The runtime has found something that the program may not catch. */
  fault(rank: number, error: ErrorReport): TuttiError {
    if (!error.code?.startsWith("ERR_TUTTI_")) return this.threw(rank, error);
    const message = describeFault(rank, this.hosts, error.message);
    if (isInputError(error)) return new InputError(message);
    return new JobError(error.code as ErrorCode, message, { rank, host: this.hosts[rank] });
  }

  aborted(rank: number, status: number): JobError {
    return this.#error("ERR_TUTTI_ABORTED", rank, `called abort(${status})`, { status });
  }

  exited(rank: number, status: number): JobError {
    return this.#error("ERR_TUTTI_RANK_FAILED", rank, `exited with status ${status}${HINTS[status] ?? ""}`, { status });
  }

  killed(rank: number, signal: string): JobError {
    const what = `was killed by ${signal}${HINTS[signal] ?? ""}`;
    return this.#error("ERR_TUTTI_RANK_FAILED", rank, what, { status: signalStatus(signal) });
  }

  leftEarly(rank: number, when: string): JobError {
    return this.#error("ERR_TUTTI_PEER_ENDED", rank, `exited with status 0 ${when}`);
  }
}
