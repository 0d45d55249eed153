const TAB: u32 = 9;
const LF: u32 = 10;
const CR: u32 = 13;
const SPACE: u32 = 32;
const QUOTE: u32 = 34;
const HASH: u32 = 35;
const PERCENT: u32 = 37;
const COMMA: u32 = 44;

// Styles and faults, as in src/table/text/dialect.ts.
const CSV = 0;
const BED = 1;
const ARFF = 2;
const WRONG_WIDTH = 1;
const TEXT_AFTER_QUOTE = 2;
const BED_CELLS = 3;

let delimiter: u32 = 0;
let style = CSV;
let width = 0;

let stop: usize = 0;
let lines = 0;
let fault = 0;
let cells = 0;

/** A space stands for any run of blanks. With a width of 0, `split` takes one row of any width. */
export function setDialect(newDelimiter: u32, newStyle: i32, newWidth: i32): void {
  delimiter = newDelimiter;
  style = newStyle;
  width = newWidth;
}

/** The start of the first row that `split` did not take. */
export function splitStop(): usize {
  return stop;
}

/** The lines before that row. */
export function splitLines(): i32 {
  return lines;
}

/** What is wrong with that row, or 0. */
export function splitFault(): i32 {
  return fault;
}

/** The cells in the last row seen. */
export function splitCells(): i32 {
  return cells;
}

function isBedHeading(at: usize): bool {
  const word = load<u64>(at);
  const track = (word & 0xffffffffff) == 0x6b63617274 && load<u8>(at, 5) <= SPACE;
  return track || ((word & 0xffffffffffffff) == 0x726573776f7262 && load<u8>(at, 7) <= SPACE);
}

function bits(a: v128, b: v128): u64 {
  return u64(u32(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16)));
}

/**
 * The fast path, which leaves the cells where they are. It takes whole lines of the right width with no quoted or
 * padded cell and no blank row or comment, and returns their number, or -1 if the block holds anything else.
 */
export function splitPlain(from: usize, to: usize, ends: usize, crlf: i32): i32 {
  const runs = delimiter == SPACE;
  const delimiters = i8x16.splat(i8(delimiter));
  const feeds = i8x16.splat(i8(LF));
  const returns = i8x16.splat(i8(CR));
  const tabs = i8x16.splat(i8(runs ? TAB : CR));
  // Blanks, quotes and comment signs all come early in ASCII.
  const highestOdd = i8x16.splat(i8(style == BED ? HASH : QUOTE));
  let out = ends + 4;
  let breakCount: u64 = 0;
  let edgeCarry: u64 = 1;
  let oddCarry: u64 = 0;
  store<u32>(ends, from - 1);
  for (let at = from; at < to; at += 64) {
    let separators: u64 = 0;
    let breaks: u64 = 0;
    let odd: u64 = 0;
    for (let half: usize = 0; half < 64; half += 32) {
      const a = v128.load(at + half);
      const b = v128.load(at + half, 16);
      const feedsA = i8x16.eq(a, feeds);
      const feedsB = i8x16.eq(b, feeds);
      const breaksA = v128.or(feedsA, v128.or(i8x16.eq(a, returns), i8x16.eq(a, tabs)));
      const breaksB = v128.or(feedsB, v128.or(i8x16.eq(b, returns), i8x16.eq(b, tabs)));
      const separatorsA = v128.or(feedsA, i8x16.eq(a, delimiters));
      const separatorsB = v128.or(feedsB, i8x16.eq(b, delimiters));
      separators |= inline.always(bits(separatorsA, separatorsB)) << half;
      breaks |= inline.always(bits(breaksA, breaksB)) << half;
      odd |= inline.always(bits(i8x16.le_u(a, highestOdd), i8x16.le_u(b, highestOdd))) << half;
    }
    if (to - at < 64) {
      const inside = (u64(1) << (to - at)) - 1;
      separators &= inside;
      breaks &= inside;
      odd &= inside;
    }
    const edges = separators | breaks;
    const afterEdge = (edges << 1) | edgeCarry;
    odd &= ~edges;
    if ((odd & afterEdge) | (edges & ((odd << 1) | oddCarry))) return -1;
    if (runs && afterEdge & (crlf ? separators ^ breaks : separators)) return -1;
    edgeCarry = edges >> 63;
    oddCarry = odd >> 63;
    breakCount += popcnt(breaks);

    // Writing eight at a time, wanted or not, spares a mispredicted branch for most blocks.
    const next = out + (usize(popcnt(separators)) << 2);
    do {
      store<u32>(out, at + usize(ctz(separators)));
      separators &= separators - 1;
      store<u32>(out, at + usize(ctz(separators)), 4);
      separators &= separators - 1;
      store<u32>(out, at + usize(ctz(separators)), 8);
      separators &= separators - 1;
      store<u32>(out, at + usize(ctz(separators)), 12);
      separators &= separators - 1;
      store<u32>(out, at + usize(ctz(separators)), 16);
      separators &= separators - 1;
      store<u32>(out, at + usize(ctz(separators)), 20);
      separators &= separators - 1;
      store<u32>(out, at + usize(ctz(separators)), 24);
      separators &= separators - 1;
      store<u32>(out, at + usize(ctz(separators)), 28);
      separators &= separators - 1;
      out += 32;
    } while (separators);
    out = next;
  }

  const rows = i32(breakCount) >> crlf;
  const stride = usize(width) << 2;
  if (u64(rows) << crlf != breakCount || u64(out - ends - 4) != u64(rows) * stride) return -1;
  const blankLength = usize(width + crlf);
  const bed = style == BED;
  let previous = from - 1;
  for (let entry = ends + stride; entry < out; entry += stride) {
    const end = usize(load<u32>(entry));
    if (load<u8>(end) != LF || (crlf && load<u8>(end - 1) != CR) || end - previous == blankLength) return -1;
    if (bed && inline.always(isBedHeading(previous + 1))) return -1;
    if (style == ARFF && isArffComment(previous + 1)) return -1;
    previous = end;
  }
  return rows;
}

