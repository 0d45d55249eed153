// biome-ignore-all lint/style/useImportType: AssemblyScript has no type imports
// The index of one block of objects, for one batch of candidates.
//
// It is range-encoded: in each dimension, bitmap t holds the objects in the t best levels that occur in the block.
// `map` gives, for each slot, the offset of the bitmap of the objects that are better than its cut. Its lowest bit says
// that some equal the cut; the next bitmap then adds those.
import { Axis, BLOCK, findLevels } from "./axes";

export const LINE: u32 = BLOCK / 8;
export const LINE_SHIFT = 6;

// Scratch memory, by offset.
const LEVELS = 0;
const SEARCH = LEVELS + 2 * BLOCK + LINE;
const NEAR_POSITIONS = SEARCH + 4 * BLOCK + LINE;
const NEAR_VALUES = NEAR_POSITIONS + 2 * BLOCK;

/** Turns a flag for each level that occurs, two to a slot, into the map. Returns how many occur. */
function numberLevels(map: usize, slots: u32): u32 {
  const zero = i16x8.splat(0);
  const end = map + 2 * slots;
  let before = zero;
  for (; map + 16 <= end; map += 16) {
    const flags = v128.load(map);
    const ties = i16x8.shr_u(flags, 8);
    let sums = i16x8.extadd_pairwise_i8x16_u(flags);
    sums = i16x8.add(sums, i64x2.shl(sums, 16));
    sums = i16x8.add(sums, i64x2.shl(sums, 32));
    sums = i16x8.add(sums, v128.shuffle<u16>(sums, zero, 8, 8, 8, 8, 3, 3, 3, 3));
    v128.store(map, v128.or(i16x8.shl(i16x8.sub(i16x8.add(sums, before), ties), LINE_SHIFT), ties));
    before = i16x8.add(before, v128.shuffle<u16>(sums, sums, 7, 7, 7, 7, 7, 7, 7, 7));
  }
  let total = <u32>i16x8.extract_lane_u(before, 0);
  for (; map < end; map += 2) {
    const tie = <u32>load<u8>(map, 1);
    total += load<u8>(map);
    store<u16>(map, (total << LINE_SHIFT) | tie);
    total += tie;
  }
  return total;
}

function indexLevels(axis: Axis, levels: usize, positions: usize, count: u32, map: usize, bitmaps: usize): usize {
  for (let i: u32 = 0; i < count; i++) store<u8>(map + load<u16>(levels + 2 * i), 1);
  const end = bitmaps + LINE * (numberLevels(map, axis.count + 1) + 1);
  memory.fill(bitmaps, 0, end - bitmaps);
  for (let i: u32 = 0; i < count; i++) {
    const level = <u32>load<u16>(levels + 2 * i);
    const position = <u32>load<u16>(positions + 2 * i);
    const byte = bitmaps + (load<u16>(map + (level & ~1)) & ~1) + ((level & 1) << LINE_SHIFT) + (position >> 3);
    store<u8>(byte, <u32>load<u8>(byte) | (1 << (position & 7)));
  }
  let a = i32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  for (let line = bitmaps + LINE; line < end; line += LINE) {
    a = v128.or(a, v128.load(line));
    b = v128.or(b, v128.load(line, 16));
    c = v128.or(c, v128.load(line, 32));
    d = v128.or(d, v128.load(line, 48));
    storeLine(line, a, b, c, d);
  }
  axis.bitmaps = bitmaps;
  return end;
}

export function storeLine(line: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(line, a);
  v128.store(line, b, 16);
  v128.store(line, c, 32);
  v128.store(line, d, 48);
}

function fourBits(low: v128, high: v128): u32 {
  return i32x4.bitmask(v128.shuffle<u32>(low, high, 0, 2, 4, 6));
}

/**
 * For a value from each object in turn: writes the bitmap of those that are known, and copies to scratch those that are
 * no worse than the last cut. Good candidates leave few, and only those need a level. Returns how many there are.
 */
function sift(axis: Axis, values: usize, count: u32, sign: i32, known: usize, scratch: usize): u32 {
  const signs = f64x2.splat(sign);
  const lastCut = v128.load64_splat(axis.cuts + 8 * (axis.count - 1));
  const zero = i32x4.splat(0);
  inline.always(storeLine(known, zero, zero, zero, zero));
  let kept: u32 = 0;
  for (let first: u32 = 0; first < count; first += 64) {
    let present: u64 = 0;
    let near: u64 = 0;
    for (let at = values + 8 * (first + 64); at > values + 8 * first; at -= 32) {
      const low = f64x2.mul(v128.load(at - 32), signs);
      const high = f64x2.mul(v128.load(at - 16), signs);
      present = (present << 4) | inline.always(fourBits(f64x2.eq(low, low), f64x2.eq(high, high)));
      near = (near << 4) | inline.always(fourBits(f64x2.le(low, lastCut), f64x2.le(high, lastCut)));
    }
    const inRun = u64.MAX_VALUE >> (64 - min<u32>(64, count - first));
    store<u64>(known + (first >> 3), present & inRun);
    for (near &= inRun; near != 0; near &= near - 1, kept++) {
      const position = first + <u32>ctz(near);
      store<u16>(scratch + 2 * kept, position, NEAR_POSITIONS);
      store<u64>(scratch + 8 * kept, load<u64>(values + 8 * position), NEAR_VALUES);
    }
  }
  return kept;
}

/** Writes one dimension's bitmaps, and returns the address after them. `scratch` has 10 KiB. */
export function indexRun(
  axis: Axis,
  values: usize,
  positions: usize,
  count: u32,
  sign: i32,
  map: usize,
  bitmaps: usize,
  scratch: usize,
): usize {
  // Positions ascend, so the last one tells whether any object is passed over.
  const isWhole = <u32>load<u16>(positions + 2 * (count - 1)) == count - 1;
  if (isWhole) {
    count = sift(axis, values, count, sign, bitmaps, scratch);
    values = scratch + NEAR_VALUES;
    positions = scratch + NEAR_POSITIONS;
  }
  findLevels(axis, values, count, sign, scratch + LEVELS, scratch + SEARCH);
  const end = indexLevels(axis, scratch + LEVELS, positions, count, map, bitmaps + LINE);
  if (isWhole) axis.known = bitmaps;
  else axis.known = axis.bitmaps + (load<u16>(map + 2 * axis.count) & ~1);
  return end;
}
