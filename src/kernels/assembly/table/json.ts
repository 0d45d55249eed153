// Flat JSON objects, one to a line. Anything else, nested or malformed, is left to JSON.parse.
import { DATE, digitAt, NULL_BYTE, TIME } from "./cells";
import { copy } from "./copy";
import { homeOf, keyOf } from "./dictionary";
import { isoShapeOf } from "./times";

const QUOTE: u32 = 34;
const BACKSLASH: u32 = 92;

// What a value is, as in src/table/feeders/json-lines/objects.ts.
const INTEGER = 1;
const DECIMAL = 2;
const IS_DATE = 4;
const IS_DATETIME = 8;
const IS_TIME = 16;
const TEXT = 32;

/** Where the next unescaped string goes. */
let spare: usize = 0;
let kind = 0;
let index: usize = 0;
let indexBits: u32 = 0;

export function setSpare(address: usize): void {
  spare = address;
}

export function getSpare(): usize {
  return spare;
}

function skipBlanks(from: usize): usize {
  let at = from;
  while (load<u8>(at) == 32) at++;
  return at;
}

function skipDigits(from: usize): usize {
  let at = from;
  while (digitAt(at) <= 9) at++;
  return at;
}

/** The next quote, backslash or control character. Every block ends with a line feed. */
function findSpecial(from: usize): usize {
  let at = from;
  let found = 0;
  do {
    const v = v128.load(at);
    const marks = v128.or(i8x16.eq(v, i8x16.splat(i8(QUOTE))), i8x16.eq(v, i8x16.splat(i8(BACKSLASH))));
    found = i8x16.bitmask(v128.or(marks, i8x16.lt_u(v, i8x16.splat(32))));
    at += 16;
  } while (!found);
  return at - 16 + ctz(found);
}

/** Above 0xffff if they are not four hexadecimal digits. */
function hexAt(from: usize): u32 {
  let value: u32 = 0;
  for (let at = from; at < from + 4; at++) {
    const letter = (u32(load<u8>(at)) | 32) - 97;
    if (digitAt(at) > 9 && letter > 5) return 0x10000;
    value = value * 16 + (digitAt(at) <= 9 ? digitAt(at) : letter + 10);
  }
  return value;
}

function escapedUnit(at: usize): u32 {
  const byte = u32(load<u8>(at));
  if (byte == QUOTE || byte == BACKSLASH || byte == 47) return byte;
  return byte == 110 ? 10 : byte == 116 ? 9 : byte == 114 ? 13 : byte == 117 ? hexAt(at + 1) : 0x10000;
}

/** Copies a string to `spare` without its escapes, and returns its closing quote, or 0. */
function unescapeString(start: usize, end: usize): usize {
  let at = start;
  while (true) {
    const stop = findSpecial(at);
    if (stop >= end) return 0;
    spare = copy(spare, at, stop - at);
    if (load<u8>(stop) != BACKSLASH) return load<u8>(stop) == QUOTE ? stop : 0;
    const unit = escapedUnit(stop + 1);
    if (unit > 0xffff || unit >> 11 == 0x1b) return 0;
    at = stop + (load<u8>(stop, 1) == 117 ? 6 : 2);
    if (unit < 0x80) store<u8>(spare, unit);
    else if (unit < 0x800) store<u16>(spare, 0x80c0 | (unit >> 6) | ((unit & 63) << 8));
    else store<u32>(spare, 0x8080e0 | (unit >> 12) | (((unit >> 6) & 63) << 8) | ((unit & 63) << 16));
    spare += unit < 0x80 ? 1 : unit < 0x800 ? 2 : 3;
  }
}

/** The end of a number, or 0. */
function skipNumber(start: usize): usize {
  const first = start + usize(load<u8>(start) == 45);
  let at = inline.always(skipDigits(first));
  if (at == first || (at > first + 1 && load<u8>(first) == 48)) return 0;
  kind = INTEGER;
  if (load<u8>(at) == 46) {
    if (digitAt(at + 1) > 9) return 0;
    at = inline.always(skipDigits(at + 1));
    kind = DECIMAL;
  }
  if ((load<u8>(at) | 32) != 101) return at;
  at += load<u8>(at, 1) == 43 || load<u8>(at, 1) == 45 ? 2 : 1;
  kind = DECIMAL;
  return digitAt(at) > 9 ? 0 : skipDigits(at);
}

