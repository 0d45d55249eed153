// biome-ignore-all lint/style/useImportType: AssemblyScript has no type imports
// Exact scores of a batch of candidates against one block of objects. A candidate dominates the objects that are worse
// in some dimension and better in none.
import { countOnes } from "../bits/words";
import { axisAt, runAt } from "./axes";
import { indexRun, LINE, LINE_SHIFT, storeLine } from "./bitmaps";
import { Group } from "./candidates";

/** Past this many dimensions, it pays to check whether any object is left. */
const NARROW: u32 = 16;

// Scratch memory, by offset.
const RESULT = 0;
const BASES = RESULT + LINE;

/** Adds the ones of a line to a score. */
function addOnes(score: usize, scratch: usize, a: v128, b: v128, c: v128, d: v128): void {
  inline.always(storeLine(scratch + RESULT, a, b, c, d));
  store<u32>(score, load<u32>(score) + inline.always(countOnes(scratch + RESULT, LINE)));
}

/** The definition itself, for one candidate. Returns whether any object ties with it in some dimension. */
function scoreWithTies(axes: usize, group: Group, lookups: usize, score: usize, scratch: usize): bool {
  const width = group.width;
  const dimensions = group.dimensions;
  let betterA = i32x4.splat(0);
  let betterB = betterA;
  let betterC = betterA;
  let betterD = betterA;
  let worseA = betterA;
  let worseB = betterA;
  let worseC = betterA;
  let worseD = betterA;
  let ties: u32 = 0;
  for (let i: u32 = 0; i < width; ) {
    const axis = axisAt(axes, load<u32>(dimensions + 4 * i));
    const offset = <u32>load<u16>(load<u32>(lookups + 4 * i));
    const better = axis.bitmaps + (offset & ~1);
    const noWorse = better + ((offset & 1) << LINE_SHIFT);
    const known = axis.known;
    ties |= offset;
    betterA = v128.or(betterA, v128.load(better));
    betterB = v128.or(betterB, v128.load(better, 16));
    betterC = v128.or(betterC, v128.load(better, 32));
    betterD = v128.or(betterD, v128.load(better, 48));
    worseA = v128.or(worseA, v128.xor(v128.load(known), v128.load(noWorse)));
    worseB = v128.or(worseB, v128.xor(v128.load(known, 16), v128.load(noWorse, 16)));
    worseC = v128.or(worseC, v128.xor(v128.load(known, 32), v128.load(noWorse, 32)));
    worseD = v128.or(worseD, v128.xor(v128.load(known, 48), v128.load(noWorse, 48)));
    if (++i % NARROW != 0) continue;
    if (!v128.any_true(v128.not(v128.and(v128.and(betterA, betterB), v128.and(betterC, betterD))))) return true;
  }
  worseA = v128.andnot(worseA, betterA);
  worseB = v128.andnot(worseB, betterB);
  worseC = v128.andnot(worseC, betterC);
  worseD = v128.andnot(worseD, betterD);
  inline.always(addOnes(score, scratch, worseA, worseB, worseC, worseD));
  return (ties & 1) != 0;
}

/**
 * Without ties, an object that shares a dimension with the candidate and is never better must be worse. That takes a
 * third of the loads. Scores candidates of a group from `first` on, and returns the first one that has a tie.
 */
function scoreWithoutTies(axes: usize, group: Group, first: u32, lookups: usize, scores: usize, scratch: usize): u32 {
  const size = group.size;
  const width = group.width;
  const dimensions = group.dimensions;
  let sharedA = i32x4.splat(0);
  let sharedB = sharedA;
  let sharedC = sharedA;
  let sharedD = sharedA;
  for (let i: u32 = 0; i < width; i++) {
    const axis = axisAt(axes, load<u32>(dimensions + 4 * i));
    store<u32>(scratch + 4 * i, axis.bitmaps, BASES);
    sharedA = v128.or(sharedA, v128.load(axis.known));
    sharedB = v128.or(sharedB, v128.load(axis.known, 16));
    sharedC = v128.or(sharedC, v128.load(axis.known, 32));
    sharedD = v128.or(sharedD, v128.load(axis.known, 48));
  }
  lookups += 4 * width * first;
  for (let candidate = first; candidate < size; candidate++) {
    let a = i32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    let ties: u32 = 0;
    for (let base = scratch; base < scratch + 4 * width; base += 4, lookups += 4) {
      const offset = <u32>load<u16>(load<u32>(lookups));
      const better = load<u32>(base, BASES) + offset;
      ties |= offset;
      a = v128.or(a, v128.load(better));
      b = v128.or(b, v128.load(better, 16));
      c = v128.or(c, v128.load(better, 32));
      d = v128.or(d, v128.load(better, 48));
    }
    if (ties & 1) return candidate;
    a = v128.andnot(sharedA, a);
    b = v128.andnot(sharedB, b);
    c = v128.andnot(sharedC, c);
    d = v128.andnot(sharedD, d);
    inline.always(addOnes(scores + 4 * candidate, scratch, a, b, c, d));
  }
  return size;
}

function scoreGroup(axes: usize, group: Group, lookups: usize, scores: usize, scratch: usize): void {
  const size = group.size;
  const width = group.width;
  const plain = size > 1 && width <= NARROW;
  // Ties come in crowds, so the last candidate tells which way to try first.
  for (let candidate: u32 = 0, tied = true; candidate < size; candidate++) {
    if (plain && !tied) candidate = scoreWithoutTies(axes, group, candidate, lookups, scores, scratch);
    if (candidate == size) return;
    tied = scoreWithTies(axes, group, lookups + 4 * width * candidate, scores + 4 * candidate, scratch);
  }
}

/**
 * Adds to each distinct candidate's score. `map` is zero before and after, so a dimension that the block lacks points
 * at the empty line at address 0.
 */
export function scoreBlock(
  axes: usize,
  runs: usize,
  runCount: u32,
  values: usize,
  positions: usize,
  groups: usize,
  groupCount: u32,
  lookups: usize,
  map: usize,
  bitmaps: usize,
  scores: usize,
  scratch: usize,
): void {
  for (let i: u32 = 0, start: u32 = 0; i < runCount; start = runAt(runs, i++).end) {
    const run = runAt(runs, i);
    const axis = axisAt(axes, run.dimension);
    if (axis.count == 0) continue;
    const ownMap = map + 2 * axis.firstSlot;
    bitmaps = indexRun(
      axis,
      values + 8 * start,
      positions + 2 * start,
      run.end - start,
      run.sign,
      ownMap,
      bitmaps,
      scratch,
    );
  }
  for (let i: u32 = 0; i < groupCount; i++) {
    const group = changetype<Group>(groups + i * offsetof<Group>());
    scoreGroup(axes, group, lookups, scores, scratch);
    lookups += 4 * group.width * group.size;
    scores += 4 * group.size;
  }
  for (let i: u32 = 0; i < runCount; i++) {
    const axis = axisAt(axes, runAt(runs, i).dimension);
    if (axis.count == 0) continue;
    memory.fill(map + 2 * axis.firstSlot, 0, 2 * (axis.count + 1));
    axis.bitmaps = axis.known = 0;
  }
}
