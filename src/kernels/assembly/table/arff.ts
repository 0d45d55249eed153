// A line of ARFF, in the tokens of Weka's reader: blanks and commas separate, % starts a comment, and braces stand alone.
// Escapes are undone in place. A span is 8 bytes: the addresses just before a cell and just after it.
import { digitAt, NULL_BYTE } from "./cells";

const QUOTE: u32 = 34;
const PERCENT: u32 = 37;
const APOSTROPHE: u32 = 39;
const COMMA: u32 = 44;
const QUESTION_MARK: u32 = 63;
const BACKSLASH: u32 = 92;
const LEFT_BRACE: u32 = 123;
const RIGHT_BRACE: u32 = 125;

// Tokens and faults, as in src/table/feeders/arff/rows.ts.
const END = 0;
const WORD = 1;
const QUOTED = 2;
const OPEN = 3;
const CLOSE = 4;
const UNCLOSED_QUOTE = 5;
const TOO_FEW = 6;
const TOO_MANY = 7;
const WEIGHT = 8;
const BAD_PAIRS = 9;

let next: usize = 0;
let fault = 0;

/** Where the last token ended. */
export function afterToken(): usize {
  return next;
}

/** Why `splitInstances` stopped. */
export function instanceFault(): i32 {
  return fault;
}

function isSeparator(byte: u32): bool {
  return byte <= 32 || byte == COMMA;
}

function endsWord(byte: u32): bool {
  return inline.always(isSeparator(byte)) || byte == PERCENT || byte == LEFT_BRACE || byte == RIGHT_BRACE;
}

/** Writes the character of the escape after a backslash, and returns its end. */
function undoEscape(out: usize): usize {
  let value = u32(load<u8>(next++));
  if (value - 48 <= 7) {
    value -= 48;
    for (let more = value <= 3 ? 2 : 1; more > 0 && digitAt(next) <= 7; more--) value = 8 * value + digitAt(next++);
    if (value >= 128) {
      store<u16>(out, 0x80c0 | (value >> 6) | ((value & 63) << 8));
      return out + 2;
    }
  } else {
    // The letters of the codes from 7 to 13: abtnvfr.
    for (let code: u32 = 7, letters: u64 = 0x7266766e746261; letters; code++, letters >>= 8) {
      if (value == (u32(letters) & 0xff)) value = code;
    }
  }
  store<u8>(out, value);
  return out + 1;
}

function takeQuoted(end: usize, span: usize): i32 {
  store<u32>(span, next);
  const quote = u32(load<u8>(next++));
  for (let out = next; next < end; ) {
    const byte = u32(load<u8>(next++));
    if (byte == quote) {
      store<u32>(span, out, 4);
      return QUOTED;
    }
    if (byte == BACKSLASH && next < end) out = undoEscape(out);
    else store<u8>(out++, byte);
  }
  return UNCLOSED_QUOTE;
}

/** The kind of the first token from `from` on. A word's text goes to `span`. */
export function token(from: usize, end: usize, span: usize): i32 {
  let at = from;
  while (at < end && inline.always(isSeparator(load<u8>(at)))) at++;
  const byte = at < end ? u32(load<u8>(at)) : PERCENT;
  next = at;
  if (byte == QUOTE || byte == APOSTROPHE) return takeQuoted(end, span);
  if (byte == PERCENT) return END;
  next = at + 1;
  if (byte == LEFT_BRACE || byte == RIGHT_BRACE) return byte == LEFT_BRACE ? OPEN : CLOSE;
  store<u32>(span, at - 1);
  for (at++; at < end && !inline.always(endsWord(load<u8>(at))); ) at++;
  store<u32>(span, at, 4);
  next = at;
  return WORD;
}

/** The same for the next token, where a bare ? becomes a gap. */
function value(end: usize, span: usize): i32 {
  const kind = inline.always(token(next, end, span));
  const isGap = kind == WORD && load<u32>(span) == next - 2 && load<u8>(next - 1) == QUESTION_MARK;
  if (isGap) store<u8>(next - 1, NULL_BYTE);
  return kind == QUOTED ? WORD : kind;
}

/** The pairs of a position and a value in a sparse row, up to its closing brace. */
function takePairs(end: usize, cells: usize, width: u32, spare: usize): bool {
  let least: u32 = 0;
  while (true) {
    const kind = token(next, end, spare);
    if (kind != WORD) return kind == CLOSE;
    let column: u32 = 0;
    for (let at = usize(load<u32>(spare)) + 1; at < next; at++) {
      column = 10 * column + digitAt(at);
      if (digitAt(at) > 9 || column >= width) return false;
    }
    if (column < least || value(end, cells + 8 * column) != WORD) return false;
    least = column + 1;
  }
}

function takeInstance(end: usize, cells: usize, width: u32, zeros: usize): i32 {
  const spare = zeros + 8 * width;
  for (let column: u32 = 0; column < width; column++) {
    const kind = inline.always(value(end, cells + 8 * column));
    if (kind == WORD) continue;
    if (kind != OPEN || column > 0) return kind == UNCLOSED_QUOTE ? kind : TOO_FEW;
    memory.copy(cells, zeros, 8 * width);
    if (!takePairs(end, cells, width, spare)) return BAD_PAIRS;
    break;
  }
  const rest = token(next, end, spare);
  return rest == END ? 0 : rest == OPEN ? WEIGHT : TOO_MANY;
}

/**
 * Fills a grid with a span for each column of each line, and returns the first line that it cannot take. `zeros` holds
 * the spans of what a sparse row leaves out, and has room for one more.
 */
export function splitInstances(ends: usize, trim: usize, rows: u32, grid: usize, width: u32, zeros: usize): u32 {
  for (let row: u32 = 0; row < rows; row++) {
    next = usize(load<u32>(ends + 4 * row)) + 1;
    fault = takeInstance(load<u32>(ends + 4 * row, 4) - trim, grid + 8 * width * row, width, zeros);
    if (fault) return row;
  }
  return rows;
}
