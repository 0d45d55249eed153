// Loops over one or two plain bitmaps. Lengths are multiples of 64 bytes.

export function countOnes(bitmap: usize, bytes: usize): u32 {
  let total: u64 = 0;
  for (let p = bitmap; p < bitmap + bytes; p += 64) {
    total += popcnt(load<u64>(p)) + popcnt(load<u64>(p, 8)) + popcnt(load<u64>(p, 16)) + popcnt(load<u64>(p, 24));
    total += popcnt(load<u64>(p, 32)) + popcnt(load<u64>(p, 40)) + popcnt(load<u64>(p, 48)) + popcnt(load<u64>(p, 56));
  }
  return <u32>total;
}

export function or(out: usize, left: usize, right: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += 32) {
    v128.store(out + at, v128.or(v128.load(left + at), v128.load(right + at)));
    v128.store(out + at, v128.or(v128.load(left + at, 16), v128.load(right + at, 16)), 16);
  }
}

export function xor(out: usize, left: usize, right: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += 32) {
    v128.store(out + at, v128.xor(v128.load(left + at), v128.load(right + at)));
    v128.store(out + at, v128.xor(v128.load(left + at, 16), v128.load(right + at, 16)), 16);
  }
}

/** Writes the position of each one, plus `base`, as 32-bit numbers, and returns how many there are. */
export function listOnes(out: usize, bitmap: usize, bytes: usize, base: u32): u32 {
  let next = out;
  for (let at: usize = 0; at < bytes; at += 8) {
    for (let word = load<u64>(bitmap + at); word != 0; word &= word - 1) {
      store<u32>(next, base + <u32>(at << 3) + <u32>ctz(word));
      next += 4;
    }
  }
  return <u32>((next - out) >> 2);
}
