// A rank of the stress test. It checks every result, prints a line for each round, and leaves a child behind.
import { spawn } from "node:child_process";
import { init } from "tutti";

const [rounds, exits] = process.argv.slice(2).map(Number);
const comm = await init();
const { rank, size } = comm;
spawn("sleep", ["600"], { stdio: "ignore" }).unref();

function check(call: string, actual: ArrayLike<number>, length: number, expected: (index: number) => number) {
  let right = actual.length === length;
  for (let index = 0; right && index < length; index++) right = actual[index] === expected(index);
  if (!right) console.log(`rank ${rank} got a wrong ${call}`);
}

for (let round = 0; round < rounds; round++) {
  const length = [1, 300, 5000, 90_000][round % 4];
  const arrayOf = (owner: number) => {
    const array = round % 3 === 0 ? comm.alloc(Float64Array, length) : new Float64Array(length);
    for (let index = 0; index < length; index++) array[index] = owner + round + index;
    return array;
  };
  const own = arrayOf(rank);
  const root = round % size;
  const before = (rank + size - 1) % size;
  const sumOfRanks = (size * (size - 1)) / 2;
  check("allreduce", await comm.allreduce(own, "sum"), length, (index) => sumOfRanks + size * (round + index));
  check("broadcast", await comm.broadcast(own, { root }), length, (index) => root + round + index);
  check("sendrecv", await comm.sendrecv(own, (rank + 1) % size, before), length, (index) => before + round + index);
  const parts = await comm.alltoall(Array.from({ length: size }, (_, to) => arrayOf(rank * to)));
  for (const [from, part] of parts.entries()) check("alltoall", part, length, (index) => from * rank + round + index);
  const objects = await comm.allgather({ rank, round });
  check(
    "allgather",
    objects.map((each) => each.rank + each.round),
    size,
    (from) => from + round,
  );
  if (rank === 0) console.log(`round ${round}`);
}
if (exits) process.exit(0);
