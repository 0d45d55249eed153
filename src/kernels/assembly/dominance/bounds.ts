// Upper bounds on scores, from counts alone. One pass tallies the objects, and a second looks each one's bounds up.
//
// A cube has a coarse coordinate for each of a few dimensions, and ends up holding in each cell the number of objects
// that are no better, or missing, in all of them. An object is counted with its gaps as the worst coordinate, and looks
// up its bound with its gaps as the best. Cube 0, if there is one, has the two coordinates known and missing for every
// dimension: it counts the objects that share no dimension with a given one.
import { axisAt, BLOCK, findLevels, findRoughLevels, runAt } from "./axes";

/** What one level of one dimension adds to an object's bounds, as one vector. All zero for a gap. */
@unmanaged
class Level {
  better: u32;
  /** At most how many other objects are worse. */
  worse: u32;
  /** The distance in cells from a corner of the cube: from the worst during the tally, and then from the best. */
  cell: u32;
  /** The same in cube 0. */
  pattern: u32;
}

@unmanaged
class Cube {
  counts: usize;
  cells: u32;
}

// Scratch memory, by offset. Each cube from 1 on sums the levels of its dimensions in a list of a block's objects.
const LEVEL_BYTES: u32 = 16;
const LIST: u32 = LEVEL_BYTES * BLOCK;
const SEARCH = 0;

/** The guide alone bins well enough if there are many cuts, and few in any cell. */
const ROUGH_CUTS: u32 = 128;
const ROUGH_WINDOW: u32 = 8;

function levelAt(records: usize, index: u32): Level {
  return changetype<Level>(records + index * LEVEL_BYTES);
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
  pattern: u32,
): void {
  const axis = axisAt(axes, dimension);
  axis.cube = cube;
  axis.span = stride * (side - 1);
  below += 4 * axis.firstSlot;
  const entries = load<u32>(below + 4 * axis.count);
  // Equal values need levels of their own only where they are common.
  axis.rough = axis.window <= ROUGH_WINDOW && axis.count > entries / 2 && axis.count > ROUGH_CUTS;
  for (let level: u32 = 0; level <= 2 * axis.count; level++) {
    const record = levelAt(records, 2 * axis.firstSlot + level);
    record.cell = axis.span - stride * ((side * load<u32>(below + 4 * (level >> 1))) / (entries + 1));
    record.pattern = pattern;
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
  memory.fill(scratch + LIST, 0, (cubeCount - 1) * LIST);
  for (let i: u32 = 0, start: u32 = 0; i < runCount; start = runAt(runs, i++).end) {
    const run = runAt(runs, i);
    const axis = axisAt(axes, run.dimension);
    const count = run.end - start;
    if (axis.rough) findRoughLevels(axis, values + 8 * start, count, run.sign, levels + 2 * start);
    else findLevels(axis, values + 8 * start, count, run.sign, levels + 2 * start, scratch + SEARCH);
    const ownTallies = tallies + 8 * axis.firstSlot;
    const ownRecords = records + 2 * LEVEL_BYTES * axis.firstSlot;
    const sums = scratch + axis.cube * LIST;
    for (let at = 2 * start, end = 2 * run.end; at < end; at += 2) {
      const level = <u32>load<u16>(levels + at);
      const sum = sums + LEVEL_BYTES * <u32>load<u16>(positions + at);
      add(ownTallies + 4 * level, 1);
      v128.store(sum, i32x4.add(v128.load(sum), v128.load(ownRecords + LEVEL_BYTES * level)));
    }
  }
  const patterns = cubeAt(cubes, 0);
  for (let object: u32 = 0; object < objects; object++) {
    let pattern: u32 = 0;
    for (let i: u32 = 1; i < cubeCount; i++) {
      const sum = levelAt(scratch + i * LIST, object);
      add(cubeAt(cubes, i).counts + 4 * (cubeAt(cubes, i).cells - 1 - sum.cell), 1);
      pattern += sum.pattern;
    }
    if (patterns.cells > 0) add(patterns.counts + 4 * (patterns.cells - 1 - pattern), 1);
  }
}

/** Readies the levels for the second pass, from the tallies of all ranks. */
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
      record.cell = axis.span - record.cell;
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
  memory.fill(scratch + LIST, 0, (cubeCount - 1) * LIST);
  // `better` keeps its maximum, as its limit of 0 makes the sum lose. `worse` stops at the total, and so cannot wrap.
  const limits = i32x4(0, total, -1, -1);
  for (let i: u32 = 0, start: u32 = 0; i < runCount; start = runAt(runs, i++).end) {
    const run = runAt(runs, i);
    const axis = axisAt(axes, run.dimension);
    const ownRecords = records + 2 * LEVEL_BYTES * axis.firstSlot;
    const sums = scratch + axis.cube * LIST;
    for (let at = 2 * start, end = 2 * run.end; at < end; at += 2) {
      const record = v128.load(ownRecords + LEVEL_BYTES * <u32>load<u16>(levels + at));
      const sum = sums + LEVEL_BYTES * <u32>load<u16>(positions + at);
      const before = v128.load(sum);
      v128.store(sum, i32x4.max_u(i32x4.max_u(before, record), i32x4.min_u(i32x4.add(before, record), limits)));
    }
  }
  const patterns = cubeAt(cubes, 0);
  for (let object: u32 = 0; object < objects; object++) {
    let noBetter = total;
    let worse: u32 = 0;
    let pattern: u32 = 0;
    for (let i: u32 = 1; i < cubeCount; i++) {
      const sum = levelAt(scratch + i * LIST, object);
      noBetter = min(min(noBetter, total - sum.better), load<u32>(cubeAt(cubes, i).counts + 4 * sum.cell));
      worse = min(worse + sum.worse, total);
      pattern += sum.pattern;
    }
    const strangers = patterns.cells > 0 ? load<u32>(patterns.counts + 4 * pattern) : 0;
    store<i32>(bounds + 4 * object, max<i32>(0, min<i32>(noBetter - strangers - 1, worse)));
  }
}
