// A dictionary is an open-addressed table of 16-byte slots, with 256 spare bytes after it, and the text of code c, which
// lies in the pool from offsets[c - 1] to offsets[c]. A slot holds a key, a code, and where a long cell is in the pool.
// A short cell is its own key, so it needs no comparison of text. That of a long one is a hash and its length.
import { shortKey } from "./cells";
import { copy } from "./copy";

const MULTIPLIER: u64 = 0x9e3779b97f4a7c15;
const LONG_KEY: u64 = 0x8000000000000000;

/** A table of this many bits no longer fits the cache. */
const LARGE_BITS: u32 = 15;
/** The keys of this many cells are worked out ahead, into the bytes after the table. */
const AHEAD = 32;

let encoded: u32 = 0;
let touched: u32 = 0;

/** The codes in use after `encode`. */
export function encodedCount(): u32 {
  return encoded;
}

function longKey(start: usize, length: usize): u64 {
  let hash = u64(length);
  for (let at: usize = 0; at + 8 < length; at += 8) hash = rotl((hash ^ load<u64>(start + at)) * MULTIPLIER, 29);
  hash = (hash ^ load<u64>(start + length - 8)) * MULTIPLIER;
  return ((hash ^ (hash << 32)) & 0xffffffff00000000) | LONG_KEY | u64(length);
}

function isSame(a: usize, b: usize, length: usize): bool {
  let difference = load<u64>(a + length - 8) ^ load<u64>(b + length - 8);
  for (let at: usize = 0; at + 8 < length; at += 8) difference |= load<u64>(a + at) ^ load<u64>(b + at);
  return difference == 0;
}

export function keyOf(start: usize, length: usize): u64 {
  return length < 8 ? inline.always(shortKey(start, length)) : inline.always(longKey(start, length));
}

/** The offset of the first slot to try. */
export function homeOf(key: u64, bits: u32): usize {
  return usize((key * MULTIPLIER) >> (64 - bits)) << 4;
}

/** WebAssembly cannot prefetch. But loads that nothing waits for do overlap, where those of a look-up would queue. */
function lookAhead(entry: usize, stride: usize, trim: usize, count: usize, slots: usize, bits: u32, pool: usize): void {
  const keys = slots + (usize(16) << bits);
  const end = keys + 8 * count;
  let sum = touched;
  for (let at = keys; at < end; at += 8, entry += stride) {
    const start = usize(load<u32>(entry)) + 1;
    store<u64>(at, inline.always(keyOf(start, usize(load<u32>(entry, 4)) - trim - start)));
  }
  for (let at = keys; at < end; at += 8) sum += load<u32>(slots + inline.always(homeOf(load<u64>(at), bits)));
  for (let at = keys; at < end; at += 8) {
    const text = pool + load<u32>(slots + inline.always(homeOf(load<u64>(at), bits)), 12);
    sum += load<u32>(text) + load<u32>(text, 44);
  }
  touched = sum;
}

function encodeAs<Code>(
  ends: usize,
  stride: usize,
  trim: usize,
  row: i32,
  rows: i32,
  out: usize,
  slots: usize,
  bits: u32,
  offsets: usize,
  pool: usize,
  poolBytes: usize,
  maxCount: u32,
): i32 {
  const wrap = (usize(16) << bits) - 1;
  const first = row;
  for (let entry = ends + usize(row) * stride; row < rows; row++, entry += stride) {
    const start = usize(load<u32>(entry)) + 1;
    const length = usize(load<u32>(entry, 4)) - trim - start;
    let key: u64;
    if (sizeof<Code>() > 1 && bits >= LARGE_BITS) {
      const place = (row - first) & (AHEAD - 1);
      if (place == 0) lookAhead(entry, stride, trim, min(AHEAD, rows - row), slots, bits, pool);
      key = load<u64>(slots + wrap + 1 + 8 * place);
    } else key = inline.always(keyOf(start, length));
    let slot = inline.always(homeOf(key, bits));
    while (true) {
      const found = load<u64>(slots + slot);
      if (found == key) {
        if (length < 8) break;
        if (inline.always(isSame(pool + load<u32>(slots + slot, 12), start, length))) break;
      } else if (!found) {
        const bounds = offsets + (usize(encoded) << 2);
        const used = usize(load<u32>(bounds));
        if (encoded == maxCount || used + length > poolBytes) return row;
        store<u32>(bounds, inline.always(copy(pool + used, start, length)) - pool, 4);
        store<u64>(slots + slot, key);
        store<u32>(slots + slot, ++encoded, 8);
        store<u32>(slots + slot, length < 8 ? 0 : used, 12);
        break;
      }
      slot = (slot + 16) & wrap;
    }
    store<Code>(out + usize(row) * sizeof<Code>(), load<u32>(slots + slot, 8) as Code);
  }
  return row;
}

