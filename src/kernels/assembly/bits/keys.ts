// Between numbers and their codes. A key is a signed 64-bit integer in the numbers' order, and a code counts the steps
// from the lowest key. Gaps are a byte for each row.

/** Flips the magnitude of a negative double's bits, so that they order as an integer does. It is its own inverse. */
function ordered(bits: i64): i64 {
  return bits ^ ((bits >> 63) & i64.MAX_VALUE);
}

function isGap(value: f64): bool {
  return !(value <= Infinity);
}

/** Keys that are the numbers times `factor`. False if one would not give its number back, or lies beyond `limit`. */
export function scaleNumbers(keys: usize, gaps: usize, numbers: usize, rows: u32, factor: f64, limit: f64): bool {
  for (let row: usize = 0; row < rows; row++) {
    const value = load<f64>(numbers + 8 * row);
    const gap = isGap(value);
    const scaled = gap ? 0 : nearest(value * factor);
    if (!gap && (scaled / factor != value || abs(scaled) > limit)) return false;
    store<i64>(keys + 8 * row, i64(scaled));
    store<u8>(gaps + row, gap);
  }
  return true;
}

export function orderNumbers(keys: usize, gaps: usize, numbers: usize, rows: u32): void {
  for (let row: usize = 0; row < rows; row++) {
    const value = load<f64>(numbers + 8 * row);
    store<i64>(keys + 8 * row, value == 0 ? 0 : ordered(reinterpret<i64>(value)));
    store<u8>(gaps + row, isGap(value));
  }
}

/** Writes the lowest key, the highest, and the greatest step that leads to all of them, which is 0 if they are equal. */
export function surveyKeys(out: usize, keys: usize, gaps: usize, rows: u32): void {
  let lowest = i64.MAX_VALUE;
  let highest = i64.MIN_VALUE;
  let step: u64 = 0;
  for (let row: usize = 0; row < rows; row++) {
    if (load<u8>(gaps + row)) continue;
    const key = load<i64>(keys + 8 * row);
    if (step != 1 && lowest <= highest) {
      let other = u64(key > lowest ? key - lowest : lowest - key);
      while (step) {
        const rest = other % step;
        other = step;
        step = rest;
      }
      step = other;
    }
    lowest = min(lowest, key);
    highest = max(highest, key);
  }
  store<i64>(out, lowest);
  store<i64>(out, highest, 8);
  store<u64>(out, step, 16);
}

/** In place. A gap gets the code 0. */
export function keysToCodes(keys: usize, gaps: usize, rows: u32, base: i64, step: u64): void {
  for (let row: usize = 0; row < rows; row++) {
    const distance = load<u8>(gaps + row) ? 0 : u64(load<i64>(keys + 8 * row) - base);
    store<u64>(keys + 8 * row, step == 1 ? distance : distance / step);
  }
}

export function codesToKeys(keys: usize, codes: usize, width: usize, rows: u32, base: i64, step: u64): void {
  const mask = ~u64(0) >> (64 - 8 * width);
  for (let row: usize = 0; row < rows; row++) {
    store<i64>(keys + 8 * row, base + i64((load<u64>(codes + width * row) & mask) * step));
  }
}

/** In place. A `factor` of 0 stands for keys from `orderNumbers`. */
export function keysToNumbers(keys: usize, gaps: usize, rows: u32, factor: f64): void {
  for (let row: usize = 0; row < rows; row++) {
    const key = load<i64>(keys + 8 * row);
    const value = factor == 0 ? reinterpret<f64>(ordered(key)) : factor == 1 ? f64(key) : f64(key) / factor;
    store<f64>(keys + 8 * row, load<u8>(gaps + row) ? f64.NaN : value);
  }
}
