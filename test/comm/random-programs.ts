// Seeded programs that mix calls, communicators, sizes and delays, with many calls in flight.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { check, withTinyLimits } from "./collective-cases.ts";
import { arrayOf, MOVERS, REDUCERS, seeded } from "./oracle.ts";

/** The same list on every rank. It is plain data, so that other MPIs can run it too. */
export function randomSteps(seed, count, lengths) {
  const random = seeded(seed);
  return Array.from({ length: count }, () => ({
    name: random.pick([...MOVERS, ...REDUCERS, "barrier", "shift", "shift"]),
    communicator: random.below(3),
    type: random.pick(["Int32Array", "Float64Array", "Uint8Array"]),
    op: random.pick(["sum", "min", "max"]),
    length: random.pick(lengths),
    target: random.pick(["fresh", "fresh", "longer", "inPlace", "alloc"]),
    root: random.below(1000),
    tag: random.below(3),
    seed: random.below(1e6),
  }));
}

export const inputOf = (step) => (rank, part) =>
  arrayOf(globalThis[step.type], step.length, step.seed + rank * 50 + part);

export async function communicatorsOf(world) {
  return [world.dup(), await world.split(world.rank % 2, -world.rank), await world.cartesian([0, 0])];
}

/** The destination and the source. */
export const shiftPeers = ({ rank, size }, { root }) => [(rank + root) % size, (rank + size - (root % size)) % size];

async function shift(comm, step) {
  const [dest, source] = shiftPeers(comm, step);
  const received = await comm.sendrecv(inputOf(step)(comm.rank, 0), dest, source, { tag: step.tag });
  assert.deepEqual(received, inputOf(step)(source, 0), JSON.stringify(step));
}

async function runSteps(world, seed, lengths) {
  const communicators = await communicatorsOf(world);
  // Each rank pauses and waits at moments of its own.
  const whim = seeded(seed * 100 + world.rank + 1);
  const inFlight = [];
  for (const step of randomSteps(seed, 60, lengths)) {
    const comm = communicators[step.communicator];
    const { name, op, root } = step;
    const target = name === "barrier" ? "fresh" : step.target;
    inFlight.push(
      name === "shift"
        ? shift(comm, step)
        : check(comm, name, { op, target, root: root % comm.size, input: inputOf(step) }),
    );
    const choice = whim.below(16);
    if (choice === 0) await sleep(whim.below(4));
    else if (choice < 4) await whim.pick(inFlight);
  }
  await Promise.all(inFlight);
}

export async function randomPrograms(world, { seeds }) {
  for (const seed of seeds) {
    if (seed % 2) await withTinyLimits(world, () => runSteps(world, seed, [0, 1, 7, 60]));
    else await runSteps(world, seed, [0, 1, 7, 7, 300, 300, 2100, 17_001]);
  }
}
