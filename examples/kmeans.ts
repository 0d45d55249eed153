// Lloyd's k-means on points in space. Each rank keeps a block of the points and a copy of the centres, so a round needs
// only one allreduce, of each cluster's sums.
//   tutti run examples/kmeans.ts [POINTS] [CLUSTERS] [ROUNDS]
import { init } from "tutti";
import { blockRange } from "tutti/parallel";

/** Stands in for reading a file: x, y and z of the points from `start` to `end`, scattered over a cube. */
function loadPoints(start: number, end: number): Float64Array {
  const points = new Float64Array(3 * (end - start));
  for (let i = 0; i < points.length; i++) {
    const scrambled = Math.imul(3 * start + i + 1, 0x9e3779b1);
    points[i] = (Math.imul(scrambled ^ (scrambled >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
  }
  return points;
}

/** For each centre, adds up x, y, z and the number of the points nearest to it. Returns their squared distances' sum. */
function assign(points: Float64Array, centres: Float64Array, sums: Float64Array): number {
  let error = 0;
  for (let p = 0; p < points.length; p += 3) {
    const x = points[p];
    const y = points[p + 1];
    const z = points[p + 2];
    let nearest = 0;
    let least = Infinity;
    for (let c = 0; c < centres.length; c += 3) {
      const dx = x - centres[c];
      const dy = y - centres[c + 1];
      const dz = z - centres[c + 2];
      const distance = dx * dx + dy * dy + dz * dz;
      if (distance < least) {
        least = distance;
        nearest = c;
      }
    }
    const cluster = (nearest / 3) * 4;
    sums[cluster] += x;
    sums[cluster + 1] += y;
    sums[cluster + 2] += z;
    sums[cluster + 3] += 1;
    error += least;
  }
  return error;
}

const comm = await init();
const [count = 1_000_000, clusters = 16, rounds = 20] = process.argv.slice(2).map(Number);
const { start, end } = blockRange(comm, count);
const points = loadPoints(start, end);
const centres = loadPoints(0, clusters);
const sums = new Float64Array(4 * clusters);

let error = 0;
for (let round = 0; round < rounds; round++) {
  error = assign(points, centres, sums.fill(0));
  await comm.allreduce(sums, "sum", { into: sums });
  for (let cluster = 0; cluster < clusters; cluster++) {
    const [x, y, z, members] = sums.subarray(4 * cluster);
    if (members > 0) centres.set([x / members, y / members, z / members], 3 * cluster);
  }
}
error = await comm.allreduce(error, "sum");
if (comm.rank === 0) console.log(`mean squared distance ${(error / count).toFixed(8)}`);
