import { DATE, DATETIME, digitAt, GAP, isGap, LONG, TIME, ZONED } from "./cells";
import { noteDecimals } from "./numbers";
import { powerOfTen } from "./powers";

const HYPHEN: u32 = 45;
const PLUS: u32 = 43;
const POINT: u32 = 46;
const COLON: u32 = 58;
const INVALID: u32 = 10000;

let shape = 0;
let decimals = 0;

function twoDigits(at: usize): u32 {
  const pair = u32(load<u16>(at)) ^ 0x3030;
  return select(INVALID, (pair & 0xff) * 10 + (pair >> 8), (pair | (pair + 0x0606)) & 0xf0f0);
}

/** Counts from 1970, with years that start in March so that the leap day comes last. */
function daysOf(year: u32, month: u32, day: u32): i32 {
  const y = year - u32(month <= 2);
  const m = select(month + 9, month - 3, month <= 2);
  return i32(y * 365 + y / 4 - y / 100 + y / 400 + (153 * m + 2) / 5 + day) - 719469;
}

function daysIn(year: u32, month: u32): u32 {
  if (month == 2) return 28 + u32(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
  return 30 + ((month + (month >> 3)) & 1);
}

/** An ISO 8601 date, time of day or both, in milliseconds, or NaN. */
function parseTime(start: usize, end: usize): f64 {
  let at = start;
  let seconds: i64 = 0;
  shape = TIME;
  decimals = 0;
  if (end - at >= 10 && load<u8>(at, 4) == HYPHEN && load<u8>(at, 7) == HYPHEN) {
    const year = inline.always(twoDigits(at)) * 100 + inline.always(twoDigits(at + 2));
    const month = inline.always(twoDigits(at + 5));
    const day = inline.always(twoDigits(at + 8));
    if (year - 1 >= 9999 || month - 1 >= 12 || day - 1 >= inline.always(daysIn(year, month))) return NaN;
    seconds = i64(inline.always(daysOf(year, month, day))) * 86400;
    shape = DATE;
    if (end - at == 10) return f64(seconds * 1000);
    if (load<u8>(at, 10) != 84 && load<u8>(at, 10) != 32) return NaN;
    shape = DATETIME;
    at += 11;
  }
  if (at + 5 > end || load<u8>(at, 2) != COLON) return NaN;
  const hour = inline.always(twoDigits(at));
  const minute = inline.always(twoDigits(at + 3));
  let second: u32 = 0;
  let fraction: u32 = 0;
  at += 5;
  if (at + 3 <= end && load<u8>(at) == COLON) {
    second = inline.always(twoDigits(at + 1));
    at += 3;
    if (at < end && load<u8>(at) == POINT) {
      for (at++; at < end && digitAt(at) <= 9; at++, decimals++) fraction = fraction * 10 + digitAt(at);
      if (decimals == 0 || decimals > 9) return NaN;
    }
  }
  if (hour > 23 || minute > 59 || second > 59) return NaN;
  seconds += hour * 3600 + minute * 60 + second;
  if (at < end) {
    if (shape == TIME) return NaN;
    shape = ZONED;
    const sign = u32(load<u8>(at));
    if (sign == PLUS || sign == HYPHEN) {
      const length = end - at;
      if (length != 3 && length != 5 && (length != 6 || load<u8>(at, 3) != COLON)) return NaN;
      const hours = twoDigits(at + 1);
      const minutes = length == 3 ? 0 : twoDigits(end - 2);
      if (hours > 23 || minutes > 59) return NaN;
      seconds += i64(hours * 3600 + minutes * 60) * (sign == PLUS ? -1 : 1);
    } else if (sign != 90 || at + 1 != end) return NaN;
  }
  if (decimals == 0) return f64(seconds * 1000);
  if (decimals > 3) shape |= LONG;
  return f64(seconds * 1000) + (f64(fraction) * 1000) / powerOfTen(decimals);
}

/** As `parseNumbers`, for dates and times. */
export function parseTimes(
  ends: usize,
  stride: usize,
  trim: usize,
  row: i32,
  rows: i32,
  out: usize,
  allowed: i32,
  tokens: usize,
  tokensFirst: bool,
): i32 {
  for (let entry = ends + usize(row) * stride; row < rows; row++, entry += stride) {
    const start = usize(load<u32>(entry)) + 1;
    const end = usize(load<u32>(entry, 4)) - trim;
    const value = tokensFirst && isGap(start, end - start, tokens) ? NaN : inline.always(parseTime(start, end));
    if (Number.isNaN(value)) {
      if (!(allowed & GAP) || !isGap(start, end - start, tokens)) break;
    } else {
      if (shape & ~allowed) break;
      noteDecimals(decimals);
    }
    store<f64>(out + (usize(row) << 3), value);
  }
  return row;
}