/** Writes a code of `size` bytes for each cell from `row` on, and returns the row at which the dictionary was full. */
export function encode(
  ends: usize,
  stride: usize,
  trim: usize,
  row: i32,
  rows: i32,
  out: usize,
  size: i32,
  slots: usize,
  bits: u32,
  offsets: usize,
  pool: usize,
  poolBytes: usize,
  count: u32,
  maxCount: u32,
): i32 {
  encoded = count;
  if (size == 1)
    return encodeAs<u8>(ends, stride, trim, row, rows, out, slots, bits, offsets, pool, poolBytes, maxCount);
  if (size == 2)
    return encodeAs<u16>(ends, stride, trim, row, rows, out, slots, bits, offsets, pool, poolBytes, maxCount);
  return encodeAs<u32>(ends, stride, trim, row, rows, out, slots, bits, offsets, pool, poolBytes, maxCount);
}

export function rehash(from: usize, fromBits: u32, slots: usize, bits: u32): void {
  const wrap = (usize(16) << bits) - 1;
  for (let at = from; at < from + (usize(16) << fromBits); at += 16) {
    if (!load<u64>(at)) continue;
    let slot = homeOf(load<u64>(at), bits);
    while (load<u64>(slots + slot)) slot = (slot + 16) & wrap;
    v128.store(slots + slot, v128.load(at));
  }
}

function recodeAs<From, To>(from: usize, out: usize, count: usize, map: usize): void {
  for (let at: usize = 0; at < count; at += 4) {
    const source = from + at * sizeof<From>();
    const target = out + at * sizeof<To>();
    store<To>(target, load<To>(map + usize(load<From>(source)) * sizeof<To>()));
    store<To>(target, load<To>(map + usize(load<From>(source, sizeof<From>())) * sizeof<To>()), sizeof<To>());
    store<To>(target, load<To>(map + usize(load<From>(source, 2 * sizeof<From>())) * sizeof<To>()), 2 * sizeof<To>());
    store<To>(target, load<To>(map + usize(load<From>(source, 3 * sizeof<From>())) * sizeof<To>()), 3 * sizeof<To>());
  }
}

function recodeTo<To>(from: usize, fromSize: i32, out: usize, count: usize, map: usize, mapLength: i32): u32 {
  if (fromSize == 1 && sizeof<To>() == 1 && mapLength <= 16) {
    for (let at: usize = 0; at < count; at += 16)
      v128.store(out + at, i8x16.swizzle(v128.load(map), v128.load(from + at)));
  } else if (fromSize == 1) recodeAs<u8, To>(from, out, count, map);
  else if (fromSize == 2) recodeAs<u16, To>(from, out, count, map);
  else recodeAs<u32, To>(from, out, count, map);

  const end = out + count * sizeof<To>();
  let zeroBytes: u32 = 0;
  v128.store(end, i8x16.splat(-1));
  for (let at = out; at < end; at += 16) zeroBytes += popcnt(i8x16.bitmask(v128.eq<To>(v128.load(at), i8x16.splat(0))));
  return zeroBytes / u32(sizeof<To>());
}

/** out[i] = map[from[i]], with codes of the given sizes in bytes. Returns the number of zeros. */
export function recode(
  from: usize,
  fromSize: i32,
  out: usize,
  size: i32,
  count: usize,
  map: usize,
  mapLength: i32,
): u32 {
  v128.store(from + count * fromSize, i8x16.splat(0));
  if (size == 1) return recodeTo<u8>(from, fromSize, out, count, map, mapLength);
  if (size == 2) return recodeTo<u16>(from, fromSize, out, count, map, mapLength);
  return recodeTo<u32>(from, fromSize, out, count, map, mapLength);
}

/** Packs the cells into `out`, writes where each ends, counting from `base`, and returns their length. */
export function copyText(
  ends: usize,
  stride: usize,
  trim: usize,
  rows: i32,
  out: usize,
  offsets: usize,
  base: u32,
): usize {
  let to = out;
  for (let row = 0, entry = ends; row < rows; row++, entry += stride) {
    const start = usize(load<u32>(entry)) + 1;
    to = inline.always(copy(to, start, usize(load<u32>(entry, 4)) - trim - start));
    store<u32>(offsets + (usize(row) << 2), base + u32(to - out));
  }
  return to - out;
}
