// Binning. The cuts of a dimension are the distinct values that some chosen objects have in it, ascending. Each cut
// has a slot, and one spare slot follows the last. A value's level is 2j + 1 if it equals cut j, and 2j if it lies just
// below. With n cuts, level 2n is above them all and level 2n + 1 is a gap.

/** The objects in a block: one bitmap of them is a cache line. */
export const BLOCK: u32 = 512;
const GUIDE_CELLS_A_SLOT: u32 = 4;

@unmanaged
export class Axis {
  /** A value's cell in the guide is (value − low) × scale. */
  low: f64;
  scale: f64;
  /** For each cell, the cut at which to start searching. */
  guide: usize;
  /** The most cuts in one cell. */
  window: u32;
  cuts: usize;
  count: u32;
  firstSlot: u32;
  /** While a block is scored: this dimension's bitmaps, and the one among them of the objects that know it. */
  bitmaps: usize;
  known: usize;
  /** For bounds: the cube that has this dimension, the cells from end to end of it there, and which levels it uses. */
  cube: u32;
  span: u32;
  rough: bool;
}

/** A block holds its values by dimension, in runs. */
@unmanaged
export class Run {
  dimension: u32;
  end: u32;
  /** −1 where larger values are better. */
  sign: i32;
}

export function axisBytes(): u32 {
  return 56;
}

export function axisAt(axes: usize, dimension: u32): Axis {
  return changetype<Axis>(axes + dimension * axisBytes());
}

export function runAt(runs: usize, index: u32): Run {
  return changetype<Run>(runs + index * offsetof<Run>());
}

function lastCell(axis: Axis): u32 {
  return GUIDE_CELLS_A_SLOT * (axis.count + 1) - 1;
}

/** The cells of two values, in the low half of each lane. Never falls as a value rises; 0 for NaN. */
function cellsOf(values: v128, low: v128, scale: v128, last: v128): v128 {
  const cells = f64x2.pmin(last, f64x2.pmax(f64x2.splat(0), f64x2.mul(f64x2.sub(values, low), scale)));
  // Adding 2^52 rounds to an integer, in the low bits.
  return f64x2.add(cells, f64x2.splat(4503599627370496.0));
}

function buildGuide(axis: Axis): void {
  const count = axis.count;
  const cuts = axis.cuts;
  const guide = axis.guide;
  const cells = lastCell(axis) + 1;
  axis.low = axis.scale = 0;
  if (count > 2) {
    // Only the first and the last cut can be infinite.
    axis.low = load<f64>(cuts, 8);
    axis.scale = <f64>(cells - 1) / (load<f64>(cuts + 8 * (count - 2)) - axis.low);
  }
  const low = f64x2.splat(axis.low);
  const scale = f64x2.splat(axis.scale);
  const last = f64x2.splat(cells - 1);
  memory.fill(guide, 0, 2 * cells);
  let window: u32 = 0;
  for (let cut: u32 = 0; cut < count; cut++) {
    const cell = i32x4.extract_lane(inline.always(cellsOf(v128.load64_splat(cuts + 8 * cut), low, scale, last)), 0);
    const inCell: u32 = load<u16>(guide + 2 * cell) + 1;
    store<u16>(guide + 2 * cell, inCell);
    window = max(window, inCell);
  }
  for (let cell: u32 = 0, before: u32 = 0; cell < cells; cell++) {
    const inCell = load<u16>(guide + 2 * cell);
    store<u16>(guide + 2 * cell, min(before, count - window));
    before += inCell;
  }
  axis.window = window;
}

/**
 * Cuts every dimension at the values of some entries, which `order` lists by dimension and value. Writes each entry's
 * slot, and for each slot how many entries of its dimension lie below. Returns the number of slots.
 */
export function cutAxes(
  axes: usize,
  dimensionCount: u32,
  order: usize,
  dimensions: usize,
  values: usize,
  entries: u32,
  cuts: usize,
  guides: usize,
  slots: usize,
  below: usize,
): u32 {
  let slot: u32 = 0;
  for (let dimension: u32 = 0, next: u32 = 0; dimension < dimensionCount; dimension++) {
    const axis = axisAt(axes, dimension);
    const first = next;
    axis.firstSlot = slot;
    for (let previous = NaN; next < entries; next++) {
      const entry = load<u32>(order + 4 * next);
      if (load<u32>(dimensions + 4 * entry) != dimension) break;
      const value = load<f64>(values + 8 * entry);
      if (value != previous) {
        store<f64>(cuts + 8 * slot, value);
        store<u32>(below + 4 * slot, next - first);
        previous = value;
        slot++;
      }
      store<u32>(slots + 4 * entry, slot - 1);
    }
    store<f64>(cuts + 8 * slot, NaN);
    store<u32>(below + 4 * slot, next - first);
    axis.count = slot++ - axis.firstSlot;
    axis.cuts = cuts + 8 * axis.firstSlot;
    axis.guide = guides + 2 * GUIDE_CELLS_A_SLOT * axis.firstSlot;
    axis.bitmaps = axis.known = axis.span = 0;
    axis.cube = 1;
    axis.rough = false;
    buildGuide(axis);
  }
  return slot;
}

