import type { Communicator } from "../comm/index.ts";
import { type ErrorCode, InputError, TuttiError } from "../control/errors.ts";

export interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
}

/** An error that every rank should throw, as a message. Any other is a fault of this rank, and is thrown again. */
export function failureOf(error: unknown): Failure {
  if (!(error instanceof TuttiError) || !["ERR_TUTTI_INPUT", "ERR_TUTTI_LIMIT"].includes(error.code)) throw error;
  return { code: error.code, message: error.message };
}

export function throwFirst(failures: readonly (Failure | undefined)[]): void {
  const first = failures.find((failure) => failure !== undefined);
  if (first)
    throw first.code === "ERR_TUTTI_INPUT" ? new InputError(first.message) : new TuttiError(first.code, first.message);
}

/** Collective. Runs `work` on every rank, and if it refuses its input on any, all throw the lowest rank's error. */
export async function together<Result>(comm: Communicator, work: () => Promise<Result> | Result): Promise<Result> {
  let result: Result | undefined;
  let failure: Failure | undefined;
  try {
    result = await work();
  } catch (error) {
    failure = failureOf(error);
  }
  throwFirst(await comm.allgather(failure));
  return result as Result;
}

/** Collective. Runs `work` on rank 0 alone, and gives every rank its result or its refusal. */
export async function onFirstRank<Result>(comm: Communicator, work: () => Promise<Result> | Result): Promise<Result> {
  return comm.broadcast(await together(comm, () => (comm.rank === 0 ? work() : undefined))) as Promise<Result>;
}

const TURN_MS = 50;

/** A loop over settled promises starves timers and sockets. The result lets them run, when it is time. */
export function pacer(): () => Promise<void> | undefined {
  let due = performance.now() + TURN_MS;
  return () => {
    if (performance.now() < due) return undefined;
    due = performance.now() + TURN_MS;
    return new Promise((resolve) => setImmediate(resolve));
  };
}
