// Reordering lists of entries in place.
import { at, metBy, mostVoted, stride, tuples } from "./pairs";

/** A frame counts the queries and the candidates with each value of a byte, and lists the values other than 0. */
const VALUES_AT: usize = 256 * 8;
export const FRAME_BYTES: u32 = 256 * 8 + 256;
export const QUERIES: u32 = 0;
export const CANDIDATES: u32 = 1;
export const CURSOR_BYTES: u32 = 4 * 256;

let cursors: usize = 0;
let spare: usize = 0;
let keys: usize = 0;

/** The decisions that every query kept by `keepQueries` has met. */
export let metByAll: u32 = 0;
/** Of the last grouping: how many values the frame lists, and the commonest of them. */
export let valueCount: u32 = 0;
export let commonest: u32 = 0;

/** Takes CURSOR_BYTES, and 6 bytes a tuple. */
export function attachLists(memory: usize, count: u32): void {
  cursors = memory;
  spare = cursors + CURSOR_BYTES;
  keys = spare + 4 * count;
}

export function decisionsOf(candidates: usize, count: u32): u32 {
  let bits: u32 = 0;
  for (let i: u32 = 0; i < count; i++) bits |= 1 << at(candidates, i);
  return bits;
}

/** Moves to the front, and counts, the queries that lack one of the decisions. */
export function keepQueries(list: usize, count: u32, decisions: u32): u32 {
  let kept: u32 = 0;
  let lacked: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const query = at(list, i);
    const lacks = decisions & ~inline.always(metBy(query));
    store<u32>(list + 4 * i, at(list, kept));
    store<u32>(list + 4 * kept, query);
    kept += <u32>(lacks != 0);
    lacked |= lacks;
  }
  metByAll = decisions & ~lacked;
  return kept;
}

/** Moves to the front, and counts, the candidates that carry none of the decisions. */
export function keepCandidates(list: usize, count: u32, decisions: u32): u32 {
  let kept: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const candidate = at(list, i);
    store<u32>(list + 4 * i, at(list, kept));
    store<u32>(list + 4 * kept, candidate);
    kept += (~decisions >> candidate) & 1;
  }
  return kept;
}

export function valueAt(frame: usize, index: u32): u32 {
  return load<u8>(frame + index, VALUES_AT);
}

export function sizeOf(frame: usize, value: u32, side: u32): u32 {
  return load<u32>(frame + 8 * value + 4 * side);
}

/** A frame must have forgotten every value before it is used again. */
export function forget(frame: usize, value: u32): void {
  store<u64>(frame + 8 * value, 0);
}

/** Copies one byte of each entry to `out`, and counts the values. */
function tally(list: usize, count: u32, side: u32, byte: usize, out: usize, frame: usize): void {
  const step = stride;
  // A loop of its own, with no branch, so that the cache misses overlap.
  for (let i: u32 = 0; i < count; i++) store<u8>(out + i, load<u8>(byte + (at(list, i) >> 5) * step));
  const sizes = frame + 4 * side;
  for (let i: u32 = 0; i < count; i++) {
    const value = <u32>load<u8>(out + i);
    const seen = load<u32>(sizes + 8 * value);
    if (seen == 0 && value != 0 && sizeOf(frame, value, QUERIES) == 0)
      store<u8>(frame + valueCount++, value, VALUES_AT);
    store<u32>(sizes + 8 * value, seen + 1);
  }
}

function arrange(list: usize, count: u32, side: u32, from: usize, frame: usize): void {
  const next = cursors;
  store<u32>(next + 4 * commonest, spare);
  store<u32>(next, spare + 4 * sizeOf(frame, commonest, side));
  let end = load<u32>(next) + 4 * sizeOf(frame, 0, side);
  for (let i: u32 = 0; i < valueCount; i++) {
    const value = valueAt(frame, i);
    if (value == commonest) continue;
    store<u32>(next + 4 * value, end);
    end += 4 * sizeOf(frame, value, side);
  }
  for (let i: u32 = 0; i < count; i++) {
    const cursor = next + 4 * <u32>load<u8>(from + i);
    const target = load<u32>(cursor);
    store<u32>(target, at(list, i));
    store<u32>(cursor, target + 4);
  }
  memory.copy(list, spare, 4 * count);
}

/** Orders both lists by the most voted byte: its commonest value, the gaps, and the other values as the frame lists them. */
export function group(queries: usize, qCount: u32, candidates: usize, cCount: u32, frame: usize): void {
  const byte = tuples + mostVoted();
  valueCount = 0;
  tally(queries, qCount, QUERIES, byte, keys, frame);
  tally(candidates, cCount, CANDIDATES, byte, keys + qCount, frame);
  for (let i: u32 = 0, most: u32 = 0; i < valueCount; i++) {
    const value = valueAt(frame, i);
    const entries = sizeOf(frame, value, QUERIES) + sizeOf(frame, value, CANDIDATES);
    if (entries <= most) continue;
    most = entries;
    commonest = value;
  }
  arrange(queries, qCount, QUERIES, keys, frame);
  arrange(candidates, cCount, CANDIDATES, keys + qCount, frame);
}
