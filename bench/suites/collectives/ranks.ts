// Tutti's side of the collectives benchmark. It takes orders as the peers do: see `contender.ts`.
import { openSync, readSync } from "node:fs";
import { init } from "tutti";
import { type Arrays, Buffers, type Operation, timeRounds } from "../../../launcher/bench/loops.ts";

const [folder, arrays] = process.argv.slice(2);
const comm = await init();
const orders = openSync(`${folder}/${comm.rank}`, "r");
const line = Buffer.alloc(100);
const buffersBySize = new Map<string, Buffers>();

for (let length = readSync(orders, line); length > 0; length = readSync(orders, line)) {
  const [operation, bytes, rounds] = line.toString("latin1", 0, length).split(" ");
  const buffers = buffersBySize.get(bytes) ?? new Buffers(comm, Number(bytes), arrays as Arrays);
  buffersBySize.set(bytes, buffers.fill(comm));
  await timeRounds(comm, operation as Operation, buffers, 2 + 2 * Math.floor(Number(rounds) / 16));
  const microseconds = await timeRounds(comm, operation as Operation, buffers, Number(rounds));
  const check = await comm.allreduce(buffers.incoming[0].at(-1)!, "sum");
  if (comm.rank === 0) await new Promise((done) => process.stdout.write(`${microseconds} ${check}\n`, done));
}
