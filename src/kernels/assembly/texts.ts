// Sorts and merges UTF-8 texts in the order of their UTF-16 code units, which is how JavaScript compares strings.
// Text i of a list lies between the addresses at `bounds` + 4 i and `bounds` + 4 i + 4.
import { sortWords } from "./sort";

export { workspaceBytes } from "./sort";

/** From 1, as 0 ends a text. U+E000 to U+FFFF, which start with EE or EF, follow the surrogates of longer characters. */
function weightOf(byte: u32): u32 {
  return byte + ((byte & 0xfe) == 0xee ? 8 : 1);
}

/** Compares two texts from their byte `depth` on. */
function compare(left: usize, right: usize, depth: usize): i32 {
  const a = load<usize>(left);
  const b = load<usize>(right);
  const aLength = load<usize>(left, 4) - a;
  const bLength = load<usize>(right, 4) - b;
  for (const common = min(aLength, bLength); depth < common; depth += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + depth), v128.load(b + depth)));
    if (differing == 0) continue;
    depth += ctz(differing);
    if (depth >= common) break;
    return weightOf(load<u8>(a + depth)) - weightOf(load<u8>(b + depth));
  }
  return <i32>(aLength > bLength) - <i32>(aLength < bLength);
}

// A word holds some bytes of a text above its row. In the end, its top bit says that the text repeats the one before.
const REPEAT: u64 = 1 << 63;
let texts: usize = 0;
let rowBits: i32 = 0;
let spare: usize = 0;
let workspace: usize = 0;

function rowOf(word: usize): usize {
  return load<usize>(word) & ((1 << rowBits) - 1);
}

function areEqual(words: usize, end: usize, depth: usize): bool {
  const first = texts + 4 * rowOf(words);
  for (let at = words + 8; at < end; at += 8) if (compare(first, texts + 4 * rowOf(at), depth) != 0) return false;
  return true;
}

function loadKeys(words: usize, end: usize, depth: usize, keyBytes: usize): void {
  for (; words < end; words += 8) {
    const row = rowOf(words);
    const from = load<usize>(texts + 4 * row) + depth;
    const to = load<usize>(texts + 4 * row, 4);
    let key: u64 = 0;
    for (let at = from; at < from + keyBytes; at++) key = (key << 8) | select<u32>(weightOf(load<u8>(at)), 0, at < to);
    store<u64>(words, (key << rowBits) | row);
  }
}

/** The texts agree in their first `depth` bytes. The longest run is left to the loop, so recursion stays shallow. */
function sortFrom(words: usize, end: usize, depth: usize): void {
  const keyBytes: usize = (63 - rowBits) >> 3;
  for (; end - words > 8; depth += keyBytes) {
    if (areEqual(words, end, depth)) {
      for (let at = words + 8; at < end; at += 8) store<u64>(at, REPEAT | rowOf(at));
      return;
    }
    loadKeys(words, end, depth, keyBytes);
    sortWords(words, spare, (end - words) >> 3, rowBits, workspace);
    const last = end;
    const half = (end - words) >> 1;
    end = words;
    for (let run = words, next = run; run < last; run = next) {
      const key = load<u64>(run) >> rowBits;
      do next += 8;
      while (next < last && load<u64>(next) >> rowBits == key);
      if (next - run > half) {
        words = run;
        end = next;
      } else if (next - run > 8) sortFrom(run, next, depth + keyBytes);
    }
  }
}

/**
 * Writes the rows in stable order to `order`, and to `ranks` how many distinct texts are below each row's. Returns the
 * number of distinct texts. `words` has 8 bytes a row; `order` and `ranks` are the halves of as many.
 */
export function rankTexts(bounds: usize, rows: usize, words: usize, order: usize, scratch: usize): u32 {
  texts = bounds;
  rowBits = 32 - clz(<u32>rows);
  spare = order;
  workspace = scratch;
  for (let row: usize = 0; row < rows; row++) store<u64>(words + 8 * row, row);
  sortFrom(words, words + 8 * rows, 0);
  let distinct: u32 = 0;
  for (let i: usize = 0; i < rows; i++) {
    const row = rowOf(words + 8 * i);
    distinct += <u32>(load<u64>(words + 8 * i) < REPEAT);
    store<u32>(order + 4 * i, row);
    store<u32>(order + 4 * (rows + row), distinct - 1);
  }
  return distinct;
}

/** Adds a text to the list whose last bound is at `last`. May write 15 bytes beyond. */
function append(text: usize, last: usize): void {
  const from = load<usize>(text);
  const length = load<usize>(text, 4) - from;
  const to = load<usize>(last);
  for (let done: usize = 0; done < length; done += 16) v128.store(to + done, v128.load(from + done));
  store<usize>(last, to + length, 4);
}

/** Copies each distinct text to a list whose first bound is set, given the results of `rankTexts`. */
export function listDistinct(bounds: usize, rows: usize, order: usize, list: usize): void {
  for (let i: usize = 0, listed: usize = 0; i < rows; i++) {
    const row = load<usize>(order + 4 * i);
    if (load<usize>(order + 4 * (rows + row)) == listed) append(bounds + 4 * row, list + 4 * listed++);
  }
}

/** Merges two ascending lists of distinct texts into one whose first bound is set. Returns its length. */
export function unite(left: usize, leftRows: usize, right: usize, rightRows: usize, list: usize): u32 {
  const leftEnd = left + 4 * leftRows;
  const rightEnd = right + 4 * rightRows;
  let count: u32 = 0;
  for (; left < leftEnd || right < rightEnd; count++) {
    const order = left == leftEnd ? 1 : right == rightEnd ? -1 : compare(left, right, 0);
    append(order <= 0 ? left : right, list + 4 * count);
    left += (<usize>(order <= 0)) << 2;
    right += (<usize>(order >= 0)) << 2;
  }
  return count;
}

/** Writes where each text of an ascending list is in another that has them all. */
export function locate(part: usize, rows: usize, whole: usize, places: usize): void {
  for (let row: usize = 0, place: usize = 0; row < rows; place++) {
    store<u32>(places + 4 * row, place);
    row += <usize>(compare(part + 4 * row, whole + 4 * place, 0) == 0);
  }
}
