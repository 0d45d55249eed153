export { andCount, andInto } from "./bits/and";
export { listOnes, or, xor } from "./bits/words";

import { andCount } from "./bits/and";

/** counts[i] = the ones in the AND of list i. The lists lie one after another, and list i ends at operand ends[i]. */
export function andCounts(counts: usize, operands: usize, ends: usize, lists: usize, bytes: usize, tile: usize): void {
  memory.fill(counts, 0, lists << 2);
  for (let from: usize = 0; from < bytes; from += tile) {
    const to = min(from + tile, bytes);
    let start: usize = 0;
    for (let at: usize = 0; at < lists << 2; at += 4) {
      const end = <usize>load<u32>(ends + at);
      store<u32>(counts + at, load<u32>(counts + at) + andCount(operands + (start << 2), end - start, from, to));
      start = end;
    }
  }
}
