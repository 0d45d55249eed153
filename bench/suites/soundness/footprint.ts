// Prints rank 0's resident memory in MiB at five points of a long run, or its share of a core while it waits.
import { setTimeout as sleep } from "node:timers/promises";
import { init } from "tutti";

const comm = await init();
const [work, count] = process.argv.slice(2);
const array = new Float64Array(1);

const ROUNDS: Record<string, (round: number) => Promise<unknown>> = {
  messages: (round) => (round % 2 === comm.rank ? comm.send(array, 1 - comm.rank) : comm.recv(1 - comm.rank)),
  async communicators(round) {
    const part = await comm.split(round % 2, -comm.rank);
    await part.allreduce(1, "sum");
    part.free();
  },
};

const figures: number[] = [];
if (work === "waiting") {
  await comm.barrier();
  const before = process.cpuUsage();
  if (comm.rank === 1) await sleep(Number(count));
  await comm.barrier();
  const { user, system } = process.cpuUsage(before);
  figures.push((user + system) / 10 / Number(count));
} else {
  for (let fifth = 0; fifth < 5; fifth++) {
    for (let round = 0; round < Number(count) / 5; round++) await ROUNDS[work](round);
    figures.push(process.memoryUsage.rss() / 2 ** 20);
  }
}
if (comm.rank === 0) console.log(figures.map((figure) => figure.toFixed(1)).join(" "));
