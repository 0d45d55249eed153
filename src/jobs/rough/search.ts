import type { Communicator } from "../../comm/index.ts";
import { TuttiError } from "../../control/errors.ts";
import kernel, { type Exports } from "../../kernels/compiled/rough-search.ts";
import type { DistinctRows } from "./distinct-rows.ts";

export const MAX_CONFLICTS = 4096;
const MAX_SET_BYTES = 2 ** 30;

/** A set of decision codes for each of many tuples, as bits. Word w of a set holds the codes from 32 w. */
export class DecisionSets {
  readonly words: readonly Int32Array[];

  constructor(tuples: number, codes: number) {
    const words = Math.ceil(codes / 32);
    if (4 * words * tuples > MAX_SET_BYTES) {
      const message = `${tuples} distinct rows are too many for ${codes - 1} classes; use fewer attributes or classes`;
      throw new TuttiError("ERR_TUTTI_LIMIT", message);
    }
    this.words = Array.from({ length: words }, () => new Int32Array(tuples));
  }

  has(tuple: number, code: number): boolean {
    return ((this.words[code >> 5][tuple] >> code) & 1) === 1;
  }

  add(tuple: number, code: number): void {
    this.words[code >> 5][tuple] |= 1 << code;
  }

  /** Whether the set holds anything but `code`. */
  hasOther(tuple: number, code: number): boolean {
    for (let word = 0; word < this.words.length; word++) {
      if ((this.words[word][tuple] & ~bitIn(word, code)) !== 0) return true;
    }
    return false;
  }

  /** Collective. Leaves on every rank the union of all ranks' sets. */
  async unite(comm: Communicator): Promise<void> {
    for (const word of this.words) await comm.allreduce(word, "or", { into: word });
  }
}

/** The bit of `code` if it lies in that word of a set, and else 0. */
export function bitIn(word: number, code: number): number {
  return code >> 5 === word ? 1 << code : 0;
}

/** Finds compatible tuples: those that agree wherever both are known. The kernel describes how. */
export class Search {
  private readonly kernel: Exports;
  private readonly mask: Uint8Array;
  private readonly found: Int32Array;
  private readonly queries: Uint32Array;
  private readonly candidates: Uint32Array;
  private readonly pairs: Uint32Array;

  constructor(
    private readonly comm: Communicator,
    private readonly rows: DistinctRows,
    private readonly codes: number,
  ) {
    const { arena, layout, tuples } = rows.set;
    const { count } = rows;
    this.kernel = arena.load(kernel);
    this.mask = arena.allocate(Uint8Array, layout.stride);
    this.found = arena.allocate(Int32Array, count);
    this.queries = arena.allocate(Uint32Array, count);
    this.candidates = arena.allocate(Uint32Array, count);
    this.pairs = arena.allocate(Uint32Array, 2 * MAX_CONFLICTS);
    const scratch = arena.reserve(this.kernel.scratchBytes(count, layout.stride, comm.size));
    const { mask, found } = this;
    this.kernel.attach(
      tuples.byteOffset,
      count,
      layout.stride,
      mask.byteOffset,
      found.byteOffset,
      scratch,
      comm.rank,
      comm.size,
    );
  }

  /**
   * Collective. For each tuple, its own decision if that is known, and those of all other rows that are compatible with
   * it. So the missing decision, code 0, is in the set only if some other row has it.
   */
  async compatibleDecisions(): Promise<DecisionSets> {
    const { candidates, queries, rows } = this;
    const sets = new DecisionSets(rows.count, this.codes);
    this.mask.set(rows.set.layout.mask(rows.attributes));
    for (const [word, bits] of sets.words.entries()) {
      const candidateCount = this.prepare(word);
      this.kernel.findDecisions(queries.byteOffset, candidates.byteOffset, rows.count, candidateCount);
      bits.set(this.found);
    }
    await sets.unite(this.comm);
    return sets;
  }

  /**
   * Up to `limit` pairs, side by side: one of `tuples`, and a tuple that keeps it out of the certain positive region when
   * only `attributes` count. This rank works alone, and every rank would find the same pairs.
   */
  conflicts(tuples: Uint32Array, attributes: readonly number[], limit: number): Uint32Array {
    const { candidates, pairs, queries } = this;
    this.mask.set(this.rows.set.layout.mask(attributes));
    let count = 0;
    for (let word = 0; 32 * word < this.codes && count < limit; word++) {
      const candidateCount = this.prepare(word);
      queries.set(tuples);
      const out = pairs.byteOffset + 8 * count;
      count += this.kernel.findPairs(
        queries.byteOffset,
        tuples.length,
        candidates.byteOffset,
        candidateCount,
        out,
        limit - count,
      );
    }
    return pairs.slice(0, 2 * count);
  }

  /** Lists all tuples as queries, and those with a decision in one word as candidates, which it counts. */
  private prepare(word: number): number {
    const { candidates, found, queries } = this;
    const { decisions, weights } = this.rows;
    let count = 0;
    for (let tuple = 0; tuple < decisions.length; tuple++) {
      const decision = decisions[tuple];
      const bit = bitIn(word, decision);
      queries[tuple] = tuple;
      found[tuple] = decision !== 0 || weights[tuple] > 1 ? bit : 0;
      if (bit !== 0) candidates[count++] = (tuple << 5) | (decision & 31);
    }
    return count;
  }
}

/** Whether a tuple is in the certain positive region, given the result of `compatibleDecisions`. */
export function isCertain(compatible: DecisionSets, tuple: number, decision: number): boolean {
  return !compatible.hasOther(tuple, decision) && (decision !== 0 || !compatible.has(tuple, 0));
}
