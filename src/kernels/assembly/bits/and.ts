// The many-way AND, for any kernel to import. A bitmap starts at a multiple of 64 and is read in strips of 128 bytes.
// An operand is a bitmap's address, plus NOT to complement it; a list is an array of 32-bit operands.

export const NOT: usize = 1;
export const STRIP_BYTES: usize = 128;

function ones(vector: v128): u64 {
  return popcnt(i64x2.extract_lane(vector, 0)) + popcnt(i64x2.extract_lane(vector, 1));
}

// A strip stays in eight registers while the operands stream past it.
function sweep(out: usize, list: usize, operands: usize, from: usize, to: usize, stores: bool, counts: bool): u32 {
  const end = list + (operands << 2);
  const first = <usize>load<u32>(list);
  let total: u64 = 0;
  for (let at = from; at < to; at += STRIP_BYTES) {
    let p = first + at;
    let a = v128.load(p),
      b = v128.load(p, 16),
      c = v128.load(p, 32),
      d = v128.load(p, 48);
    let e = v128.load(p, 64),
      f = v128.load(p, 80),
      g = v128.load(p, 96),
      h = v128.load(p, 112);
    let next = list + 4;
    while (next < end) {
      p = <usize>load<u32>(next) + at;
      if (p & NOT) {
        p -= NOT;
        a = v128.andnot(a, v128.load(p));
        b = v128.andnot(b, v128.load(p, 16));
        c = v128.andnot(c, v128.load(p, 32));
        d = v128.andnot(d, v128.load(p, 48));
        e = v128.andnot(e, v128.load(p, 64));
        f = v128.andnot(f, v128.load(p, 80));
        g = v128.andnot(g, v128.load(p, 96));
        h = v128.andnot(h, v128.load(p, 112));
      } else {
        a = v128.and(a, v128.load(p));
        b = v128.and(b, v128.load(p, 16));
        c = v128.and(c, v128.load(p, 32));
        d = v128.and(d, v128.load(p, 48));
        e = v128.and(e, v128.load(p, 64));
        f = v128.and(f, v128.load(p, 80));
        g = v128.and(g, v128.load(p, 96));
        h = v128.and(h, v128.load(p, 112));
      }
      next += 4;
      // Looking for an empty strip costs about as much as an operand, so it is done after every fourth.
      if (((next - list) & 15) == 4 && next < end) {
        const any = v128.or(v128.or(v128.or(a, b), v128.or(c, d)), v128.or(v128.or(e, f), v128.or(g, h)));
        if (!v128.any_true(any)) break;
      }
    }
    if (stores) {
      p = out + at;
      v128.store(p, a);
      v128.store(p, b, 16);
      v128.store(p, c, 32);
      v128.store(p, d, 48);
      v128.store(p, e, 64);
      v128.store(p, f, 80);
      v128.store(p, g, 96);
      v128.store(p, h, 112);
    }
    if (counts) {
      total += inline.always(ones(a) + ones(b) + ones(c) + ones(d) + ones(e) + ones(f) + ones(g) + ones(h));
    }
  }
  return <u32>total;
}

/** The ones in bytes `from` to `to` of the AND. The first operand is not complemented, which keeps padding out. */
export function andCount(list: usize, operands: usize, from: usize, to: usize): u32 {
  return inline.always(sweep(0, list, operands, from, to, false, true));
}

/** The same, and writes those bytes of the bitmap `out`, which may be an operand. */
export function andInto(out: usize, list: usize, operands: usize, from: usize, to: usize): u32 {
  return inline.always(sweep(out, list, operands, from, to, true, true));
}

/** `andInto` without the count. */
export function andStore(out: usize, list: usize, operands: usize, from: usize, to: usize): void {
  inline.always(sweep(out, list, operands, from, to, true, false));
}
