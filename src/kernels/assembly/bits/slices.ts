// Between rows of codes and bit slices. A code is a little-endian number of `width` bytes.
import { NOT } from "./and";
import { emptyLeaf, fullLeaf, LEAF_BYTES, LEAF_ROWS, leafOf, STEP_BYTES } from "./leaves";
import { candidates, selectedRows } from "./select";
import { countOnes } from "./words";

/** Up to this many bits, splitting a leaf by each slice in turn costs less than decoding its rows. */
const SPLIT_BITS: u32 = 5;

/** Writes `bits` plain bitmaps, lowest bit first and `stride` bytes apart. `spare` takes a byte for each row of a leaf. */
export function slice(out: usize, stride: usize, codes: usize, width: usize, rows: u32, bits: u32, spare: usize): void {
  for (let first: u32 = 0; first < rows; first += LEAF_ROWS) {
    const length = min(LEAF_ROWS, rows - first);
    for (let bit: u32 = 0; bit < bits; bit++) {
      if (bit % 8 == 0) {
        const source = codes + first * width + bit / 8;
        if (width == 1) memory.copy(spare, source, length);
        else for (let row: usize = 0; row < length; row++) store<u8>(spare + row, load<u8>(source + row * width));
      }
      const target = out + bit * stride + first / 8;
      const shift = 7 - (bit % 8);
      for (let row: usize = 0; row < length; row += 32) {
        const low = i8x16.bitmask(i16x8.shl(v128.load(spare + row), shift));
        store<u32>(target + row / 8, low | (i8x16.bitmask(i16x8.shl(v128.load(spare + row, 16), shift)) << 16));
      }
    }
  }
}

/** The bits in `mask` trade places with those `shift` above them. */
function traded(x: v128, shift: i32, mask: v128): v128 {
  const differing = v128.and(v128.xor(i64x2.shr_u(x, shift), x), mask);
  return v128.xor(x, v128.xor(differing, i64x2.shl(differing, shift)));
}

function loadOperand(list: usize, index: usize, at: usize): v128 {
  return v128.load(usize(load<u32>(list + 4 * index)) + at);
}

