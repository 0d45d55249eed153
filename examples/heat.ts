// Heat spreading through a square plate whose top edge is held at 100 degrees and the others at 0. The ranks form a
// grid. Each keeps one tile with a border of one cell, the halo, into which it copies its neighbours' edges every step.
//   tutti run examples/heat.ts [CELLS_A_SIDE] [STEPS]
import { init } from "tutti";
import { blockRange } from "tutti/parallel";

const [side = 512, steps = 1000] = process.argv.slice(2).map(Number);
const grid = await (await init()).cartesian([0, 0]);
const [rows, columns] = grid.dims.map((size, axis) => {
  const { start, end } = blockRange({ rank: grid.coords[axis], size }, side);
  return end - start;
});
const width = columns + 2;

/** Returns a function that sends one edge of a tile `by` a step along an axis, and fills the halo on the far side. */
function haloExchange(axis: number, by: 1 | -1): (tile: Float64Array) => Promise<void> {
  const { source, dest } = grid.shift(axis, by);
  const [depth, length, across, along] = axis === 0 ? [rows, columns, width, 1] : [columns, rows, 1, width];
  const edge = along + across * (by > 0 ? depth : 1);
  const halo = along + across * (by > 0 ? 0 : depth + 1);
  const [outgoing, incoming] = [new Float64Array(length), new Float64Array(length)];
  return async (tile) => {
    if (dest !== null) for (let i = 0; i < length; i++) outgoing[i] = tile[edge + i * along];
    await grid.sendrecv(outgoing, dest, source, { into: incoming });
    if (source !== null) for (let i = 0; i < length; i++) tile[halo + i * along] = incoming[i];
  };
}

/** Each cell becomes the mean of its four neighbours. */
function relax(from: Float64Array, to: Float64Array, rows: number, width: number): void {
  for (let row = 1; row <= rows; row++) {
    for (let cell = row * width + 1, end = cell + width - 2; cell < end; cell++) {
      to[cell] = 0.25 * (from[cell - width] + from[cell + width] + from[cell - 1] + from[cell + 1]);
    }
  }
}

const exchanges = [0, 1].flatMap((axis) => [haloExchange(axis, 1), haloExchange(axis, -1)]);
let tile = new Float64Array((rows + 2) * width).fill(grid.coords[0] === 0 ? 100 : 0, 0, width);
let next = tile.slice();
for (let step = 0; step < steps; step++) {
  for (const exchange of exchanges) await exchange(tile);
  relax(tile, next, rows, width);
  [tile, next] = [next, tile];
}

let heat = 0;
for (let row = 1; row <= rows; row++)
  for (let column = 1; column <= columns; column++) heat += tile[row * width + column];
const total = await grid.allreduce(heat, "sum");
if (grid.rank === 0) console.log(`mean temperature ${(total / side ** 2).toFixed(8)}`);
