// Typed columns to text. Each kernel makes a list of cells: cell i lies from the address in bounds[i] to that in
// bounds[i + 1], and the caller sets bounds[0]. Loads and stores may reach 16 bytes past what they work on.
import { copy } from "./table/copy";

export { formatNumbers } from "./table/format";
export { setPowersOfTen } from "./table/powers";

const QUOTE: u32 = 34;
const BACKSLASH: u32 = 92;
const NULL_TEXT: u32 = 0x6c6c756e;

// What a cell of `escape` is, and the styles, as in src/table/write/render.ts.
const GAP = 1;
const BARE = 2;
const JSON_STYLE = 0;
const GUARDED = 1;
const VERBATIM = 3;

function boundAt(bounds: usize, index: i32): usize {
  return load<u32>(bounds + (usize(index) << 2));
}

function put(at: usize, byte: u32): usize {
  store<u8>(at, byte);
  return at + 1;
}

/** Whether the text holds a control character or one of three bytes. */
function holds(start: usize, end: usize, a: v128, b: v128, c: v128): bool {
  for (let at = start; at < end; at += 16) {
    const v = v128.load(at);
    const special = v128.or(
      v128.or(i8x16.eq(v, a), i8x16.eq(v, b)),
      v128.or(i8x16.eq(v, c), i8x16.lt_u(v, i8x16.splat(32))),
    );
    if (usize(ctz(i8x16.bitmask(special))) < min<usize>(end - at, 16)) return true;
  }
  return false;
}

/** A spreadsheet would run it: it starts with = + - @, a tab or a carriage return, and is not a plain number. */
function isFormula(start: usize, end: usize): bool {
  let at = start;
  while (at < end && (load<u8>(at) == 32 || load<u8>(at) == 10)) at++;
  if (at == end) return false;
  const first = load<u8>(at);
  if (first != 43 && first != 45) return first == 61 || first == 64 || first == 9 || first == 13;
  for (at++; at < end; at++) if (u32(load<u8>(at)) - 48 > 9 && load<u8>(at) != 46) return true;
  return false;
}

function escapeForCsv(out: usize, start: usize, end: usize, guard: bool): usize {
  const padded = start == end || load<u8>(start) == 32 || load<u8>(end - 1) == 32;
  // Semicolons are quoted too, for a spreadsheet that takes them for delimiters.
  const quote = padded || inline.always(holds(start, end, i8x16.splat(i8(QUOTE)), i8x16.splat(44), i8x16.splat(59)));
  let to = quote ? put(out, QUOTE) : out;
  if (guard && load<u8>(start) <= 64 && isFormula(start, end)) to = put(to, 39);
  if (!quote) return inline.always(copy(to, start, end - start));
  for (let at = start; at < end; at++) {
    if (load<u8>(at) == QUOTE) to = put(to, QUOTE);
    to = put(to, load<u8>(at));
  }
  return put(to, QUOTE);
}

function escapeForJson(out: usize, start: usize, end: usize): usize {
  const quotes = i8x16.splat(i8(QUOTE));
  let to = put(out, QUOTE);
  if (!inline.always(holds(start, end, quotes, quotes, i8x16.splat(i8(BACKSLASH))))) {
    return put(inline.always(copy(to, start, end - start)), QUOTE);
  }
  for (let at = start; at < end; at++) {
    const byte = u32(load<u8>(at));
    if (byte == QUOTE || byte == BACKSLASH) to = put(put(to, BACKSLASH), byte);
    else if (byte >= 32) to = put(to, byte);
    else if (byte == 10 || byte == 13 || byte == 9)
      to = put(put(to, BACKSLASH), byte == 10 ? 110 : byte == 13 ? 114 : 116);
    else {
      const low = byte & 15;
      store<u32>(to, 0x3030755c);
      to = put(put(to + 4, 48 + (byte >> 4)), low + (low < 10 ? 48 : 87));
    }
  }
  return put(to, QUOTE);
}

/** Cell i of the input lies from `base + offsets[i]`. `kinds`, if given, has a byte for each cell. */
export function escapeText(base: usize, offsets: usize, kinds: usize, rows: i32, bounds: usize, style: i32): void {
  let to = boundAt(bounds, 0);
  for (let row = 0; row < rows; row++) {
    const start = base + boundAt(offsets, row);
    const end = base + boundAt(offsets, row + 1);
    const kind = kinds ? i32(load<u8>(kinds + row)) : 0;
    if (kind == GAP) {
      store<u32>(to, NULL_TEXT);
      if (style == JSON_STYLE) to += 4;
    } else if (kind == BARE || style == VERBATIM) to = inline.always(copy(to, start, end - start));
    else if (style == JSON_STYLE) to = inline.always(escapeForJson(to, start, end));
    else to = inline.always(escapeForCsv(to, start, end, style == GUARDED));
    store<u32>(bounds + (usize(row) << 2), to, 4);
  }
}

/** Cell i is the label whose index is the i-th word at `codes`. */
export function pickLabels(labels: usize, codes: usize, rows: i32, bounds: usize): void {
  let to = boundAt(bounds, 0);
  for (let row = 0; row < rows; row++) {
    const code = i32(boundAt(codes, row));
    to = inline.always(copy(to, boundAt(labels, code), boundAt(labels, code + 1) - boundAt(labels, code)));
    store<u32>(bounds + (usize(row) << 2), to, 4);
  }
}

/** Cell i joins the items from `offsets[i] - offsets[0]` to the next row's: [a,b] in JSON, and else a;b. */
export function joinItems(items: usize, offsets: usize, rows: i32, bounds: usize, json: bool): void {
  let to = boundAt(bounds, 0);
  for (let row = 0, item = 0; row < rows; row++) {
    const end = i32(boundAt(offsets, row + 1) - boundAt(offsets, 0));
    if (json) to = put(to, 91);
    const first = to;
    for (; item < end; item++) {
      const start = boundAt(items, item);
      to = put(inline.always(copy(to, start, boundAt(items, item + 1) - start)), json ? 44 : 59);
    }
    if (to > first) to--;
    if (json) to = put(to, 93);
    store<u32>(bounds + (usize(row) << 2), to, 4);
  }
}

/**
 * Writes whole lines at `out`, and returns their end. `columns` has the address of each column's bounds, and `glue`
 * holds the bounds of what goes before each cell and after the last.
 */
export function interleave(columns: usize, glue: usize, width: i32, rows: i32, out: usize): usize {
  const ending = boundAt(glue, width);
  const endingLength = boundAt(glue, width + 1) - ending;
  let to = out;
  for (let row = 0; row < rows; row++) {
    const line = to;
    for (let column = 0; column < width; column++) {
      const bounds = boundAt(columns, column);
      const before = boundAt(glue, column);
      const start = boundAt(bounds, row);
      to = inline.always(copy(to, before, boundAt(glue, column + 1) - before));
      to = inline.always(copy(to, start, boundAt(bounds, row + 1) - start));
    }
    // Readers pass over a line of nothing but delimiters.
    if (to - line == usize(width - 1)) to = put(put(to, QUOTE), QUOTE);
    to = inline.always(copy(to, ending, endingLength));
  }
  return to;
}
