// Prints random steps for a number of ranks, with every rank's inputs, for `digest-program.ts` and its mpi4py twin.
import { inputOf, randomSteps } from "./random-programs.ts";

const [ranks, count] = process.argv.slice(2).map(Number);
const everyRank = [...Array(ranks).keys()];
const encoded = (array) => Buffer.from(array.buffer).toString("base64");
const steps = randomSteps(ranks, count, [0, 1, 7, 7, 300, 300, 9001]).map((step) => ({
  ...step,
  inputs: everyRank.map((rank) => everyRank.map((part) => encoded(inputOf(step)(rank, part)))),
}));
console.log(JSON.stringify(steps));
