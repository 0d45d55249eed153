import type { Communicator } from "../../comm/index.ts";
import kernel, { type Exports } from "../../kernels/compiled/rough-search.ts";
import { sum } from "../../parallel/index.ts";
import { DecisionSets } from "./decision-sets.ts";
import type { DistinctRows } from "./distinct-rows.ts";

export const MAX_CONFLICTS = 4096;

/** Finds compatible tuples: those that agree wherever both are known. The kernel describes how. */
export class Search {
  private readonly kernel: Exports;
  private readonly mask: Uint8Array;
  private readonly found: Int32Array;
  private readonly queries: Uint32Array;
  private readonly entries: Uint32Array;
  private readonly pairs: Uint32Array;
  /** By decision: how many tuples have it, and where their entries go. */
  private readonly sizes: Uint32Array;
  private readonly starts: Uint32Array;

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
    this.entries = arena.allocate(Uint32Array, count);
    this.pairs = arena.allocate(Uint32Array, 2 * MAX_CONFLICTS);
    const scratch = arena.reserve(this.kernel.scratchBytes(count, layout.stride, comm.size));
    this.sizes = arena.allocate(Uint32Array, codes);
    this.starts = arena.allocate(Uint32Array, codes);
    this.kernel.attachDecisions(rows.decisions.byteOffset, rows.weights.byteOffset);
    this.kernel.countClasses(count, this.sizes.byteOffset);
    const { mask, found } = this;
    this.kernel.attach(tuples.byteOffset, count, layout.stride, mask.byteOffset, found.byteOffset, scratch, comm.size);
  }

  /**
   * Collective. For each tuple, its own decision if that is known, and those of all other rows that are compatible with
   * it. So the missing decision, code 0, is in the set only if some other row has it.
   */
  async compatibleDecisions(): Promise<DecisionSets> {
    const { comm, found, rows } = this;
    const sets = new DecisionSets(rows.count, this.codes);
    this.mask.set(rows.set.layout.mask(rows.attributes));
    this.kernel.begin(rows.count, comm.rank, comm.size, 0, 0);
    for (const [word, bits] of sets.words.entries()) {
      this.searchWord(word, this.listClasses(word, true));
      await comm.allreduce(found, "or", { into: bits });
    }
    return sets;
  }

  /**
   * Up to `limit` pairs, side by side: one of `tuples`, and a tuple that keeps it out of the certain positive region when
   * only `attributes` count. This rank works alone, and every rank would find the same pairs.
   */
  conflicts(tuples: Uint32Array, attributes: readonly number[], limit: number): Uint32Array {
    const { entries, pairs, queries, rows } = this;
    this.mask.set(rows.set.layout.mask(attributes));
    this.kernel.begin(rows.count, 0, 1, pairs.byteOffset, limit);
    let count = 0;
    for (let word = 0; 32 * word < this.codes && count < limit; word++) {
      const codes = this.listClasses(word, false);
      queries.set(tuples);
      this.kernel.listQueries(queries.byteOffset, tuples.length, word);
      if (2 * tuples.length > rows.count) count = this.searchWord(word, codes);
      else count = this.join(queries.subarray(0, tuples.length), entries.subarray(0, this.tuplesIn(codes)), false);
    }
    return pairs.slice(0, 2 * count);
  }

  private tuplesIn(codes: readonly number[]): number {
    return sum(codes.map((code) => this.sizes[code]));
  }

  /** Lists the tuples by class. Returns the classes that come first: those in one word, from the largest down. */
  private listClasses(word: number, ask: boolean): number[] {
    const { entries, rows, sizes, starts } = this;
    const occurring = [...sizes.keys()].filter((code) => sizes[code] > 0);
    const inside = occurring.filter((code) => code >> 5 === word).sort((a, b) => sizes[b] - sizes[a]);
    let end = 0;
    for (const code of [...inside, ...occurring.filter((code) => code >> 5 !== word)]) {
      starts[code] = end;
      end += sizes[code];
    }
    this.kernel.listClasses(rows.count, word, ask, starts.byteOffset, entries.byteOffset);
    return inside;
  }

  /** Returns the number of conflicts so far. */
  private join(queries: Uint32Array, candidates: Uint32Array, mutual: boolean): number {
    return this.kernel.search(queries.byteOffset, queries.length, candidates.byteOffset, candidates.length, mutual);
  }

  /** Lets every tuple meet those with a decision in one word. */
  private searchWord(word: number, codes: readonly number[]): number {
    const { entries, queries, sizes, starts } = this;
    if (word === 0 && sizes[0] > 0) {
      // Only rows without a decision need to meet their own kind. Listing has left each start at its class's end.
      const undecided = entries.subarray(starts[0] - sizes[0], starts[0]);
      queries.set(undecided);
      this.join(queries.subarray(0, sizes[0]), undecided, false);
    }
    const inside = entries.subarray(0, this.tuplesIn(codes));
    this.joinClasses(codes, inside);
    return this.join(entries.subarray(inside.length), inside, false);
  }

  /** Halves the classes by size, as in a Shannon-Fano code, so that the tuples of a large class are in few joins. */
  private joinClasses(codes: readonly number[], entries: Uint32Array): void {
    if (codes.length < 2) return;
    let [cut, held] = [0, 0];
    while (2 * held + this.sizes[codes[cut]] < entries.length) held += this.sizes[codes[cut++]];
    const [larger, smaller] = [entries.subarray(0, held), entries.subarray(held)];
    // A join mixes up the classes within each of its lists, so it comes last.
    this.joinClasses(codes.slice(0, cut), larger);
    this.joinClasses(codes.slice(cut), smaller);
    this.join(larger, smaller, true);
  }
}
