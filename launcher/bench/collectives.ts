import type { Communicator } from "../../src/comm/index.ts";
import { median, spread } from "../statistics.ts";
import { type Arrays, Buffers, type Operation, roundsFor, timeRounds } from "./loops.ts";

const BATCH_MILLISECONDS = 20;
/** A new path runs slowly until the engine has compiled it, which takes about this long. */
const WARM_UP_MILLISECONDS = 300;

export interface CollectivesRequest {
  readonly operations: readonly Operation[];
  readonly sizes: readonly number[];
  readonly arrays: Arrays;
  readonly repeats: number;
}

export interface CollectiveTiming {
  readonly operation: Operation;
  /** Of one rank's value, or of each part where a call takes parts. 0 if the call has no size. */
  readonly bytes: number;
  readonly microseconds: number;
  /** `bytes` over the time. */
  readonly megabytesPerSecond: number;
  readonly spread: number;
}

async function timeCell(
  comm: Communicator,
  operation: Operation,
  buffers: Buffers,
  repeats: number,
): Promise<number[]> {
  // Every rank gets the same timings, so all make the same number of calls.
  let rounds = 2;
  for (let warmed = 0; warmed < WARM_UP_MILLISECONDS; ) {
    const microseconds = await timeRounds(comm, operation, buffers, rounds);
    warmed += (microseconds * rounds) / 1000;
    rounds = roundsFor(BATCH_MILLISECONDS, microseconds);
  }
  const times: number[] = [];
  while (times.length < repeats) times.push(await timeRounds(comm, operation, buffers, rounds));
  return times;
}

/** Runs on every rank. */
export async function timeCollectives(
  comm: Communicator,
  { operations, sizes, arrays, repeats }: CollectivesRequest,
  onProgress: (fraction: number) => void,
): Promise<CollectiveTiming[]> {
  const timings: CollectiveTiming[] = [];
  for (const [index, size] of sizes.entries()) {
    const buffers = new Buffers(comm, size, arrays).fill(comm);
    for (const [place, operation] of operations.entries()) {
      onProgress((index + place / operations.length) / sizes.length);
      const hasSize = operation !== "barrier" && operation !== "object";
      if (!hasSize && index > 0) continue;
      const times = await timeCell(comm, operation, buffers, repeats);
      const [bytes, microseconds] = [hasSize ? size : 0, median(times)];
      timings.push({ operation, bytes, microseconds, megabytesPerSecond: bytes / microseconds, spread: spread(times) });
    }
  }
  return timings.sort((a, b) => operations.indexOf(a.operation) - operations.indexOf(b.operation));
}
