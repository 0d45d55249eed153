// Times each pair of hosts through the transport that jobs use, with one rank on each host.
import type { Communicator } from "../../src/comm/index.ts";
import { median } from "../statistics.ts";

/** From the rank that reports it to `peer`. */
export interface Timing {
  readonly peer: number;
  readonly latencyMicroseconds: number;
  readonly bytesPerSecond: number;
}

const PINGS = 200;
const PING_MS = 100;
const TRANSFER_MS = 100;
const FIRST_BYTES = 2 ** 18;
const MOST_BYTES = 2 ** 25;

export async function measure(comm: Communicator): Promise<Timing[]> {
  const timings: Timing[] = [];
  // In each round every host has one partner at most, so no link carries two measurements.
  for (let round = 0; round < comm.size; round++) {
    const peer = (round - comm.rank + comm.size) % comm.size;
    if (peer < comm.rank) await echo(comm, peer);
    if (peer !== comm.rank) timings.push(await time(comm, peer));
    if (peer > comm.rank) await echo(comm, peer);
    await comm.barrier();
  }
  return timings;
}

async function time(comm: Communicator, peer: number): Promise<Timing> {
  const roundTrip = async (value: Uint8Array): Promise<number> => {
    const start = performance.now();
    await comm.sendrecv(value, peer, peer);
    return performance.now() - start;
  };
  const pings: number[] = [];
  const deadline = performance.now() + PING_MS;
  do pings.push(await roundTrip(new Uint8Array(8)));
  while (pings.length < PINGS && performance.now() < deadline);
  const ping = median(pings);

  let bytesPerSecond = 0;
  for (let bytes = FIRST_BYTES, ms = 0; ms < TRANSFER_MS + ping && bytes <= MOST_BYTES; bytes *= 2) {
    ms = await roundTrip(new Uint8Array(bytes));
    bytesPerSecond = (bytes / ms) * 1000;
  }
  await comm.send(null, peer);
  return { peer, latencyMicroseconds: (ping / 2) * 1000, bytesPerSecond };
}

async function echo(comm: Communicator, peer: number): Promise<void> {
  while ((await comm.recv(peer)) !== null) await comm.send(0, peer);
}