/** Notes the span of the value at `start` in `cell`, and returns what follows it, or 0. */
function takeValue(start: usize, end: usize, cell: usize): usize {
  const word = load<u32>(start);
  let after: usize = 0;
  kind = TEXT;
  if ((word & 0xff) == QUOTE) {
    after = inline.always(findSpecial(start + 1));
    store<u32>(cell, start);
    store<u32>(cell, after, 4);
    if (load<u8>(after) != QUOTE) {
      store<u32>(cell, spare - 1);
      after = unescapeString(start + 1, end);
      store<u32>(cell, spare, 4);
    }
    return after ? after + 1 : 0;
  }
  // Python writes a gap among numbers as NaN.
  if (word == 0x6c6c756e || (word & 0xffffff) == 0x4e614e) {
    kind = 0;
    return start + (word == 0x6c6c756e ? 4 : 3);
  }
  if (word == 0x65757274) after = start + 4;
  else if (word == 0x736c6166 && load<u8>(start, 4) == 101) after = start + 5;
  else after = inline.always(skipNumber(start));
  store<u32>(cell, start - 1);
  store<u32>(cell, after, 4);
  return after;
}

function isKey(start: usize, length: usize, keys: usize, column: i32): bool {
  const key = usize(load<u32>(keys + (usize(column) << 2)));
  if (load<u32>(keys + (usize(column) << 2), 4) - key != length) return false;
  let at: usize = 0;
  while (true) {
    const same = usize(ctz(~i8x16.bitmask(i8x16.eq(v128.load(start + at), v128.load(key + at)))));
    if (at + same >= length) return true;
    if (same < 16) return false;
    at += 16;
  }
}

/** The slot of the index that holds a key's column plus one, or else the empty one in which it would. */
function slotOf(start: usize, length: usize, keys: usize): usize {
  let slot = homeOf(keyOf(start, length), indexBits) >> 2;
  while (load<i32>(index + slot) && !isKey(start, length, keys, load<i32>(index + slot) - 1)) {
    slot = (slot + 4) & ((4 << indexBits) - 1);
  }
  return index + slot;
}

/** Hashes the keys into 2^bits words at `address`. `keys` holds the bounds of their text. */
export function indexKeys(keys: usize, width: i32, address: usize, bits: u32): void {
  index = address;
  indexBits = bits;
  memory.fill(index, 0, 4 << bits);
  for (let column = 0; column < width; column++) {
    const start = load<u32>(keys + 4 * column);
    store<i32>(slotOf(start, load<u32>(keys + 4 * column, 4) - start, keys), column + 1);
  }
}

/** The column of a key, trying first the one after the last, or -1. */
function columnOf(start: usize, length: usize, keys: usize, width: i32, expected: i32): i32 {
  if (expected < width && inline.always(isKey(start, length, keys, expected))) return expected;
  return load<i32>(slotOf(start, length, keys)) - 1;
}

export function kindOfText(start: usize, end: usize): i32 {
  const shape = isoShapeOf(start, end);
  return !shape ? TEXT : shape & DATE ? IS_DATE : shape & TIME ? IS_TIME : IS_DATETIME;
}

function takeObject(start: usize, end: usize, cells: usize, keys: usize, width: i32, kinds: usize): bool {
  if (load<u8>(start) != 123) return false;
  let at = start;
  let column = -1;
  do {
    at = inline.always(skipBlanks(at + 1));
    const keyEnd = inline.always(findSpecial(at + 1));
    if (load<u8>(at) != QUOTE || keyEnd >= end || load<u8>(keyEnd) != QUOTE) return false;
    column = inline.always(columnOf(at + 1, keyEnd - at - 1, keys, width, column + 1));
    at = inline.always(skipBlanks(keyEnd + 1));
    if (column < 0 || load<u8>(at) != 58) return false;
    const cell = cells + (usize(column) << 3);
    // A key that comes twice.
    if (load<u32>(cell, 4) != keys) return false;
    const value = inline.always(skipBlanks(at + 1));
    at = inline.always(takeValue(value, end, cell));
    if (!at || at >= end) return false;
    if (kinds) {
      if (load<u8>(value) == QUOTE) kind = kindOfText(load<u32>(cell) + 1, load<u32>(cell, 4));
      store<u8>(kinds + column, load<u8>(kinds + column) | kind);
    }
    at = inline.always(skipBlanks(at));
  } while (at < end && load<u8>(at) == 44);
  return at == end - 1 && load<u8>(at) == 125;
}

/**
 * Fills a grid with a span of 8 bytes for each column of each line from `row` on, and returns the first line that it
 * cannot take. If `kinds` is given, it gathers the kinds of each column's values. The byte before `keys` must be free.
 */
export function splitObjects(
  ends: usize,
  trim: usize,
  row: i32,
  rows: i32,
  grid: usize,
  keys: usize,
  width: i32,
  kinds: usize,
): i32 {
  const gap = u64(keys - 2) | (u64(keys) << 32);
  store<u8>(keys - 1, NULL_BYTE);
  for (; row < rows; row++) {
    const entry = ends + (usize(row) << 2);
    const cells = grid + ((usize(row) * width) << 3);
    for (let column = 0; column < width; column++) store<u64>(cells + (usize(column) << 3), gap);
    if (!takeObject(load<u32>(entry) + 1, load<u32>(entry, 4) - trim, cells, keys, width, kinds)) break;
  }
  return row;
}
