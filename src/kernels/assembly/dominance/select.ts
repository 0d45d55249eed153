// Picks the highest of a rank's 32-bit keys. The leaders are those above a cutoff, and those at it before row `end`.
// A key of −1 takes no part, and the array is padded with them to a multiple of 16.

export function countAtLeast(keys: usize, count: u32, least: i32): u32 {
  const floor = i32x4.splat(least - 1);
  let sums = i32x4.splat(0);
  for (let at = keys; at < keys + 4 * count; at += 64) {
    const first = i32x4.add(i32x4.gt_s(v128.load(at), floor), i32x4.gt_s(v128.load(at, 16), floor));
    const second = i32x4.add(i32x4.gt_s(v128.load(at, 32), floor), i32x4.gt_s(v128.load(at, 48), floor));
    sums = i32x4.sub(sums, i32x4.add(first, second));
  }
  sums = i32x4.add(sums, v128.shuffle<u32>(sums, sums, 2, 3, 0, 1));
  return i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1);
}

/** The row after the first `wanted` keys that equal the cutoff. */
export function endOfTies(keys: usize, count: u32, cutoff: i32, wanted: i32): u32 {
  let row: u32 = 0;
  for (; row < count && wanted > 0; row++) wanted -= <i32>(load<i32>(keys + 4 * row) == cutoff);
  return row;
}

function leads(keys: usize, row: u32, cutoff: i32, end: u32): bool {
  return load<i32>(keys + 4 * row) > cutoff - <i32>(row < end);
}

export function listLeaders(keys: usize, count: u32, cutoff: i32, end: u32, rows: usize): u32 {
  let listed: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (inline.always(leads(keys, row, cutoff, end))) store<u32>(rows + 4 * listed++, row);
  }
  return listed;
}

export function dropOthers(keys: usize, count: u32, cutoff: i32, end: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    store<i32>(keys + 4 * row, load<i32>(keys + 4 * row) | (<i32>inline.always(leads(keys, row, cutoff, end)) - 1));
  }
}