function low8(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

function high8(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

/** Each half of the vector is an 8 x 8 matrix of bits, which this transposes. */
function transposed(x: v128, ones: v128, twos: v128, fours: v128): v128 {
  return inline.always(traded(traded(traded(x, 7, ones), 14, twos), 28, fours));
}

/** One byte for each row of a leaf, from the eight leaves in `list`, lowest bit first. */
function bytesOfLeaves(out: usize, list: usize, flips: u32): void {
  for (let at: usize = 0; at < LEAF_BYTES; at += 16) {
    // Three rounds of interleaving bring together the eight slices' bytes of each eight rows.
    const a = loadOperand(list, 0, at),
      e = loadOperand(list, 4, at);
    const c = loadOperand(list, 2, at),
      g = loadOperand(list, 6, at);
    const b = loadOperand(list, 1, at),
      f = loadOperand(list, 5, at);
    const d = loadOperand(list, 3, at),
      h = loadOperand(list, 7, at);
    inline.always(interleave(out + 8 * at, low8(a, e), low8(b, f), low8(c, g), low8(d, h)));
    inline.always(interleave(out + 8 * at + 64, high8(a, e), high8(b, f), high8(c, g), high8(d, h)));
  }
  const ones = v128.load_splat<u64>(list, 32);
  const twos = v128.load_splat<u64>(list, 40);
  const fours = v128.load_splat<u64>(list, 48);
  const flip = i8x16.splat(i8(flips));
  for (let p = out; p < out + LEAF_ROWS; p += 16) {
    v128.store(p, v128.xor(inline.always(transposed(v128.load(p), ones, twos, fours)), flip));
  }
}

function interleave(out: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(out, low8(low8(a, c), low8(b, d)));
  v128.store(out, high8(low8(a, c), low8(b, d)), 16);
  v128.store(out, low8(high8(a, c), high8(b, d)), 32);
  v128.store(out, high8(high8(a, c), high8(b, d)), 48);
}

/** The codes of one leaf, from a chain whose steps are their bits, lowest first. */
function codesOfLeaf(out: usize, width: usize, chain: usize, leaf: u32, spare: usize): void {
  const bits = load<u32>(chain, 4);
  // Loaded from memory, the masks stay in registers; V8 would rebuild a constant in every round.
  store<u64>(spare, 0x00aa00aa00aa00aa, 32);
  store<u64>(spare, 0x0000cccc0000cccc, 40);
  store<u64>(spare, 0x00000000f0f0f0f0, 48);
  const bytes = width == 1 ? out : spare + 64;
  if (bits <= 8 * (width - 1)) memory.fill(out, 0, LEAF_ROWS * width);
  for (let plane: u32 = 0; plane * 8 < bits; plane++) {
    let flips: u32 = 0;
    for (let bit: u32 = 0; bit < 8; bit++) {
      const step = chain + 8 + (8 * plane + bit) * STEP_BYTES;
      const used = plane * 8 + bit < bits;
      store<u32>(spare + 4 * bit, used ? leafOf(step, leaf) : emptyLeaf());
      if (used) flips |= (load<u32>(step, 20) & u32(NOT)) << bit;
    }
    bytesOfLeaves(width == 2 ? bytes + plane * LEAF_ROWS : bytes, spare, flips);
    if (width <= 2) continue;
    for (let row: usize = 0, p = out + plane; row < LEAF_ROWS; row += 4, p += 4 * width) {
      const four = load<u32>(bytes + row);
      store<u8>(p, four);
      store<u8>(p + width, four >> 8);
      store<u8>(p + 2 * width, four >> 16);
      store<u8>(p + 3 * width, four >> 24);
    }
  }
  for (let row: usize = 0; width == 2 && row < LEAF_ROWS; row += 16) {
    const low = v128.load(bytes + row);
    const high = v128.load(bytes + LEAF_ROWS + row);
    v128.store(out + 2 * row, low8(low, high));
    v128.store(out + 2 * row, high8(low, high), 16);
  }
}

/** The codes of the leaves from `from` up to `to`. */
export function unslice(out: usize, width: usize, chain: usize, from: u32, to: u32, spare: usize): void {
  for (let leaf = from; leaf < to; leaf++) {
    codesOfLeaf(out + (leaf - from) * LEAF_ROWS * width, width, chain, leaf, spare);
  }
}

/** out[i] = table[codes[i]] for bytes, sixteen entries of the table at a time. */
export function lookUpBytes(out: usize, codes: usize, count: usize, table: usize, entries: usize): void {
  for (let at: usize = 0; at < count; at += 16) {
    const sixteen = v128.load(codes + at);
    let found = i8x16.swizzle(v128.load(table), sixteen);
    for (let first: usize = 16; first < entries; first += 16) {
      found = v128.or(found, i8x16.swizzle(v128.load(table + first), i8x16.sub(sixteen, i8x16.splat(i8(first)))));
    }
    v128.store(out + at, found);
  }
}

function increase(counts: usize, code: usize, by: u32): void {
  store<u32>(counts + 4 * code, load<u32>(counts + 4 * code) + by);
}

/** Counts the `total` rows of `rows` by their lowest `bits` bits. The root count of one half gives that of the other. */
function split(counts: usize, chain: usize, leaf: u32, bits: u32, rows: usize, total: u32, spare: usize): void {
  if (total == 0) return;
  if (bits-- == 0) {
    increase(counts, 0, total);
    return;
  }
  const step = chain + 8 + bits * STEP_BYTES;
  const slice = leafOf(step, leaf);
  const upper = counts + (4 << bits);
  const set = load<u32>(step, 20) & NOT ? counts : upper;
  const clear = counts + upper - set;
  if (slice == emptyLeaf() || slice == fullLeaf()) {
    split(slice == fullLeaf() ? set : clear, chain, leaf, bits, rows, total, spare);
    return;
  }
  const others = spare + LEAF_BYTES;
  for (let at: usize = 0; at < LEAF_BYTES; at += 32) {
    const a = v128.and(v128.load(rows + at), v128.load(slice + at));
    const b = v128.and(v128.load(rows + at, 16), v128.load(slice + at, 16));
    v128.store(spare + at, a);
    v128.store(spare + at, b, 16);
    if (bits == 0) continue;
    v128.store(others + at, v128.xor(v128.load(rows + at), a));
    v128.store(others + at, v128.xor(v128.load(rows + at, 16), b), 16);
  }
  const found = countOnes(spare, LEAF_BYTES);
  split(set, chain, leaf, bits, spare, found, others + LEAF_BYTES);
  split(clear, chain, leaf, bits, others, total - found, others + LEAF_BYTES);
}

function tallyCodes<Code>(counts: usize, chain: usize, leaf: u32, rows: usize, codes: usize): void {
  const end = codes + LEAF_ROWS * sizeof<Code>();
  codesOfLeaf(codes, sizeof<Code>(), chain, leaf, end);
  if (rows == fullLeaf()) {
    for (let p = codes; p < end; p += 4 * sizeof<Code>()) {
      inline.always(increase(counts, usize(load<Code>(p)), 1));
      inline.always(increase(counts, usize(load<Code>(p, sizeof<Code>())), 1));
      inline.always(increase(counts, usize(load<Code>(p, 2 * sizeof<Code>())), 1));
      inline.always(increase(counts, usize(load<Code>(p, 3 * sizeof<Code>())), 1));
    }
    return;
  }
  for (let at: usize = 0; at < LEAF_BYTES; at += 8) {
    for (let word = load<u64>(rows + at); word; word &= word - 1) {
      inline.always(increase(counts, usize(load<Code>(codes + (8 * at + usize(ctz(word))) * sizeof<Code>())), 1));
    }
  }
}

function markCodes<Code>(marks: usize, codes: usize, count: usize): void {
  const end = codes + count * sizeof<Code>();
  let p = codes;
  for (; p + 4 * sizeof<Code>() <= end; p += 4 * sizeof<Code>()) {
    store<u8>(marks + usize(load<Code>(p)), 1);
    store<u8>(marks + usize(load<Code>(p, sizeof<Code>())), 1);
    store<u8>(marks + usize(load<Code>(p, 2 * sizeof<Code>())), 1);
    store<u8>(marks + usize(load<Code>(p, 3 * sizeof<Code>())), 1);
  }
  for (; p < end; p += sizeof<Code>()) store<u8>(marks + usize(load<Code>(p)), 1);
}

/** marks[code] = 1 for each code. Unlike counting, it does not wait for the last store when a code repeats. */
export function mark(marks: usize, codes: usize, width: usize, count: usize): void {
  if (width == 1) markCodes<u8>(marks, codes, count);
  else if (width == 2) markCodes<u16>(marks, codes, count);
  else markCodes<u32>(marks, codes, count);
}

/** Adds each selected row to the 32-bit count of its code. */
export function tally(counts: usize, chain: usize, node: usize, from: u32, to: u32, spare: usize): void {
  const bits = load<u32>(chain, 4);
  for (let left = candidates(node, from, to); left; left &= left - 1) {
    const leaf = u32(ctz(left));
    const rows = selectedRows(node, leaf, from, to, spare);
    const free = spare + LEAF_BYTES;
    if (bits <= SPLIT_BITS) split(counts, chain, leaf, bits, rows, countOnes(rows, LEAF_BYTES), free);
    else if (bits <= 8) tallyCodes<u8>(counts, chain, leaf, rows, free);
    else if (bits <= 16) tallyCodes<u16>(counts, chain, leaf, rows, free);
    else tallyCodes<u32>(counts, chain, leaf, rows, free);
  }
}
