// Pi by the midpoint rule. Each rank sums its own block of strips, and one reduction adds the blocks.
//   tutti run examples/pi.ts [STRIPS]
import { init } from "tutti";
import { blockRange } from "tutti/parallel";

/** The area under 4 / (1 + x²) in some of the strips between 0 and 1. */
function area(first: number, end: number, width: number): number {
  let sum = 0;
  for (let strip = first; strip < end; strip++) {
    const x = (strip + 0.5) * width;
    sum += 4 / (1 + x * x);
  }
  return sum * width;
}

const comm = await init();
const strips = Number(process.argv[2] ?? 100_000_000);
const { start, end } = blockRange(comm, strips);
const pi = await comm.reduce(area(start, end, 1 / strips), "sum");
if (comm.rank === 0) console.log(`pi is about ${pi}`);
