// How well each value of one tuple, the seed, would tell it from some others.

/**
 * Writes, at the first byte of each column, how many of up to 255 listed tuples have the seed's value there, or with
 * `orGap` a gap. `tails` has a tuple for each further byte that a column can have, with 255 at the first byte of those
 * that do.
 */
export function tallyMatches(
  tuples: usize,
  stride: usize,
  seed: u32,
  list: usize,
  count: u32,
  orGap: bool,
  tails: usize,
  tailCount: u32,
  tallies: usize,
): void {
  const end = list + 4 * count;
  const gapsMatch = i8x16.splat(-(<i8>orGap));
  const zero = i8x16.splat(0);
  for (let offset: usize = 0; offset < stride; offset += 16) {
    const own = tuples + seed * stride + offset;
    let tally = zero;
    for (let at = list; at < end; at += 4) {
      const other = tuples + load<u32>(at) * stride + offset;
      let differences = v128.xor(v128.load(own), v128.load(other));
      for (let byte: u32 = 1; byte <= tailCount; byte++) {
        const inColumn = v128.load(tails + (byte - 1) * stride + offset);
        differences = v128.or(
          differences,
          v128.and(inColumn, v128.xor(v128.load(own + byte), v128.load(other + byte))),
        );
      }
      const isGap = v128.and(gapsMatch, i8x16.eq(v128.load(other), zero));
      tally = i8x16.sub(tally, v128.or(i8x16.eq(differences, zero), isGap));
    }
    v128.store(tallies + offset, tally);
  }
}
