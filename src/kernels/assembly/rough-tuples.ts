// Turns columns into tuples of `stride` bytes, and keeps the distinct ones in a hash table.
export { tallyMatches } from "./rough/matches";

let stride: usize = 0;
let tuples: usize = 0;
let weights: usize = 0;
let hashes: usize = 0;
/** A slot is 0, or a tuple's number plus one under the bits of its hash that did not choose the slot. */
let slots: usize = 0;
let slotMask: u32 = 0;
let size: u32 = 0;

export function attach(bytesPerTuple: usize, tuplesAt: usize, weightsAt: usize, hashesAt: usize, slotsAt: usize): void {
  stride = bytesPerTuple;
  tuples = tuplesAt;
  weights = weightsAt;
  hashes = hashesAt;
  slots = slotsAt;
}

function digits16(codes: v128, shift: i32): v128 {
  const digit = v128.and(i16x8.shr_u(codes, shift), i16x8.splat(127));
  return v128.or(digit, v128.andnot(i16x8.splat(128), i16x8.eq(codes, i16x8.splat(0))));
}

/** Seven bits of each code, under a top bit that only a gap lacks. */
export function digitsOf(codes: usize, bytesPerCode: i32, count: usize, shift: i32, out: usize): void {
  if (bytesPerCode == 2) {
    for (let i: usize = 0; i < count; i += 16) {
      const low = inline.always(digits16(v128.load(codes + 2 * i), shift));
      const high = inline.always(digits16(v128.load(codes + 2 * i, 16), shift));
      v128.store(out + i, i8x16.narrow_i16x8_u(low, high));
    }
  } else {
    for (let i: usize = 0; i < count; i++) {
      const code = load<u32>(codes + 4 * i);
      store<u8>(out + i, code == 0 ? 0 : (code >> shift) | 128);
    }
  }
}

