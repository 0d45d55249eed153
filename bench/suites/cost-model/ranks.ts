// The ranks' side of the cost model: `parameters`, or the cells to time, as JSON. Rank 0 prints the figures as JSON.
import { setTimeout as sleep } from "node:timers/promises";
import { type Communicator, init } from "tutti";
import { Buffers, LOOPS, type Operation, timeRounds } from "../../../launcher/bench/loops.ts";
import { median } from "../../../launcher/statistics.ts";
import type { Cell } from "../collectives/contender.ts";
import type { Parameters, Wire } from "./model.ts";

const LARGE = 2 ** 20;
/** In a batch of alltoalls. */
const SMALL_MESSAGES = 8192;
const [WARM_UP_TURNS, TURNS] = [2, 3];
const world = await init();

/** The first batches, before V8 has compiled the path, are outvoted. */
async function steady(comm: Communicator, operation: Operation, bytes: number, rounds: number): Promise<number> {
  const buffers = new Buffers(comm, bytes, "ordinary").fill(comm);
  const times: number[] = [];
  while (times.length < (bytes < LARGE ? 11 : 5)) times.push(await timeRounds(comm, operation, buffers, rounds));
  return median(times);
}

async function wireOf(comm: Communicator, smallRounds: number, largeRounds: number): Promise<Wire> {
  const latency = await steady(comm, "pingpong", 8, smallRounds);
  return { latency, perByte: ((await steady(comm, "pingpong", LARGE, largeRounds)) - latency) / LARGE };
}

/** On two hosts with two ranks each, of which only two are awake at a time. */
async function measureParameters(): Promise<Parameters | undefined> {
  const far = await wireOf(world, 1000, 2);
  const host = await world.splitByHost();
  const near = world.rank < host.size ? await wireOf(host, 20_000, 100) : undefined;
  const reducing = near && (await steady(host, "reduce", LARGE, 100));
  await world.barrier();
  return near && { far, near, work: reducing! / LARGE - near.perByte };
}

/** Namespaces share the machine's clock. */
const now = (): number => Number(process.hrtime.bigint()) / 1000;

/** One call, from a moment that all ranks agree on until the last has finished. In a loop, calls would overlap. */
async function timeOnce(operation: Operation, buffers: Buffers): Promise<number> {
  const start = await world.allreduce(now() + 12_000, "max");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, (start - now()) / 1000);
  await LOOPS[operation](world, buffers, 1);
  const end = now();
  // What comes next must not take a core from the ranks that are still at work.
  await sleep(10);
  return (await world.allreduce(end, "max")) - start;
}

/** Small calls run in a loop: waking all ranks for a single one would take the cores longer than the call does. */
async function timeCells(cells: Cell[]): Promise<number[]> {
  const buffers = cells.map(({ bytes }) => new Buffers(world, bytes, "ordinary").fill(world));
  const rounds = Math.ceil(SMALL_MESSAGES / world.size ** 2);
  const time = ({ operation, bytes }: Cell, index: number): Promise<number> =>
    bytes > 8 ? timeOnce(operation, buffers[index]) : timeRounds(world, operation, buffers[index], rounds);
  const times: number[][] = cells.map(() => []);
  for (let turn = 0; turn < WARM_UP_TURNS + TURNS; turn++) {
    for (const [index, cell] of cells.entries()) times[index].push(await time(cell, index));
  }
  return times.map((own) => median(own.slice(WARM_UP_TURNS)));
}

const order = process.argv[2];
const figures = order === "parameters" ? await measureParameters() : await timeCells(JSON.parse(order));
if (world.rank === 0) console.log(JSON.stringify(figures));
