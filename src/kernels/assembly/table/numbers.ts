import { CODE, DIGITS, digitAt, FRACTION, GAP, isGap, LONG, THREE_DECIMALS } from "./cells";
import { halfStepOf, lostInProduct } from "./exact";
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
  return DIGITS | select(FRACTION << grouped, 0, fraction > 0) | select(CODE, 0, zero & i32(whole > 1));
}

/** What `divide` rounded away, in units of the dividend. */
let residue: f64 = 0;

/** Correctly rounded, by dividing in twice the precision. NaN where that is too near a tie to tell. */
function divide(mantissa: u64, divisor: f64): f64 {
  const below = select<u64>(2047, 0, mantissa > MAX_SAFE);
  const high = mantissa > MAX_SAFE ? f64(i64(mantissa >> 11)) * 2048 : f64(i64(mantissa));
  const quotient = high / divisor;
  const product = quotient * divisor;
  const lost = inline.always(lostInProduct(quotient, divisor));
  const remainder = high - product - lost + f64(i32(mantissa & below));
  const correction = remainder / divisor;
  const result = quotient + correction * 1.000000001;
  residue = remainder + (quotient - result) * divisor;
  return result == quotient + correction * 0.999999999 ? result : NaN;
}

/** Whether `value` prints as the digits it came from: no other as long is nearer, and none shorter rounds to it. */
function printsAs(mantissa: u64, divisor: f64, value: f64): bool {
  const halfStep = halfStepOf(value) * divisor * 1.000001;
  const last = f64(i32(mantissa % 10)) - residue;
  return abs(residue) < 0.499999 && last > halfStep && 10 - last > halfStep;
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
function parseLong(start: usize, end: usize, mark: u32, allowed: i32): f64 {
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
    if (at < end && end - at < 8 && end - significant >= 8 && areEightDigits(load<u64>(end - 8))) {
      // The last few digits in one step, since a loop over them would end unpredictably.
      const rest = i32(end - at);
      const word = load<u64>(end - 8) & (u64(-1) << (64 - 8 * rest));
      mantissa = mantissa * u64(i64(powerOfTen(rest))) + inline.always(eightDigits(word));
      at = end;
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
    if ((load<u8>(at) | 32) != 101) return NaN;
    at += sign == MINUS || sign == PLUS ? 2 : 1;
    if (u32(end - at - 1) > 1 || digitAt(at) > 9 || digitAt(end - 1) > 9) return NaN;
    const exponent = i32(end - at == 2 ? digitAt(at) * 10 + digitAt(at + 1) : digitAt(at));
    scale += sign == MINUS ? exponent : -exponent;
    if (longShape & THREE_DECIMALS) longShape ^= THREE_DECIMALS | FRACTION;
  }
  if (abs(scale) > MAX_EXACT_POWER) return NaN;
  longDecimals = scale;
  const power = powerOfTen(abs(scale));
  const inDoubt = digits > 15 && !(allowed & LONG);
  let value = f64(i64(mantissa));
  if (mantissa <= MAX_SAFE && !inDoubt) value = scale < 0 ? value * power : value / power;
  else value = scale > 0 ? inline.always(divide(mantissa, power)) : NaN;
  if (inDoubt && !printsAs(mantissa, power, value)) longShape |= LONG;
  return value <= f64(MAX_SAFE) ? value : NaN;
}

/** Takes cells two at a time while both are integers of up to 15 digits with no sign, and returns the next row. */
function takeIntegers(ends: usize, stride: usize, trim: usize, row: i32, rows: i32, out: usize): i32 {
  const distances = i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  const zeros = i8x16.splat(48);
  const nines = i8x16.splat(9);
  const tens = i16x8.splat(0x0a01);
  const hundreds = i32x4.splat(0x00010064);
  const myriads = i32x4.splat(0x00012710);
  const upper = f64x2.splat(1e8);
  for (let entry = ends + usize(row) * stride; row + 2 <= rows; row += 2, entry += 2 * stride) {
    const beforeA = usize(load<u32>(entry));
    const beforeB = usize(load<u32>(entry + stride));
    const endA = usize(load<u32>(entry, 4)) - trim;
    const endB = usize(load<u32>(entry + stride, 4)) - trim;
    // One less than the lengths.
    const lastA = u32(endA - beforeA - 2);
    const lastB = u32(endB - beforeB - 2);
    const a = v128.andnot(i8x16.sub(v128.load(endA - 16), zeros), i8x16.gt_s(distances, i8x16.splat(i8(lastA))));
    const b = v128.andnot(i8x16.sub(v128.load(endB - 16), zeros), i8x16.gt_s(distances, i8x16.splat(i8(lastB))));
    if (lastA > 14 || lastB > 14 || v128.any_true(i8x16.sub_sat_u(i8x16.max_u(a, b), nines))) break;
    // A leading zero is the one way for "0" and a length above 1 to meet.
    if (((u32(load<u8>(beforeA, 1)) - 48) << 4) + lastA - 1 < 15) break;
    if (((u32(load<u8>(beforeB, 1)) - 48) << 4) + lastB - 1 < 15) break;
    const foursA = i32x4.dot_i16x8_s(i16x8.shr_u(i16x8.mul(a, tens), 8), hundreds);
    const foursB = i32x4.dot_i16x8_s(i16x8.shr_u(i16x8.mul(b, tens), 8), hundreds);
    const eights = i32x4.dot_i16x8_s(i16x8.narrow_i32x4_u(foursA, foursB), myriads);
    const high = f64x2.convert_low_i32x4_s(v128.shuffle<i32>(eights, eights, 0, 2, 0, 2));
    const low = f64x2.convert_low_i32x4_s(v128.shuffle<i32>(eights, eights, 1, 3, 1, 3));
    v128.store(out + (usize(row) << 3), f64x2.add(f64x2.mul(high, upper), low));
  }
  return row;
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
  // The loop for integers is dropped when its runs are too short to pay for leaving it.
  let credit = allowed & DIGITS && !tokensFirst ? 64 : 0;
  for (; row < rows; row++) {
    if (credit > 0) {
      const next = takeIntegers(ends, stride, trim, row, rows, out);
      credit += next - row - 4;
      row = next;
      if (row == rows) break;
    }
    const entry = ends + usize(row) * stride;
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
      if (!shape && length > 2) {
        value = parseLong(start, end, mark, allowed);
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
