// Parquet's plain and dictionary pages. An entry is 8 bytes that stand for a value: a double, or the address and the
// length of a text. A pick is the address of a row's entry. Loads and stores may reach 16 bytes too far.
import { copy } from "./table/copy";

// Physical types, as in src/table/feeders/parquet/chunk.ts.
const INT32 = 0;
const INT64 = 1;
const FLOAT = 2;

/** Decodes runs of repeated and of bit-packed numbers into `count` words. False if the bytes end before that. */
export function unpack(from: usize, end: usize, bits: u32, out: usize, count: usize): bool {
  const mask = (u64(1) << bits) - 1;
  const last = out + 4 * count;
  while (out < last) {
    let header: u64 = 0;
    let byte: u64 = 0x80;
    for (let shift: u64 = 0; byte & 0x80; shift += 7) {
      if (from >= end || shift > 28) return false;
      byte = load<u8>(from++);
      header |= (byte & 0x7f) << shift;
    }
    const isPacked = header & 1;
    const length = usize(min<u64>((header >> 1) << (isPacked ? 3 : 0), (last - out) >> 2));
    const size = isPacked ? (u64(length) * bits + 7) >> 3 : u64((bits + 7) >> 3);
    if (size > u64(end - from)) return false;
    const step: u64 = isPacked ? bits : 0;
    for (let bit: u64 = 0, stop = out + 4 * length; out < stop; out += 4, bit += step) {
      store<u32>(out, u32((load<u64>(from + usize(bit >> 3)) >> (bit & 7)) & mask));
    }
    from += usize(size);
  }
  return true;
}

export function sumOf(words: usize, count: usize): u32 {
  let sum: u32 = 0;
  for (let at = words; at < words + 4 * count; at += 4) sum += load<u32>(at);
  return sum;
}

/**
 * Replaces each row's level, which is 1 unless it is null, by its pick. Without `indices` the entries are taken in turn.
 * False if an index is not below `limit`.
 */
export function pick(levels: usize, rows: usize, indices: usize, entries: usize, limit: u32, gap: usize): bool {
  let taken: u32 = 0;
  for (let at = levels; at < levels + 4 * rows; at += 4) {
    const level = load<u32>(at);
    const index = indices ? load<u32>(indices + 4 * taken) : taken;
    if (level && index >= limit) return false;
    store<u32>(at, level ? entries + 8 * index : gap);
    taken += level;
  }
  return true;
}

/** Plain numbers as entries. False unless every 64-bit integer is `unit` times one that a double holds. */
export function listNumbers(from: usize, count: usize, type: i32, unit: i32, entries: usize): bool {
  for (let index: usize = 0; index < count; index++) {
    let value: f64;
    if (type == INT64) {
      const stored = load<i64>(from + 8 * index);
      const whole = unit == 1 ? stored : stored / unit;
      value = f64(whole);
      if (whole * unit != stored || abs(value) >= f64.MAX_SAFE_INTEGER) return false;
    } else if (type == INT32) value = f64(load<i32>(from + 4 * index));
    else value = type == FLOAT ? f64(load<f32>(from + 4 * index)) : load<f64>(from + 8 * index);
    store<f64>(entries + 8 * index, value);
  }
  return true;
}

/** Plain texts as entries. It clears their lengths, so that the bytes are UTF-8 if the texts are. Returns their end, or 0. */
export function listTexts(from: usize, end: usize, count: usize, entries: usize): usize {
  for (let entry = entries; entry < entries + 8 * count; entry += 8) {
    const length = usize(load<u32>(from));
    if (end - from < 4 || length > end - from - 4) return 0;
    store<u32>(from, 0);
    store<u32>(entry, from + 4);
    store<u32>(entry, length, 4);
    from += 4 + length;
  }
  return from;
}

export function gatherNumbers(picks: usize, rows: usize, times: f64, over: f64, out: usize): void {
  for (let row: usize = 0; row < rows; row++) {
    store<f64>(out + 8 * row, (load<f64>(load<u32>(picks + 4 * row)) * times) / over);
  }
}

/** The bytes of the picked texts. */
export function measureTexts(picks: usize, rows: usize): f64 {
  let total: u64 = 0;
  for (let at = picks; at < picks + 4 * rows; at += 4) total += load<u32>(load<u32>(at), 4);
  return f64(total);
}

/** Writes the arrays of a column of text, and returns the number of gaps. */
export function gatherTexts(picks: usize, rows: usize, gap: usize, out: usize, offsets: usize, gaps: usize): u32 {
  let missing: u32 = 0;
  let to = out;
  store<u32>(offsets, 0);
  for (let row: usize = 0; row < rows; row++) {
    const entry = usize(load<u32>(picks + 4 * row));
    to = inline.always(copy(to, load<u32>(entry), load<u32>(entry, 4)));
    store<u32>(offsets + 4 * row, to - out, 4);
    store<u8>(gaps + row, entry == gap);
    missing += u32(entry == gap);
  }
  return missing;
}
