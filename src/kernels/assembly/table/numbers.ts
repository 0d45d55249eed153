import { DIGITS, digitAt, FRACTION, GAP, isGap, LEADING_ZERO, LONG, THREE_DECIMALS } from "./cells";
import { MAX_EXACT_POWER, powerOfTen } from "./powers";

const MINUS: u32 = 45;
const PLUS: u32 = 43;
const MAX_SAFE: u64 = 9007199254740991;

let decimals = 0;
let longShape = 0;
let longDecimals = 0;

export function noteDecimals(count: i32): void {
  if (count > decimals) decimals = count;
}

/** The most digits after the point since the last call. */
export function takeDecimals(): i32 {
  const most = decimals;
  decimals = 0;
  return most;
}

function shapeOf(whole: i32, fraction: i32, first: u32): i32 {
  const zero = i32(first == 48);
  const grouped = i32(fraction == 3) & i32(u32(whole - 1) < 3) & (zero ^ 1);
  return DIGITS | select(FRACTION << grouped, 0, fraction > 0) | select(LEADING_ZERO, 0, zero & i32(whole > 1));
}

function upperHalf(value: f64): f64 {
  const scaled = value * 134217729.0;
  return scaled - (scaled - value);
}

/** Correctly rounded, by dividing in twice the precision (Dekker). NaN where that is too near a tie to tell. */
function divide(mantissa: u64, divisor: f64): f64 {
  const high = f64(i64(mantissa >> 11)) * 2048;
  const quotient = high / divisor;
  const product = quotient * divisor;
  const q = upperHalf(quotient);
  const d = upperHalf(divisor);
  const lost = q * d - product + q * (divisor - d) + (quotient - q) * d + (quotient - q) * (divisor - d);
  const correction = (high - product - lost + f64(i32(mantissa & 2047))) / divisor;
  const result = quotient + correction * 1.000000001;
  return result == quotient + correction * 0.999999999 ? result : NaN;
}

function areEightDigits(word: u64): bool {
  return !(((word + 0x4646464646464646) | (word - 0x3030303030303030)) & 0x8080808080808080);
}

function eightDigits(word: u64): u64 {
  const pairs = ((word & 0x0f0f0f0f0f0f0f0f) * 2561) >> 8;
  const fours = ((pairs & 0x00ff00ff00ff00ff) * 6553601) >> 16;
  return ((fours & 0x0000ffff0000ffff) * 42949672960001) >> 32;
}

/** Up to 19 digits and an exponent, or NaN. */
function parseLong(start: usize, end: usize, mark: u32): f64 {
  let mantissa: u64 = 0;
  let at = start;
  for (; at < end && digitAt(at) <= 9; at++) mantissa = mantissa * 10 + digitAt(at);
  const whole = i32(at - start);
  if (whole == 0 || whole > 19) return NaN;
  let fraction = 0;
  let digits = whole;
  if (at < end && load<u8>(at) == mark) {
    const first = ++at;
    if (mantissa == 0) {
      digits = 0;
      while (at < end && digitAt(at) == 0) at++;
    }
    const significant = at;
    for (; at + 8 <= end && areEightDigits(load<u64>(at)); at += 8) {
      mantissa = mantissa * 100000000 + inline.always(eightDigits(load<u64>(at)));
    }
    for (; at < end && digitAt(at) <= 9; at++) mantissa = mantissa * 10 + digitAt(at);
    fraction = i32(at - first);
    digits += i32(at - significant);
    if (fraction == 0 || digits > 19) return NaN;
  }
  let scale = fraction;
  longShape = inline.always(shapeOf(whole, fraction, load<u8>(start)));
  if (at < end) {
    const sign = u32(load<u8>(at, 1));
    if ((load<u8>(at) | 32) != 101 || (sign != MINUS && sign != PLUS) || end - at != 4) return NaN;
    if (digitAt(at + 2) > 9 || digitAt(at + 3) > 9) return NaN;
    const exponent = i32(digitAt(at + 2) * 10 + digitAt(at + 3));
    scale += sign == MINUS ? exponent : -exponent;
    if (longShape & THREE_DECIMALS) longShape ^= THREE_DECIMALS | FRACTION;
  }
  if (abs(scale) > MAX_EXACT_POWER) return NaN;
  if (digits > 15 && fraction > 0) longShape |= LONG;
  longDecimals = scale;
  const power = powerOfTen(abs(scale));
  const exact = f64(i64(mantissa));
  const value =
    mantissa > MAX_SAFE ? (scale > 0 ? divide(mantissa, power) : NaN) : scale < 0 ? exact * power : exact / power;
  return value <= f64(MAX_SAFE) ? value : NaN;
}

