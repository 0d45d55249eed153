// The loops that time each call, through the public API. `bench/peers` holds the same loops for MPI.
import type { Communicator } from "../../src/comm/index.ts";

export const OPERATIONS = [
  "pingpong",
  "broadcast",
  "allreduce",
  "alltoall",
  "barrier",
  "reduce",
  "scatter",
  "gather",
  "allgather",
  "reduceScatter",
  "scan",
  "exscan",
  "object",
] as const;
export type Operation = (typeof OPERATIONS)[number];

/** Where results go: into ordinary arrays, into arrays from `comm.alloc`, or into a fresh array each time. */
export const ARRAYS = ["ordinary", "alloc", "fresh"] as const;
export type Arrays = (typeof ARRAYS)[number];

/** One part for each rank. Calls that take one array use the first. */
export class Buffers {
  readonly outgoing: Float64Array[];
  readonly incoming: Float64Array[];
  readonly into: Float64Array | undefined;
  readonly intoParts: Float64Array[] | undefined;

  constructor(comm: Communicator, bytes: number, arrays: Arrays) {
    const length = Math.ceil(bytes / 8);
    const make = (): Float64Array => (arrays === "alloc" ? comm.alloc(Float64Array, length) : new Float64Array(length));
    this.outgoing = Array.from({ length: comm.size }, make);
    this.incoming = Array.from({ length: comm.size }, make);
    this.intoParts = arrays === "fresh" ? undefined : this.incoming;
    this.into = this.intoParts?.[0];
  }

  /** Also touches every page, so that no loop pays for that. */
  fill(comm: Communicator): this {
    for (const part of [...this.outgoing, ...this.incoming]) part.fill(comm.rank + 1);
    return this;
  }
}

type Loop = (comm: Communicator, buffers: Buffers, rounds: number) => Promise<void>;

/** The first and the last rank, which are on different hosts if any are. A round is one way. */
async function bounce(
  comm: Communicator,
  value: unknown,
  into: Float64Array | undefined,
  rounds: number,
): Promise<void> {
  const last = comm.size - 1;
  if (comm.rank !== 0 && comm.rank !== last) return;
  const peer = last - comm.rank;
  for (let round = 0; round < rounds; round++) {
    if (round % 2 === (comm.rank === 0 ? 0 : 1)) await comm.send(value, peer);
    else await comm.recv(peer, { into });
  }
}

// The root moves on each round, so that it cannot run ahead of the others.
export const LOOPS: Record<Operation, Loop> = {
  pingpong: (comm, { outgoing, into }, rounds) => bounce(comm, outgoing[0], into, rounds),
  object: (comm, _, rounds) =>
    bounce(comm, { id: 7, name: "task", done: false, values: [1.5, 2.5, 3.5] }, undefined, rounds),
  async broadcast(comm, { incoming: [value], into }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.broadcast(value, { root: round % comm.size, into });
  },
  async allreduce(comm, { outgoing: [value], into }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.allreduce(value, "sum", { into });
  },
  async alltoall(comm, { outgoing, intoParts }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.alltoall(outgoing, { into: intoParts });
  },
  async barrier(comm, _, rounds) {
    for (let round = 0; round < rounds; round++) await comm.barrier();
  },
  async reduce(comm, { outgoing: [value], into }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.reduce(value, "sum", { root: round % comm.size, into });
  },
  async scatter(comm, { outgoing, into }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.scatter(outgoing, { root: round % comm.size, into });
  },
  async gather(comm, { outgoing: [value], intoParts }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.gather(value, { root: round % comm.size, into: intoParts });
  },
  async allgather(comm, { outgoing: [value], intoParts }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.allgather(value, { into: intoParts });
  },
  async reduceScatter(comm, { outgoing, into }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.reduceScatter(outgoing, "sum", { into });
  },
  async scan(comm, { outgoing: [value], into }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.scan(value, "sum", { into });
  },
  async exscan(comm, { outgoing: [value], into }, rounds) {
    for (let round = 0; round < rounds; round++) await comm.exscan(value, "sum", { into });
  },
};

/** Microseconds a round, by the slowest rank's clock. */
export async function timeRounds(
  comm: Communicator,
  operation: Operation,
  buffers: Buffers,
  rounds: number,
): Promise<number> {
  await comm.barrier();
  const start = performance.now();
  await LOOPS[operation](comm, buffers, rounds);
  return comm.allreduce(((performance.now() - start) * 1000) / rounds, "max");
}

/** How many rounds fill a batch, given what one takes. Ping-pong needs an even number. */
export function roundsFor(batchMilliseconds: number, microseconds: number): number {
  return 2 * Math.ceil((batchMilliseconds * 500) / microseconds);
}
