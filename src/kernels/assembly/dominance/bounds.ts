// Upper bounds on scores, from counts alone. One pass tallies the objects, and a second looks each one's bounds up.
//
// A cube has a coarse coordinate for each of a few dimensions, and ends up holding in each cell the number of objects
// that are no better, or missing, in all of them. An object is counted with its gaps as the worst coordinate, and looks
// up its bound with its gaps as the best. Cube 0, if there is one, has the two coordinates known and missing for every
// dimension: it counts the objects that share no dimension with a given one.
import { axisAt, BLOCK, findLevels, runAt } from "./axes";

/** What one level of one dimension adds to an object's bounds. All zero for a gap. */
@unmanaged
class Level {
  better: u32;
  /** At most how many other objects are worse. */
  worse: u32;
  /** The distance in cells from the cube's best corner, and from its worst. */
  fromBest: u32;
  fromWorst: u32;
}

@unmanaged
class Cube {
  counts: usize;
  cells: u32;
}

// Scratch memory holds lists of a number for each object of the block.
const LIST: u32 = 4 * BLOCK;
const SEARCH = 0;
const BETTER = SEARCH + 2 * LIST;
const WORSE = BETTER + LIST;
/** One list for each cube. */
const CELLS = WORSE + LIST;

function levelAt(records: usize, index: u32): Level {
  return changetype<Level>(records + index * offsetof<Level>());
}

function cubeAt(cubes: usize, index: u32): Cube {
  return changetype<Cube>(cubes + index * offsetof<Cube>());
}

function add(address: usize, amount: u32): void {
  store<u32>(address, load<u32>(address) + amount);
}

/** Gives a dimension `side` coordinates in a cube, each with an equal share of the entries that it was cut at. */
export function placeAxis(
  axes: usize,
  dimension: u32,
  records: usize,
  below: usize,
  cube: u32,
  side: u32,
  stride: u32,
): void {
  const axis = axisAt(axes, dimension);
  axis.cube = cube;
  below += 4 * axis.firstSlot;
  const entries = load<u32>(below + 4 * axis.count);
  for (let level: u32 = 0; level <= 2 * axis.count; level++) {
    const coordinate = (side * load<u32>(below + 4 * (level >> 1))) / (entries + 1);
    const record = levelAt(records, 2 * axis.firstSlot + level);
    record.fromBest = stride * coordinate;
    record.fromWorst = stride * (side - 1 - coordinate);
  }
}

/** Writes the level of each value, and counts the block's objects by level and by cell. */
export function tallyBlock(
  axes: usize,
  runs: usize,
  runCount: u32,
  values: usize,
  positions: usize,
  objects: u32,
  levels: usize,
  records: usize,
  tallies: usize,
  cubes: usize,
  cubeCount: u32,
  scratch: usize,
): void {
  memory.fill(scratch + CELLS, 0, cubeCount * LIST);
  const patterns = cubeAt(cubes, 0).cells > 0;
  for (let i: u32 = 0, start: u32 = 0; i < runCount; start = runAt(runs, i++).end) {
    const run = runAt(runs, i);
    const dimension = run.dimension;
    const end = run.end;
    const sign = run.sign;
    const axis = axisAt(axes, dimension);
    findLevels(axis, values + 8 * start, end - start, sign, levels + 2 * start, scratch + SEARCH);
    const first = 2 * axis.firstSlot;
    const gap = 2 * axis.count + 1;
    const bit: u32 = patterns ? 1 << dimension : 0;
    const cells = scratch + CELLS + axis.cube * LIST;
    for (let entry = start; entry < end; entry++) {
      const level = <u32>load<u16>(levels + 2 * entry);
      const at = 4 * <u32>load<u16>(positions + 2 * entry);
      add(tallies + 4 * (first + level), 1);
      add(cells + at, levelAt(records, first + level).fromWorst);
      add(scratch + CELLS + at, bit & (<i32>(level - gap) >> 31));
    }
  }
  for (let i: u32 = patterns ? 0 : 1; i < cubeCount; i++) {
    const worst = cubeAt(cubes, i).counts + 4 * (cubeAt(cubes, i).cells - 1);
    const cells = scratch + CELLS + i * LIST;
    for (let object: u32 = 0; object < objects; object++) add(worst - 4 * load<u32>(cells + 4 * object), 1);
  }
}