function zipLow(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

function zipHigh(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

/** Interleaves the bytes of four runs that lie `apart`, and stores the vectors of the result `step` apart. */
function weave(from: usize, apart: usize, bytes: usize, out: usize, step: usize): void {
  for (const end = from + bytes; from < end; from += 16, out += 4 * step) {
    const a = v128.load(from);
    const b = v128.load(from + apart);
    const c = v128.load(from + 2 * apart);
    const d = v128.load(from + 3 * apart);
    const lowAC = inline.always(zipLow(a, c));
    const lowBD = inline.always(zipLow(b, d));
    const highAC = inline.always(zipHigh(a, c));
    const highBD = inline.always(zipHigh(b, d));
    v128.store(out, inline.always(zipLow(lowAC, lowBD)));
    v128.store(out + step, inline.always(zipHigh(lowAC, lowBD)));
    v128.store(out + 2 * step, inline.always(zipLow(highAC, highBD)));
    v128.store(out + 3 * step, inline.always(zipHigh(highAC, highBD)));
  }
}

/** From `stride` planes of `rows` bytes each, a multiple of 16, to `rows` tuples. `scratch` holds 16 planes. */
export function transpose(planes: usize, rows: usize, scratch: usize, out: usize): void {
  for (let first: usize = 0; first < stride; first += 16) {
    for (let i: usize = 0; i < 4; i++) weave(planes + (first + i) * rows, 4 * rows, rows, scratch + 4 * i * rows, 16);
    weave(scratch, 4 * rows, 4 * rows, out + first, stride);
  }
}

function hashOf(tuple: usize): u32 {
  let lanes = i32x4.splat(0);
  for (const end = tuple + stride; tuple < end; tuple += 16) {
    lanes = i32x4.mul(v128.xor(lanes, v128.load(tuple)), i32x4.splat(0x2c1b3c6d));
    lanes = v128.xor(lanes, i32x4.shr_u(lanes, 15));
  }
  const low = <u64>i64x2.extract_lane(lanes, 0) * 0x9e3779b97f4a7c15;
  return <u32>(((rotl<u64>(low, 32) ^ <u64>i64x2.extract_lane(lanes, 1)) * 0xd6e8feb86659fd93) >> 32);
}

function equal(a: usize, b: usize): bool {
  let difference = i32x4.splat(0);
  for (let i: usize = 0; i < stride; i += 16) {
    difference = v128.or(difference, v128.xor(v128.load(a + i), v128.load(b + i)));
  }
  return !v128.any_true(difference);
}

/** The address of the slot that holds the tuple, or of the empty one where it belongs. */
function slotOf(tuple: usize, hash: u32): usize {
  const mask = slotMask;
  let index = hash & mask;
  for (let slot = load<u32>(slots + 4 * index); slot != 0; slot = load<u32>(slots + 4 * index)) {
    if ((slot ^ hash) <= mask && inline.always(equal(tuple, tuples + ((slot & mask) - 1) * stride))) break;
    index = (index + 1) & mask;
  }
  return slots + 4 * index;
}

/** Keeps the first `kept` tuples, and spreads them over `count` slots, a power of two. */
export function resize(kept: u32, count: u32): void {
  size = kept;
  memory.fill(slots, 0, 4 * (slotMask + 1));
  const mask = count - 1;
  slotMask = mask;
  for (let id: u32 = 0; id < size; id++) {
    const hash = load<u32>(hashes + 4 * id);
    let index = hash & mask;
    while (load<u32>(slots + 4 * index) != 0) index = (index + 1) & mask;
    store<u32>(slots + 4 * index, (hash & ~mask) | (id + 1));
  }
}

/** Adds `count` tuples with their weights, writes their numbers to `ids`, and returns the size of the set. */
export function insert(batch: usize, count: usize, batchWeights: usize, ids: usize): u32 {
  const mask = slotMask;
  for (let i: usize = 0; i < count; i++) store<u32>(ids + 4 * i, inline.always(hashOf(batch + i * stride)));
  // There is no prefetch instruction, but loads that nothing waits for miss the cache side by side.
  let touched: u32 = 0;
  for (let i: usize = 0; i < count; i++) touched |= load<u32>(slots + 4 * (load<u32>(ids + 4 * i) & mask));
  for (let i: usize = 0; i < count; i++) {
    const hash = load<u32>(ids + 4 * i);
    const slot = load<u32>(slots + 4 * (hash & mask));
    const id = ((slot & mask) - 1) & (0 - (<u32>(slot != 0) & <u32>((slot ^ hash) <= mask)));
    touched |= load<u32>(tuples + id * stride) | load<u32>(weights + 4 * id);
  }
  store<u32>(ids + 4 * count, touched);

  for (let i: usize = 0; i < count; i++) {
    const tuple = batch + i * stride;
    const hash = load<u32>(ids + 4 * i);
    const slot = inline.always(slotOf(tuple, hash));
    let id = (load<u32>(slot) & mask) - 1;
    let weight = load<u32>(batchWeights + 4 * i);
    if (id == u32.MAX_VALUE) {
      id = size++;
      store<u32>(slot, (hash & ~mask) | size);
      store<u32>(hashes + 4 * id, hash);
      const copy = tuples + id * stride;
      for (let at: usize = 0; at < stride; at += 16) v128.store(copy + at, v128.load(tuple + at));
    } else {
      weight += load<u32>(weights + 4 * id);
    }
    store<u32>(weights + 4 * id, weight);
    store<u32>(ids + 4 * i, id);
  }
  return size;
}

/** The tuple's number, or -1. */
export function find(tuple: usize): i32 {
  return <i32>(load<u32>(slotOf(tuple, hashOf(tuple))) & slotMask) - 1;
}

/** How many of the bytes that `mask` marks are 0. */
export function countZeros(id: u32, mask: usize): i32 {
  let zeros = 0;
  for (let i: usize = 0; i < stride; i += 16) {
    const isZero = i8x16.eq(v128.load(tuples + id * stride + i), i8x16.splat(0));
    zeros += popcnt(i8x16.bitmask(v128.and(isZero, v128.load(mask + i))));
  }
  return zeros;
}
