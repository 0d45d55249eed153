// Three ways to cut a column of numbers. Values are known by their codes, which are in ascending order from 1.

/** How many rows have each pair of a value and a known decision, in the order of the values. */
export interface ClassCounts {
  readonly codes: Uint32Array;
  readonly decisions: Uint16Array;
  readonly weights: Float64Array;
}

/** The points that part a range into bins of equal width. */
export function equalWidth(low: number, high: number, bins: number): number[] {
  return low < high ? Array.from({ length: bins - 1 }, (_, i) => low + ((high - low) * (i + 1)) / bins) : [];
}

/** The first code of each bin but the first. Equal values share a bin, so a common value makes for fewer. */
export function equalFrequency(weights: Float64Array, bins: number): number[] {
  const firsts: number[] = [];
  let left = weights.subarray(1).reduce((sum, weight) => sum + weight, 0);
  let held = 0;
  for (let code = 1; code < weights.length && firsts.length < bins - 1; code++) {
    // Each bin takes its share of what is left, and ends at the boundary that is nearest to that.
    if (held > 0 && held + weights[code] / 2 > left / (bins - firsts.length)) {
      firsts.push(code);
      left -= held;
      held = 0;
    }
    held += weights[code];
  }
  return firsts;
}

function nLogN(n: number): number {
  return n > 0 ? n * Math.log2(n) : 0;
}

/** The rows on one side of a cut, by class. */
class Side {
  readonly counts: Float64Array;
  rows = 0;
  classes = 0;
  private terms = 0;

  constructor(codes: number) {
    this.counts = new Float64Array(codes);
  }

  add(decision: number, weight: number): void {
    const before = this.counts[decision];
    this.counts[decision] += weight;
    this.rows += weight;
    this.classes += Number(before + weight > 0) - Number(before > 0);
    this.terms += nLogN(before + weight) - nLogN(before);
  }

  /** The entropy of the classes, times the rows. */
  get bits(): number {
    return nLogN(this.rows) - this.terms;
  }

  /** What it takes to describe the entropy of each class present. */
  get overhead(): number {
    return (this.classes * this.bits) / this.rows;
  }
}

/** Where to cut the entries from `start` to `end`, if the gain pays for describing the cut. */
function bestCut(
  { codes, decisions, weights }: ClassCounts,
  start: number,
  end: number,
  size: number,
): number | undefined {
  const [below, above] = [new Side(size), new Side(size)];
  for (let i = start; i < end; i++) above.add(decisions[i], weights[i]);
  const { rows, classes, bits, overhead } = above;
  if (classes < 2) return undefined;
  let best: { at: number; bits: number; overhead: number } | undefined;
  for (let i = start; i < end; i++) {
    // The margin keeps rounding from choosing between equal cuts.
    if (i > start && codes[i] !== codes[i - 1] && below.bits + above.bits < (best?.bits ?? Infinity) - 1e-10 * rows) {
      best = { at: i, bits: below.bits + above.bits, overhead: below.overhead + above.overhead };
    }
    below.add(decisions[i], weights[i]);
    above.add(decisions[i], -weights[i]);
  }
  if (!best) return undefined;
  // log2(3 ** classes - 2), which cannot overflow.
  const patterns = classes * Math.log2(3) + Math.log2(1 - 2 / 3 ** classes);
  return bits - best.bits > Math.log2(rows - 1) + patterns - overhead + best.overhead ? best.at : undefined;
}

/** Fayyad and Irani's method. Each cut is given as the codes on either side of it. */
export function minimumDescription(counts: ClassCounts, decisionCodes: number): [below: number, above: number][] {
  const cuts: number[] = [];
  const ranges = [[0, counts.codes.length]];
  for (const [start, end] of ranges) {
    const at = bestCut(counts, start, end, decisionCodes);
    if (at === undefined) continue;
    cuts.push(at);
    ranges.push([start, at], [at, end]);
  }
  return cuts.sort((a, b) => a - b).map((at) => [counts.codes[at - 1], counts.codes[at]]);
}