/** From the tallies of all ranks. */
export function finishTallies(axes: usize, dimensionCount: u32, records: usize, tallies: usize): void {
  for (let dimension: u32 = 0; dimension < dimensionCount; dimension++) {
    const axis = axisAt(axes, dimension);
    const first = 2 * axis.firstSlot;
    const gap = first + 2 * axis.count + 1;
    let known: u32 = 0;
    for (let level = first; level < gap; level++) {
      levelAt(records, level).better = known;
      known += load<u32>(tallies + 4 * level);
    }
    for (let level = first; level < gap; level++) {
      const record = levelAt(records, level);
      const surelyEqual = level & 1 ? load<u32>(tallies + 4 * level) : 1;
      record.worse = known - record.better - surelyEqual;
    }
  }
}

/** Adds to each cell all the cells that are no better in any coordinate. */
export function finishCube(counts: usize, cells: u32, side: u32): void {
  const end = counts + 4 * cells;
  for (let stride: usize = 4; stride < 4 * cells; stride *= side) {
    for (let first = counts; first < end; first += stride * side) {
      let at = first + stride * (side - 1);
      for (; stride >= 16 && at >= first + 16; at -= 16) {
        v128.store(at - 16, i32x4.add(v128.load(at - 16), v128.load(at - 16 + stride)));
      }
      for (; at > first; at -= 4) add(at - 4, load<u32>(at - 4 + stride));
    }
  }
}

export function boundBlock(
  axes: usize,
  runs: usize,
  runCount: u32,
  positions: usize,
  objects: u32,
  levels: usize,
  records: usize,
  cubes: usize,
  cubeCount: u32,
  total: u32,
  bounds: usize,
  scratch: usize,
): void {
  memory.fill(scratch + BETTER, 0, (2 + cubeCount) * LIST);
  const patterns = cubeAt(cubes, 0);
  for (let i: u32 = 0, start: u32 = 0; i < runCount; start = runAt(runs, i++).end) {
    const run = runAt(runs, i);
    const dimension = run.dimension;
    const end = run.end;
    const axis = axisAt(axes, dimension);
    const first = 2 * axis.firstSlot;
    const gap = 2 * axis.count + 1;
    const bit: u32 = patterns.cells > 0 ? 1 << dimension : 0;
    const cells = CELLS + axis.cube * LIST;
    for (let entry = start; entry < end; entry++) {
      const level = <u32>load<u16>(levels + 2 * entry);
      const record = levelAt(records, first + level);
      const at = scratch + 4 * <u32>load<u16>(positions + 2 * entry);
      store<u32>(at, max(load<u32>(at, BETTER), record.better), BETTER);
      store<u32>(at, min(load<u32>(at, WORSE) + record.worse, total), WORSE);
      add(at + cells, record.fromBest);
      add(at + CELLS, bit & (<i32>(level - gap) >> 31));
    }
  }
  for (let object: u32 = 0; object < objects; object++) {
    const at = scratch + 4 * object;
    let noBetter = total - load<u32>(at, BETTER);
    for (let i: u32 = 1; i < cubeCount; i++) {
      noBetter = min(noBetter, load<u32>(cubeAt(cubes, i).counts + 4 * load<u32>(at + i * LIST, CELLS)));
    }
    const strangers = patterns.cells > 0 ? load<u32>(patterns.counts + 4 * load<u32>(at, CELLS)) : 0;
    store<i32>(bounds + 4 * object, max<i32>(0, min<i32>(noBetter - strangers - 1, load<u32>(at, WORSE))));
  }
}