/**
 * Writes the 16-bit levels of up to a block of values, and may write one more. `search` is scratch of 4 bytes a value.
 * All values take each step of the binary search together, so no step waits for another and none branches.
 */
export function findLevels(axis: Axis, values: usize, count: u32, sign: i32, levels: usize, search: usize): void {
  const cuts = axis.cuts;
  const guide = axis.guide;
  const signs = f64x2.splat(sign);
  const low = f64x2.splat(axis.low);
  const scale = f64x2.splat(axis.scale);
  const last = f64x2.splat(lastCell(axis));
  for (let i: u32 = 0; i < count; i += 2) {
    const cells = inline.always(cellsOf(f64x2.mul(v128.load(values + 8 * i), signs), low, scale, last));
    store<u32>(search + 4 * i, cuts + 8 * <u32>load<u16>(guide + 2 * i32x4.extract_lane(cells, 0)));
    store<u32>(search + 4 * i, cuts + 8 * <u32>load<u16>(guide + 2 * i32x4.extract_lane(cells, 2)), 4);
  }
  // The first cut that is not below the value is one of `places`.
  for (let places = axis.window + 1; places > 1; places -= places >> 1) {
    const step = i32x4.splat(8 * (places >> 1));
    const probe = 8 * (places >> 1) - 8;
    for (let i: u32 = 0; i < count; i += 2) {
      const at = search + 4 * i;
      const probed = v128.load64_lane(load<u32>(at, 4) + probe, v128.load64_zero(load<u32>(at) + probe), 1);
      const less = f64x2.lt(probed, f64x2.mul(v128.load(values + 8 * i), signs));
      v128.store64_lane(at, i32x4.add(v128.load64_zero(at), v128.and(narrow(less), step)), 0);
    }
  }
  const firsts = i32x4.splat(<u32>cuts);
  const gaps = i32x4.splat(2 * axis.count + 1);
  for (let i: u32 = 0; i < count; i += 2) {
    const at = search + 4 * i;
    const pair = f64x2.mul(v128.load(values + 8 * i), signs);
    const found = v128.load64_lane(load<u32>(at, 4), v128.load64_zero(load<u32>(at)), 1);
    const level = i32x4.sub(i32x4.shr_u(i32x4.sub(v128.load64_zero(at), firsts), 2), narrow(f64x2.eq(found, pair)));
    const orGap = i32x4.max_u(level, v128.and(gaps, narrow(f64x2.ne(pair, pair))));
    v128.store32_lane(levels + 2 * i, i16x8.narrow_i32x4_u(orGap, orGap), 0);
  }
}

/** The same with no search: even levels that never fall as values rise, but may be a few cuts too low. */
export function findRoughLevels(axis: Axis, values: usize, count: u32, sign: i32, levels: usize): void {
  const guide = axis.guide;
  const signs = f64x2.splat(sign);
  const low = f64x2.splat(axis.low);
  const scale = f64x2.splat(axis.scale);
  const last = f64x2.splat(lastCell(axis));
  const gaps = i16x8.splat(<i16>(2 * axis.count + 1));
  for (let i: u32 = 0; i < count; i += 2) {
    const pair = f64x2.mul(v128.load(values + 8 * i), signs);
    const cells = inline.always(cellsOf(pair, low, scale, last));
    const first = v128.load32_zero(guide + 2 * i32x4.extract_lane(cells, 0));
    const found = v128.load16_lane(guide + 2 * i32x4.extract_lane(cells, 2), first, 1);
    const isGap = f64x2.ne(pair, pair);
    const orGap = v128.and(gaps, v128.shuffle<u16>(isGap, isGap, 0, 4, 0, 0, 4, 5, 6, 7));
    v128.store32_lane(levels + 2 * i, i16x8.max_u(i16x8.add(found, found), orGap), 0);
  }
}

/** Two 64-bit masks as the first two 32-bit lanes. */
function narrow(masks: v128): v128 {
  return v128.shuffle<u32>(masks, masks, 0, 2, 0, 2);
}
