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

function squaredDistance(x: number, y: number, z: number, centres: Float64Array, cluster: number): number {
  const dx = x - centres[3 * cluster];
  const dy = y - centres[3 * cluster + 1];
  const dz = z - centres[3 * cluster + 2];
  return dx * dx + dy * dy + dz * dz;
}

/** Labels each point with its nearest centre, and adds up each cluster's x, y, z and count. Returns the total error. */
function assign(points: Float64Array, centres: Float64Array, labels: Int32Array, sums: Float64Array): number {
  let error = 0;
  for (let point = 0, clusters = (centres.length / 3) | 0; point < labels.length; point++) {
    const x = points[3 * point];
    const y = points[3 * point + 1];
    const z = points[3 * point + 2];
    // Last round's centre is seldom beaten, so the branch below is easy to predict.
    let nearest = labels[point];
    let least = squaredDistance(x, y, z, centres, nearest);
    for (let cluster = 0; cluster < clusters; cluster++) {
      const distance = squaredDistance(x, y, z, centres, cluster);
      if (distance < least) {
        least = distance;
        nearest = cluster;
      }
    }
    labels[point] = nearest;
    sums[4 * nearest] += x;
    sums[4 * nearest + 1] += y;
    sums[4 * nearest + 2] += z;
    sums[4 * nearest + 3] += 1;
    error += least;
  }
  return error;
}

const comm = await init();
const [count = 1_000_000, clusters = 16, rounds = 20] = process.argv.slice(2).map(Number);
const { start, end } = blockRange(comm, count);
const points = loadPoints(start, end);
const centres = loadPoints(0, clusters);
const labels = new Int32Array(end - start);
const sums = new Float64Array(4 * clusters);

let error = 0;
for (let round = 0; round < rounds; round++) {
  error = assign(points, centres, labels, sums.fill(0));
  await comm.allreduce(sums, "sum", { into: sums });
  for (let cluster = 0; cluster < clusters; cluster++) {
    const [x, y, z, members] = sums.subarray(4 * cluster);
    if (members > 0) centres.set([x / members, y / members, z / members], 3 * cluster);
  }
}
error = await comm.allreduce(error, "sum");
if (comm.rank === 0) console.log(`mean squared distance ${(error / count).toFixed(8)}`);