/** Copies up to the first of four bytes, and returns the length. */
function copyUntil(from: usize, out: usize, a: v128, b: v128, c: v128, d: v128): usize {
  let length: usize = 0;
  let found = 0;
  do {
    const v = v128.load(from + length);
    v128.store(out + length, v);
    found = i8x16.bitmask(v128.or(v128.or(i8x16.eq(v, a), i8x16.eq(v, b)), v128.or(i8x16.eq(v, c), i8x16.eq(v, d))));
    length += 16;
  } while (!found);
  return length - 16 + ctz(found);
}

function isPadding(byte: u32): bool {
  return byte == SPACE || (byte == TAB && delimiter != TAB);
}

function skipPadding(from: usize): usize {
  let at = from;
  while (inline.always(isPadding(load<u8>(at)))) at++;
  return at;
}

/** Whether a line has nothing before its end or a comment but separators. */
function isArffComment(from: usize): bool {
  let at = from;
  let byte = u32(load<u8>(at));
  while (byte == COMMA || (byte <= SPACE && byte != LF && byte != CR)) byte = load<u8>(++at);
  return byte == LF || byte == CR || byte == PERCENT;
}

/**
 * The general path, which copies the cells to `text` without their quotes and padding. It takes the whole rows that
 * start before `limit`, and writes the line of each, counted from 0, to `rowLines`. The byte at `to` must be a line feed.
 */
export function split(from: usize, limit: usize, to: usize, text: usize, ends: usize, room: i32, rowLines: usize): i32 {
  const runs = delimiter == SPACE;
  const delimiters = i8x16.splat(i8(delimiter));
  const feeds = i8x16.splat(i8(LF));
  const returns = i8x16.splat(i8(CR));
  const tabs = i8x16.splat(i8(runs ? TAB : CR));
  const kept = width ? width : room;
  let at = from;
  let out = text;
  let entry = ends + 4;
  let rows = 0;
  let line = 0;
  store<u32>(ends, text - 1);
  fault = 0;
  while (true) {
    stop = at;
    lines = line;
    if (at >= limit || (rows + 1) * kept > room) return rows;
    const rowText = out;
    const rowEntry = entry;
    let count = 0;
    let filled = 0;
    let byte = u32(load<u8>(at));
    if (style == BED ? byte == HASH || isBedHeading(at) : style == ARFF && isArffComment(at)) {
      at += inline.always(copyUntil(at, out, feeds, feeds, returns, returns));
      byte = load<u8>(at);
    } else {
      while (true) {
        byte = load<u8>(at);
        if (byte <= SPACE) {
          at = inline.always(skipPadding(at));
          byte = load<u8>(at);
          if (runs && (byte == LF || byte == CR)) break;
        }
        const cell = out;
        let quoted = style == CSV && byte == QUOTE;
        if (quoted) {
          const quotes = i8x16.splat(i8(QUOTE));
          const opening = at++;
          const openingLine = line;
          while (true) {
            const length = inline.always(copyUntil(at, out, quotes, quotes, feeds, returns));
            at += length;
            out += length;
            if (at + 1 >= to) return rows;
            byte = load<u8>(at++);
            const next = u32(load<u8>(at));
            if (byte == QUOTE) {
              if (next != QUOTE) break;
              at++;
            } else if (byte == LF || next != LF) line++;
            out++;
          }
          const closed = at;
          at = inline.always(skipPadding(at));
          byte = load<u8>(at);
          if (byte != LF && byte != CR && (runs ? at == closed : byte != delimiter)) {
            if (line != openingLine) {
              fault = TEXT_AFTER_QUOTE;
              return rows;
            }
            // The quotes belong to the text, as in: "Heroes" (live).
            at = opening;
            out = cell;
            quoted = false;
          }
        }
        if (!quoted) {
          const length = inline.always(copyUntil(at, out, delimiters, tabs, feeds, returns));
          at += length;
          out += length;
          byte = load<u8>(at);
          while (out > cell && inline.always(isPadding(load<u8>(at - 1 - (cell + length - out))))) out--;
        }
        count++;
        if (out > cell || (quoted && count <= kept)) filled = count;
        if (count <= kept) {
          store<u32>(entry, out++);
          entry += 4;
        } else out = cell;
        if (byte == LF || byte == CR) break;
        if (!runs) at++;
      }
    }
    // A carriage return at the very end may be half of a pair.
    if (at + usize(byte == CR) >= to) return rows;
    at += 1 + usize(byte == CR && load<u8>(at, 1) == LF);
    line++;
    if (!filled) {
      out = rowText;
      entry = rowEntry;
      continue;
    }
    cells = count;
    if (width && (count < (style == BED ? BED_CELLS : width) || filled > width)) {
      fault = WRONG_WIDTH;
      return rows;
    }
    for (; count < width; count++, entry += 4) store<u32>(entry, out++);
    store<i32>(rowLines + (usize(rows++) << 2), lines);
  }
}
