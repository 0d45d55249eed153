import {
  CODE,
  DATE,
  DATETIME,
  DAY_FIRST,
  DAY_OR_MONTH,
  digitAt,
  GAP,
  isGap,
  LONG,
  MONTH_FIRST,
  TIME,
  ZONED,
} from "./cells";
import { noteDecimals } from "./numbers";
import { powerOfTen } from "./powers";

const HYPHEN: u32 = 45;
const PLUS: u32 = 43;
const POINT: u32 = 46;
const SLASH: u32 = 47;
const SPACE: u32 = 32;
const COLON: u32 = 58;
const INVALID: u32 = 10000;

// How to read a date that ends with its year, as in src/table/builders/numbers.ts.
const NEVER = 0;
const MONTH_BEFORE_DAY = 2;
const STATED = 4;

let days = 0;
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

function setDays(year: u32, month: u32, day: u32): bool {
  days = inline.always(daysOf(year, month, day));
  return year - 1 < 9999 && month - 1 < 12 && day - 1 < inline.always(daysIn(year, month));
}

/** Of one or two digits. */
function skipShort(at: usize): usize {
  return at + 1 + usize(digitAt(at + 1) <= 9);
}

function shortValue(at: usize, end: usize): u32 {
  return end - at == 2 ? inline.always(twoDigits(at)) : select(digitAt(at), INVALID, digitAt(at) <= 9);
}

/** Reads a date such as 3/14/2020 into `days`, and returns its end, or 0. */
function takeYearLast(start: usize, end: usize, order: i32): usize {
  const firstEnd = skipShort(start);
  const secondEnd = skipShort(firstEnd + 1);
  const separator = u32(load<u8>(firstEnd));
  if (separator - HYPHEN > 2 || load<u8>(secondEnd) != separator || secondEnd + 3 > end) return 0;
  const first = shortValue(start, firstEnd);
  const second = shortValue(firstEnd + 1, secondEnd);
  let year = twoDigits(secondEnd + 1);
  let at = secondEnd + 3;
  if (at + 2 <= end && digitAt(at) <= 9) {
    year = year * 100 + twoDigits(at);
    at += 2;
  } else {
    year += year < 69 ? 2000 : 1900;
    shape |= CODE;
  }
  let monthFirst = (order & MONTH_BEFORE_DAY) != 0;
  if (!(order & STATED) && first != second) {
    const evident = second > 12 ? MONTH_FIRST : first > 12 || separator == POINT ? DAY_FIRST : DAY_OR_MONTH;
    if (evident != DAY_OR_MONTH) monthFirst = evident == MONTH_FIRST;
    shape |= evident;
  }
  return setDays(year, monthFirst ? first : second, monthFirst ? second : first) ? at : 0;
}

/** A date, a time of day or both, in milliseconds, or NaN. */
function parseTime(start: usize, end: usize, order: i32): f64 {
  let at = start;
  let seconds: i64 = 0;
  shape = 0;
  decimals = 0;
  const separator = u32(load<u8>(at, 4));
  if (end - at >= 10 && (separator == HYPHEN || separator == SLASH) && load<u8>(at, 7) == separator) {
    const year = inline.always(twoDigits(at)) * 100 + inline.always(twoDigits(at + 2));
    if (!inline.always(setDays(year, inline.always(twoDigits(at + 5)), inline.always(twoDigits(at + 8))))) return NaN;
    at += 10;
  } else if (order != NEVER && load<u8>(skipShort(at)) != COLON) {
    at = takeYearLast(at, end, order);
    if (!at) return NaN;
  }
  const dated = at > start;
  if (dated) {
    seconds = i64(days) * 86400;
    if (at == end) {
      shape |= DATE;
      return f64(seconds * 1000);
    }
    if (load<u8>(at) != 84 && load<u8>(at) != SPACE) return NaN;
    at++;
  }
  const hourEnd = inline.always(skipShort(at));
  if (hourEnd + 3 > end || load<u8>(hourEnd) != COLON) return NaN;
  let hour = inline.always(shortValue(at, hourEnd));
  const minute = inline.always(twoDigits(hourEnd + 1));
  let second: u32 = 0;
  let fraction: u32 = 0;
  at = hourEnd + 3;
  if (at + 3 <= end && load<u8>(at) == COLON) {
    second = inline.always(twoDigits(at + 1));
    at += 3;
    if (at < end && load<u8>(at) == POINT) {
      for (at++; at < end && digitAt(at) <= 9; at++, decimals++) fraction = fraction * 10 + digitAt(at);
      if (decimals == 0 || decimals > 9) return NaN;
    }
  }
  if (at + 3 == end && load<u8>(at) == SPACE && load<u8>(at, 2) == 77) {
    const half = load<u8>(at, 1);
    if (hour > 12 || (half != 65 && half != 80)) return NaN;
    hour = (hour % 12) + (half == 80 ? 12 : 0);
    at = end;
  }
  shape |= !dated ? TIME : at < end ? ZONED : DATETIME;
  if (hour > 23 || minute > 59 || second > 59) return NaN;
  seconds += hour * 3600 + minute * 60 + second;
  if (at < end) {
    if (!dated) return NaN;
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

/** The shape of a date or time that is written as programs write them, or 0. */
export function isoShapeOf(start: usize, end: usize): i32 {
  const likely = load<u8>(start, 4) == HYPHEN || (load<u8>(start, 2) == COLON && load<u8>(start, 5) == COLON);
  return likely && !Number.isNaN(parseTime(start, end, NEVER)) ? shape : 0;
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
  order: i32,
): i32 {
  for (let entry = ends + usize(row) * stride; row < rows; row++, entry += stride) {
    const start = usize(load<u32>(entry)) + 1;
    const end = usize(load<u32>(entry, 4)) - trim;
    const value = tokensFirst && isGap(start, end - start, tokens) ? NaN : inline.always(parseTime(start, end, order));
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