/**
 * Writes a double for each cell from `row` on, and returns the row of the first cell whose shape is not `allowed`.
 * With `tokensFirst`, a token such as -999 is a gap although it is a number.
 */
export function parseNumbers(
  ends: usize,
  stride: usize,
  trim: usize,
  row: i32,
  rows: i32,
  out: usize,
  allowed: i32,
  tokens: usize,
  tokensFirst: bool,
  mark: u32,
): i32 {
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const zeros = i8x16.splat(48);
  const nines = i8x16.splat(9);
  const marks = i8x16.splat(i8(mark - 48));
  const tens = i16x8.splat(0x0a01);
  const hundreds = i32x4.splat(0x00010064);
  const myriads = i32x4.splat(0x00012710);
  let most = 0;
  for (let entry = ends + usize(row) * stride; row < rows; row++, entry += stride) {
    const cell = usize(load<u32>(entry)) + 1;
    const end = usize(load<u32>(entry, 4)) - trim;
    const to = out + (usize(row) << 3);
    const negative = usize(load<u8>(cell) == MINUS);
    const start = cell + negative;
    const length = i32(end - start);
    if (length > 0 && !(tokensFirst && isGap(cell, end - cell, tokens))) {
      let value: f64 = NaN;
      let fraction = 0;
      let shape = 0;
      if (length <= 16) {
        // The cell's digits, flush right in one vector, with zeros before them.
        let digits = v128.and(i8x16.sub(v128.load(end - 16), zeros), i8x16.gt_s(lanes, i8x16.splat(i8(15 - length))));
        const marked = i8x16.bitmask(i8x16.eq(digits, marks));
        let whole = length;
        if (marked) {
          fraction = 15 - ctz(marked);
          whole = select(length - fraction - 1, 0, fraction > 0);
          const moved = i8x16.shuffle(
            i8x16.splat(0),
            digits,
            15,
            16,
            17,
            18,
            19,
            20,
            21,
            22,
            23,
            24,
            25,
            26,
            27,
            28,
            29,
            30,
          );
          digits = v128.bitselect(digits, moved, i8x16.gt_s(lanes, i8x16.splat(i8(15 - fraction))));
        }
        if (whole > 0 && !v128.any_true(i8x16.sub_sat_u(digits, nines))) {
          const fours = i32x4.dot_i16x8_s(i16x8.shr_u(i16x8.mul(digits, tens), 8), hundreds);
          const eights = u64(i64x2.extract_lane(i32x4.dot_i16x8_s(i16x8.narrow_i32x4_u(fours, fours), myriads), 0));
          const mantissa = u64(u32(eights)) * 100000000 + (eights >> 32);
          if (mantissa <= MAX_SAFE) value = f64(i64(mantissa));
          if (marked) value /= powerOfTen(fraction);
          shape = inline.always(shapeOf(whole, fraction, load<u8>(start)));
        }
      }
      if (!shape && length > 4) {
        value = parseLong(start, end, mark);
        shape = longShape;
        fraction = longDecimals;
      }
      if (!Number.isNaN(value)) {
        if (shape & ~allowed) break;
        most = max(most, fraction);
        store<u64>(to, reinterpret<u64>(value) | (u64(negative & usize(value != 0)) << 63));
        continue;
      }
    }
    if (!(allowed & GAP) || !inline.always(isGap(cell, end - cell, tokens))) break;
    store<f64>(to, NaN);
  }
  noteDecimals(most);
  return row;
}
