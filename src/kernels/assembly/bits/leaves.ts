// A slice of up to 64 leaves, as a step of a program names it (src/ptree/engine.ts writes these):
//   0  u64  the leaves that are mixed
//   8  u64  the leaves that are all ones
//   16 u32  the address of the mixed leaves, which lie one after another
//   20 u32  flags
// After the leaves of a sparse slice comes a further level of its tree: for each leaf, 128 bits that say which of its
// words hold the rare bit.
import { countOnes } from "./words";

export const LEAF_BYTES: usize = 1024;
export const LEAF_ROWS: u32 = 8192;
export const STEP_BYTES: usize = 24;

let constants: usize = 0;

/** Takes two leaves of unused memory. */
export function setUp(address: usize): void {
  constants = address;
  memory.fill(address + LEAF_BYTES, 0xff, LEAF_BYTES);
}

export function emptyLeaf(): usize {
  return constants;
}

export function fullLeaf(): usize {
  return constants + LEAF_BYTES;
}

export function leafOf(step: usize, leaf: u32): usize {
  const bit = u64(1) << leaf;
  const mixed = load<u64>(step);
  if (mixed & bit) return usize(load<u32>(step, 16)) + usize(popcnt(mixed & (bit - 1))) * LEAF_BYTES;
  return load<u64>(step, 8) & bit ? constants + LEAF_BYTES : constants;
}

/** The outline of a mixed leaf. */
export function outlineOf(step: usize, leaf: usize): v128 {
  const leaves = usize(load<u32>(step, 16));
  return v128.load(leaves + usize(popcnt(load<u64>(step))) * LEAF_BYTES + ((leaf - leaves) >> 6));
}

export function outline(leaves: usize, count: usize, rareBit: bool): void {
  const common: u64 = rareBit ? 0 : -1;
  for (let half: usize = 0; half < 2 * count; half++) {
    let found: u64 = 0;
    for (let word: usize = 0; word < 64; word++) {
      found |= u64(load<u64>(leaves + 512 * half + 8 * word) != common) << word;
    }
    store<u64>(leaves + count * LEAF_BYTES + 8 * half, found);
  }
}

/** The bits from `from` up to `to`, of the 64 that start at `first`. */
export function bitsBetween(from: u32, to: u32, first: u32): u64 {
  if (to <= first || from >= first + 64) return 0;
  const below = from > first ? (u64(1) << (from - first)) - 1 : 0;
  return (to < first + 64 ? (u64(1) << (to - first)) - 1 : ~u64(0)) & ~below;
}

/** A leaf of the rows from `from` up to `to`. It is written to `spare` unless it is full. */
export function rowsOfLeaf(leaf: u32, from: u32, to: u32, spare: usize): usize {
  const first = leaf * LEAF_ROWS;
  if (from <= first && to >= first + LEAF_ROWS) return fullLeaf();
  for (let at: u32 = 0; at < LEAF_ROWS; at += 64) store<u64>(spare + (at >> 3), bitsBetween(from, to, first + at));
  return spare;
}

/** Packs the mixed leaves of a plain bitmap at its start, writes the two masks to `step`, and returns the root count. */
export function prune(step: usize, bitmap: usize, rows: u32): u32 {
  let mixed: u64 = 0;
  let ones: u64 = 0;
  let total: u32 = 0;
  for (let leaf: u32 = 0; leaf * LEAF_ROWS < rows; leaf++) {
    const address = bitmap + leaf * LEAF_BYTES;
    const length = min(LEAF_ROWS, rows - leaf * LEAF_ROWS);
    for (let at = length & ~63; at < LEAF_ROWS; at += 64) {
      store<u64>(address + (at >> 3), load<u64>(address + (at >> 3)) & bitsBetween(0, length, at));
    }
    const count = countOnes(address, LEAF_BYTES);
    total += count;
    if (count == length) ones |= u64(1) << leaf;
    else if (count > 0) {
      memory.copy(bitmap + usize(popcnt(mixed)) * LEAF_BYTES, address, LEAF_BYTES);
      mixed |= u64(1) << leaf;
    }
  }
  store<u64>(step, mixed);
  store<u64>(step, ones, 8);
  return total;
}
