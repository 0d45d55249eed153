// Puts the rows in k-d order, and boxes them sixteen at a time. A block holds sixteen entries: for each pair of columns,
// 64 bytes with both codes of every entry. Level 0 has an entry for each row, and each level above has one for each
// block below it, with the lowest codes in one block and the highest in another.
import { caps, columns, encode, ROW_GAP, rows, values } from "./space";

export const FAN: usize = 16;
/** A level is the addresses of its lowest and highest codes, and its number of entries. */
export const LEVEL_BYTES: usize = 12;
const SAMPLED_PAIRS: usize = 32;

export let levels: usize = 0;
export let top: usize = 0;
/** 8 bytes for each entry of level 0, which start with its row. */
export let order: usize = 0;
/** What `encode` said of any row. */
export let rowFlags: u32 = 0;
let codes: usize = 0;
let seed: u32 = 1;

function randomBelow(count: usize): usize {
  seed = seed * 1664525 + 1013904223;
  return <usize>((<u64>seed * <u64>count) >> 32);
}

function codesAt(place: usize): usize {
  return codes + <usize>load<u32>(order + (place << 3)) * (columns << 1);
}

/** The column in which some pairs of the rows differ the most. Looks at four columns at a time. */
function widestColumn(from: usize, count: usize, spreads: usize): usize {
  memory.fill(spreads, 0, columns << 2);
  for (let pair = min(SAMPLED_PAIRS, count >> 1); pair > 0; pair--) {
    const left = codesAt(from + randomBelow(count));
    const right = codesAt(from + randomBelow(count));
    for (let at: usize = 0; at < columns << 1; at += 8) {
      const apart = i32x4.abs(i32x4.sub(v128.load16x4_u(left + at), v128.load16x4_u(right + at)));
      const capped = i32x4.min_u(apart, v128.load16x4_u(caps + at));
      const spread = spreads + (at << 1);
      v128.store(spread, i32x4.add(v128.load(spread), i32x4.shr_u(i32x4.dot_i16x8_s(capped, capped), 2)));
    }
  }
  let widest: usize = 0;
  for (let column: usize = 1; column < columns; column++) {
    if (load<u32>(spreads + (column << 2)) > load<u32>(spreads + (widest << 2))) widest = column;
  }
  return widest;
}

/** Moves the lowest keys in front of the address `cut`. No two keys are equal, as each ends in its row. */
function partitionAt(start: usize, cut: usize, end: usize): void {
  while (start < cut && cut < end) {
    const last = end - 8;
    const chosen = start + (randomBelow((end - start) >> 3) << 3);
    const pivot = load<u64>(chosen);
    store<u64>(chosen, load<u64>(last));
    let low = start;
    for (let at = start; at < last; at += 8) {
      const key = load<u64>(at);
      store<u64>(at, load<u64>(low));
      store<u64>(low, key);
      low += (<usize>(key < pivot)) << 3;
    }
    store<u64>(last, load<u64>(low));
    store<u64>(low, pivot);
    if (low < cut) start = low + 8;
    else end = low;
  }
}

/** The left part is a power of two, so that every block of every level is a subtree. */
function split(from: usize, count: usize, spreads: usize): void {
  if (count <= FAN) return;
  const column = widestColumn(from, count, spreads) << 1;
  for (let place = from; place < from + count; place++) {
    store<u32>(order + (place << 3), load<u16>(codesAt(place) + column), 4);
  }
  const left = (<usize>1) << (31 - clz(count - 1));
  partitionAt(order + (from << 3), order + ((from + left) << 3), order + ((from + count) << 3));
  split(from, left, spreads);
  split(from + left, count - left, spreads);
}

function blocksFor(entries: usize): usize {
  return (entries + FAN - 1) / FAN;
}

function entryIn(blocks: usize, entry: usize): usize {
  return blocks + (entry / FAN) * (columns << 5) + ((entry % FAN) << 2);
}

function extreme(a: v128, b: v128, highest: bool): v128 {
  return highest ? i16x8.max_u(a, b) : i16x8.min_u(a, b);
}

/** Copies of the last entry fill the last block. */
function boxBlocks(out: usize, blocks: usize, count: usize, highest: bool): void {
  for (let entry: usize = 0; entry < blocksFor(count) * FAN; entry++) {
    const block = blocks + min(entry, count - 1) * (columns << 5);
    const box = entryIn(out, entry);
    for (let at: usize = 0; at < columns << 5; at += 64) {
      let edge = v128.load(block + at);
      for (let part: usize = 16; part < 64; part += 16) edge = extreme(edge, v128.load(block + at + part), highest);
      edge = extreme(edge, i32x4.shuffle(edge, edge, 2, 3, 0, 1), highest);
      edge = extreme(edge, i32x4.shuffle(edge, edge, 1, 0, 3, 2), highest);
      store<u32>(box + at, i32x4.extract_lane(edge, 0));
    }
  }
}

/** `blocks` takes the tree, and `scratch` 2 bytes for each cell and 4 for each column. */
export function buildTree(table: usize, places: usize, blocks: usize, scratch: usize): void {
  levels = table;
  order = places;
  codes = scratch;
  for (let row: usize = 0; row < rows; row++) {
    store<u32>(order + (row << 3), <u32>row);
    rowFlags |= encode(codesAt(row), values + row * (columns << 3), ROW_GAP);
  }
  split(0, rows, codes + rows * (columns << 1));
  for (let place: usize = 0; place < blocksFor(rows) * FAN; place++) {
    const row = codesAt(min(place, rows - 1));
    const entry = entryIn(blocks, place);
    for (let at: usize = 0; at < columns << 1; at += 4) store<u32>(entry + (at << 4), load<u32>(row + at));
  }

  let lows = blocks;
  let highs = blocks;
  for (let entries = rows; ; top++) {
    const level = levels + top * LEVEL_BYTES;
    store<u32>(level, lows);
    store<u32>(level, highs, 4);
    store<u32>(level, entries, 8);
    if (entries <= FAN) return;
    entries = blocksFor(entries);
    const nextLows = highs + entries * (columns << 5);
    const nextHighs = nextLows + blocksFor(entries) * (columns << 5);
    boxBlocks(nextLows, lows, entries, false);
    boxBlocks(nextHighs, highs, entries, true);
    lows = nextLows;
    highs = nextHighs;
  }
}

/** Copies each row's 8 bytes into the tree's order, in which a search reads them. */
export function arrangeMembers(out: usize, members: usize): void {
  for (let at: usize = 0; at < rows << 3; at += 8) {
    store<u64>(out + at, load<u64>(members + ((<usize>load<u32>(order + at)) << 3)));
  }
}
