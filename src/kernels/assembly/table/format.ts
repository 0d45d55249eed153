import { powerOfTen } from "./powers";

// As in src/table/write/render.ts.
const NUMBER = 0;
const DATE = 1;
const TIME = 3;

const ZEROS: u64 = 0x3030303030303030;
const YEAR_1_MS: f64 = -62135596800000;
const YEAR_10000_MS: f64 = 253402300799000;

/** The eight digits of a value below 10^8, a byte each, with the first in the lowest. */
function digitsOf(value: u32): u64 {
  const fours = u64(value / 10000) | (u64(value % 10000) << 32);
  const hundreds = ((fours * 10486) >> 20) & 0x0000007f0000007f;
  const pairs = hundreds + ((fours - 100 * hundreds) << 16);
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens + ((pairs - 10 * tens) << 8);
}

function putPadded(at: usize, value: u32, count: i32): usize {
  store<u64>(at, (inline.always(digitsOf(value)) + ZEROS) >> (64 - 8 * count));
  return at + count;
}

function putShort(at: usize, value: u32): usize {
  const digits = inline.always(digitsOf(value));
  const skipped = ctz(digits | (u64(1) << 56)) & 56;
  store<u64>(at, (digits + ZEROS) >> skipped);
  return at + 8 - usize(skipped >> 3);
}

/** A value below 10^16. */
function putInteger(at: usize, value: u64): usize {
  if (value < 100000000) return inline.always(putShort(at, u32(value)));
  const high = value / 100000000;
  return inline.always(putPadded(inline.always(putShort(at, u32(high))), u32(value - high * 100000000), 8));
}

/** Returns 0 for a value that needs more than 15 digits or an exponent. */
function putNumber(out: usize, value: f64): usize {
  const size = abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-6)) return 0;
  store<u8>(out, 45);
  const start = out + usize(value < 0);
  const whole = floor(size);
  let to = inline.always(putInteger(start, u64(i64(whole))));
  if (whole == size) return size > 9007199254740992 ? 0 : to;

  const decimals = 15 - (whole > 0 ? i32(to - start) : 0);
  if (decimals < 1) return 0;
  const power = powerOfTen(decimals);
  const scaled = nearest(size * power);
  if (scaled / power != size) return 0;
  // A leading 1 keeps the fraction's zeros, and the point then takes its place.
  const point = to;
  to = putInteger(point, u64(i64(scaled - whole * power + power)));
  store<u8>(point, 46);
  while (load<u8>(to - 1) == 48) to--;
  return to;
}

function putPair(at: usize, separator: u32, value: u32): usize {
  store<u32>(at, separator | ((48 + value / 10) << 8) | ((48 + (value % 10)) << 16));
  return at + 3;
}

/** Works in years that start in March, so that the leap day comes last. */
function putDate(at: usize, daysSince1970: i32): usize {
  const days = u32(daysSince1970 + 719468);
  const inEra = days % 146097;
  const years = (inEra - inEra / 1460 + inEra / 36524 - inEra / 146096) / 365;
  const inYear = inEra - (365 * years + years / 4 - years / 100);
  const months = (5 * inYear + 2) / 153;
  const to = putPadded(at, (days / 146097) * 400 + years + u32(months >= 10), 4);
  return putPair(putPair(to, 45, months < 10 ? months + 3 : months - 9), 45, inYear - (153 * months + 2) / 5 + 1);
}

function putTime(out: usize, value: f64, type: i32, decimals: i32, zoned: bool): usize {
  if (type == TIME ? value < 0 || value >= 360000000 : value < YEAR_1_MS || value >= YEAR_10000_MS) return 0;
  const seconds = floor(value / 1000);
  const micros = u32(floor((value - seconds * 1000) * 1000 + 0.5));
  if (micros >= 1000000) return 0;
  const days = type == TIME ? 0 : floor(seconds / 86400);
  let to = type == TIME ? out : putDate(out, i32(days));
  if (type == DATE) return to;
  const inDay = u32(seconds - days * 86400);
  to = type == TIME ? putPadded(to, inDay / 3600, 2) : putPair(to, 84, inDay / 3600);
  to = putPair(putPair(to, 58, (inDay / 60) % 60), 58, inDay % 60);
  if (micros || decimals) {
    store<u8>(to, 46);
    const shortest = to + 1 + min(decimals, 6);
    to = putPadded(to + 1, micros, 6);
    while (to > shortest && load<u8>(to - 1) == 48) to--;
  }
  store<u8>(to, 90);
  return to + usize(zoned);
}

/** Writes the doubles from `row` on as `formatValue` does, and returns the row of the first that it leaves to it. */
export function formatNumbers(
  values: usize,
  row: i32,
  rows: i32,
  bounds: usize,
  type: i32,
  decimals: i32,
  zoned: bool,
  json: bool,
): i32 {
  let to = usize(load<u32>(bounds + (usize(row) << 2)));
  for (; row < rows; row++) {
    const value = load<f64>(values + (usize(row) << 3));
    if (Number.isNaN(value)) {
      store<u32>(to, 0x6c6c756e);
      if (json) to += 4;
    } else {
      if (type != NUMBER) store<u8>(to, 34);
      to =
        type == NUMBER ? inline.always(putNumber(to, value)) : putTime(to + usize(json), value, type, decimals, zoned);
      if (!to) break;
      if (type != NUMBER && json) store<u8>(to++, 34);
    }
    store<u32>(bounds + (usize(row) << 2), to, 4);
  }
  return row;
}
