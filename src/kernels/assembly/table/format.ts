import { halfStepOf, lostInProduct } from "./exact";
import { MAX_EXACT_POWER, powerOfTen } from "./powers";

// As in src/table/write/render.ts.
const NUMBER = 0;
const DATE = 1;
const TIME = 3;

const YEAR_1_MS: f64 = -62135596800000;
const YEAR_10000_MS: f64 = 253402300799000;

/** The sixteen digits of `high * 10^8 + low`, a byte each. */
function digitsOf(high: u32, low: u32): v128 {
  const first = u64(high / 10000) | (u64(high % 10000) << 32);
  const fours = i64x2.replace_lane(i64x2.splat(first), 1, u64(low / 10000) | (u64(low % 10000) << 32));
  const hundreds = i32x4.shr_u(i32x4.dot_i16x8_s(fours, i32x4.splat(10486)), 20);
  const pairs = v128.or(hundreds, i32x4.shl(i16x8.sub(fours, i16x8.mul(hundreds, i16x8.splat(100))), 16));
  const tens = i16x8.shr_u(i16x8.mul(pairs, i16x8.splat(103)), 10);
  return v128.or(tens, i16x8.shl(i16x8.sub(pairs, i16x8.mul(tens, i16x8.splat(10))), 8));
}

function putLast(at: usize, digits: v128, count: i32): usize {
  const wanted = i8x16.sub(
    i8x16(16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31),
    i8x16.splat(i8(count)),
  );
  v128.store(at, v128.or(i8x16.swizzle(digits, wanted), i8x16.splat(48)));
  return at + count;
}

function putPadded(at: usize, value: u32, count: i32): usize {
  return inline.always(putLast(at, inline.always(digitsOf(0, value)), count));
}

/** The digits of a whole double below 2^53. */
function digitsOfWhole(value: f64): v128 {
  const high = floor(value / 1e8);
  return inline.always(digitsOf(i32(high), i32(value - high * 1e8)));
}

/** The 16 or 17 digits after the point that are the fewest to give a double back, and the nearest. 0 if in doubt. */
function putLongFraction(at: usize, size: f64, wholeDigits: i32): usize {
  let decimals = 16 - wholeDigits;
  if (wholeDigits == 0) for (decimals = 15; size * powerOfTen(decimals - 14) < 1; ) decimals++;
  // Below a power of two the doubles lie closer together.
  if (!(reinterpret<u64>(size) << 12)) return 0;
  for (; decimals <= MAX_EXACT_POWER; decimals++) {
    const power = powerOfTen(decimals);
    const rounded = nearest(size * power);
    const rest = size * power - rounded + lostInProduct(size, power);
    const error = abs(rest - nearest(rest));
    const halfStep = halfStepOf(size) * power;
    if (error > halfStep * 1.000001) continue;
    if (error > min(halfStep, 0.5) * 0.999999) return 0;
    const mantissa = i64(rounded) + i64(nearest(rest));
    const high = u32(mantissa / 100000000);
    const digits = digitsOf(high % 100000000, u32(mantissa - i64(high) * 100000000));
    const to = decimals > 16 ? putPadded(at, high / 100000000, decimals - 16) : at;
    return putLast(to, digits, min(decimals, 16));
  }
  return 0;
}

/** Returns 0 for a value that needs an exponent, or whose last digit is in doubt. */
function putNumber(out: usize, value: f64): usize {
  const size = abs(value);
  if (size > 9007199254740991) return 0;
  store<u8>(out, 45);
  const whole = floor(size);
  const digits = inline.always(digitsOfWhole(whole));
  const count = 16 - ctz(i8x16.bitmask(i8x16.gt_s(digits, i8x16.splat(0))) | 0x8000);
  const point = inline.always(putLast(out + usize(value < 0), digits, count));
  if (whole == size) return point;

  const wholeDigits = whole > 0 ? count : 0;
  if (wholeDigits >= 15 || size < 1e-6) return 0;
  store<u8>(point, 46);
  const power = powerOfTen(15 - wholeDigits);
  const scaled = nearest(size * power);
  if (scaled / power == size) {
    const fraction = inline.always(digitsOfWhole(scaled - whole * power));
    const zeros = clz(i8x16.bitmask(i8x16.gt_s(fraction, i8x16.splat(0)))) - 16;
    return inline.always(putLast(point + 1, fraction, 15 - wholeDigits)) - zeros;
  }
  let to = putLongFraction(point + 1, size, wholeDigits);
  while (to && load<u8>(to - 1) == 48) to--;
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
