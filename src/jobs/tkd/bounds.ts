// An object's score is at most the least of these:
// - the objects that are no better, or missing, in any one dimension, or in all dimensions of a cube, less itself and
//   those that share no dimension with it;
// - the sum over its dimensions of the objects that are worse.
// The bins come from a sample that is chosen by row number, so the bounds are the same on any number of ranks.
import { BLOCK, blocksOf, tileLength } from "./objects.ts";
import type { Cuts, Workspace } from "./workspace.ts";

const SAMPLE = { least: 256, most: 1024, share: 1 / 32, mostValues: 2 ** 17 };
const MOST_CELLS = 2 ** 19;
/** Of the one cube of the second, finer bounds. */
const FINE_CELLS = { most: 2 ** 24, perObject: 17 };
const MOST_CUBES = 4;
/** A cube with shorter sides says less than two cubes of half its dimensions. */
const SIDE = { least: 5, most: 1024 };

interface Cube {
  readonly side: number;
  readonly counts: Uint32Array;
}

async function cutAtSample(space: Workspace): Promise<Cuts> {
  const { first, total, totalValues, objects } = space;
  const wanted = Math.min(SAMPLE.most, Math.max(SAMPLE.least, total * SAMPLE.share));
  for (let step = Math.ceil(Math.max(total / wanted, totalValues / SAMPLE.mostValues)); ; step *= 2) {
    const rows: number[] = [];
    for (let row = (step - (first % step)) % step; row < objects.count; row += step) rows.push(row);
    const sample = await space.choose(Uint32Array.from(rows));
    if (sample) return space.cut(sample);
  }
}

/** First the cube of which dimensions are known, which has no cells if it would need too many. */
function placeCubes(space: Workspace, { axes, below }: Cuts, records: number, cells: number): Cube[] {
  const { dimensions } = space.objects;
  const widest = Math.floor(Math.log(cells + 0.5) / Math.log(SIDE.least));
  const placed = Math.min(dimensions, widest * MOST_CUBES);
  const hasPatterns = placed === dimensions && 2 ** dimensions <= cells;
  const cubes = [{ side: 2, counts: space.zeroed(hasPatterns ? 2 ** dimensions : 0) }];
  for (let left = Math.ceil(placed / widest), dimension = 0; left > 0; left--) {
    const width = Math.ceil((placed - dimension) / left);
    const side = Math.min(SIDE.most, Math.floor((cells + 0.5) ** (1 / width)));
    for (let i = 0; i < width; i++, dimension++) {
      const pattern = hasPatterns ? 2 ** dimension : 0;
      space.kernel.placeAxis(axes, dimension, records, below, cubes.length, side, side ** i, pattern);
    }
    cubes.push({ side, counts: space.zeroed(side ** width) });
  }
  return cubes;
}

/** Collective. Fills `bounds` with one for each of this rank's objects. */
export function findBounds(space: Workspace, bounds: Int32Array): Promise<void> {
  return boundByCubes(space, bounds, Math.max(SIDE.least ** 2, Math.min(space.total, MOST_CELLS)));
}

/** Collective. Lowers the bounds by a far finer cube, if one can hold all the dimensions. */
export async function tightenBounds(space: Workspace, bounds: Int32Array): Promise<void> {
  const cells = Math.min(FINE_CELLS.perObject * space.total, FINE_CELLS.most);
  if (SIDE.least ** space.objects.dimensions > cells) return;
  const coarse = bounds.slice();
  await boundByCubes(space, bounds, cells);
  for (let row = 0; row < bounds.length; row++) bounds[row] = Math.min(bounds[row], coarse[row]);
}

function boundByCubes(space: Workspace, bounds: Int32Array, cells: number): Promise<void> {
  return space.borrowing(async () => {
    const { comm, kernel, objects, tile, scratch } = space;
    const [runs, values, positions] = [tile.runs.byteOffset, tile.values.byteOffset, tile.positions.byteOffset];
    const sample = await cutAtSample(space);
    const { axes } = sample;
    const tallies = space.zeroed(2 * sample.slotCount);
    const records = space.zeroed(4 * tallies.length).byteOffset;
    const cubes = placeCubes(space, sample, records, cells);
    const cubeList = space.copy(Uint32Array.from(cubes.flatMap(({ counts }) => [counts.byteOffset, counts.length])));
    const levels = space.arena.reserve(2 * objects.size.all + 2);

    const eachBlock = (
      withValues: boolean,
      visit: (runCount: number, count: number, levels: number, block: number) => void,
    ): void => {
      for (let block = 0, done = 0; block < blocksOf(objects); block++) {
        const runCount = space.load(block, withValues);
        visit(runCount, Math.min(BLOCK, objects.count - block * BLOCK), levels + 2 * done, block);
        done += tileLength(tile, runCount);
      }
    };
    eachBlock(true, (runCount, count, levels) =>
      kernel.tallyBlock(
        axes,
        runs,
        runCount,
        values,
        positions,
        count,
        levels,
        records,
        tallies.byteOffset,
        cubeList,
        cubes.length,
        scratch,
      ),
    );
    await comm.allreduce(tallies, "sum", { into: tallies });
    kernel.finishTallies(axes, objects.dimensions, records, tallies.byteOffset);
    for (const { side, counts } of cubes) {
      await comm.allreduce(counts, "sum", { into: counts });
      kernel.finishCube(counts.byteOffset, counts.length, side);
    }
    eachBlock(false, (runCount, count, levels, block) =>
      kernel.boundBlock(
        axes,
        runs,
        runCount,
        positions,
        count,
        levels,
        records,
        cubeList,
        cubes.length,
        space.total,
        bounds.byteOffset + 4 * BLOCK * block,
        scratch,
      ),
    );
  });
}
