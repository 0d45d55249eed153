// Top-k dominating with the dimensions split over the ranks, as in MRBIG. Less is better.
// Each rank indexes its own columns, and one allreduce ANDs an object's bitmaps. `tutti tkd` splits the rows instead,
// so that only counts travel.
//   tutti run examples/mrbig.ts FILE COLUMNS [K]
import { init } from "tutti";
import { openTable } from "tutti/table";

function countOnes(words: Int32Array): number {
  let count = 0;
  for (let word of words) for (; word !== 0; word &= word - 1) count++;
  return count;
}

/** For each value, two bitmaps end to end: the rows that are no better or missing, and those equal or missing. */
function indexColumn(values: Float64Array, words: number): Map<number, Int32Array> {
  const index = new Map<number, Int32Array>();
  for (const value of new Set(values.filter((value) => !Number.isNaN(value)))) {
    const bits = new Int32Array(2 * words);
    values.forEach((other, row) => {
      if (other < value) return;
      bits[row >> 5] |= 1 << row;
      if (!(other > value)) bits[words + (row >> 5)] |= 1 << row;
    });
    index.set(value, bits);
  }
  return index;
}

const comm = await init();
const [file, list, k = "10"] = process.argv.slice(2);
// On a communicator of its own, a rank reads every row.
const table = await openTable(await comm.split(comm.rank), file);
const own = table.select(list).filter((_, i) => i % comm.size === comm.rank);
const shard = own.length > 0 ? await table.read(own.map((column) => ({ column, as: "number" as const }))) : undefined;
await table.close();
const rows = await comm.broadcast(shard?.rows);
const words = Math.ceil(rows / 32);
const dimensions = (shard?.columns ?? []).map(({ values }) => ({ values, index: indexColumn(values, words) }));

const bits = new Int32Array(2 * words);
const scores: { row: number; score: number }[] = [];
for (let row = 0; row < rows; row++) {
  bits.fill(-1);
  for (const { values, index } of dimensions) {
    const known = index.get(values[row]);
    if (known) for (let i = 0; i < bits.length; i++) bits[i] &= known[i];
  }
  await comm.allreduce(bits, "and", { into: bits });
  if (comm.rank > 0) continue;
  scores.push({ row: row + 1, score: countOnes(bits.subarray(0, words)) - countOnes(bits.subarray(words)) });
}
scores.sort((a, b) => b.score - a.score);
for (const { row, score } of scores.slice(0, Number(k))) console.log(`row ${row} dominates ${score}`);
