import type { Communicator } from "../../comm/index.ts";
import { TuttiError } from "../../control/errors.ts";
import kernel, { type Exports } from "../../kernels/compiled/rough-search.ts";
import type { Block } from "../../parallel/index.ts";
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

  /** The tuples of a block whose decision is missing, or whose set holds another. */
  contested(decisions: Uint16Array, { start, end }: Block): Uint32Array {
    const others = new Int32Array(end - start);
    for (const [word, bits] of this.words.entries())
      addOthers(others, bits.subarray(start, end), decisions.subarray(start, end), word);
    let count = 0;
    for (let i = 0; i < others.length; i++) if (others[i] !== 0) others[count++] = start + i;
    return new Uint32Array(others.buffer, 0, count);
  }

  /** Collective. Leaves on every rank the union of all ranks' sets. */
  async unite(comm: Communicator): Promise<void> {
    for (const word of this.words) await comm.allreduce(word, "or", { into: word });
  }
}

function addOthers(others: Int32Array, bits: Int32Array, decisions: Uint16Array, word: number): void {
  for (let i = 0; i < others.length; i++) others[i] |= decisions[i] === 0 ? 1 : bits[i] & ~bitIn(word, decisions[i]);
}

/** The bit of `code` if it lies in that word of a set, and else 0. */
export function bitIn(word: number, code: number): number {
  return code >> 5 === word ? 1 << code : 0;
}

function entriesOf(tuples: Uint32Array, decisions: Uint16Array): Uint32Array {
  const entries = new Uint32Array(tuples.length);
  for (let i = 0; i < tuples.length; i++) entries[i] = (tuples[i] << 5) | (decisions[tuples[i]] & 31);
  return entries;
}

function metAtFirst(decisions: Uint16Array, weights: Uint32Array, tuple: number, word: number): number {
  return decisions[tuple] !== 0 || weights[tuple] > 1 ? bitIn(word, decisions[tuple]) : 0;
}

/** Finds compatible tuples: those that agree wherever both are known. The kernel describes how. */
export class Search {
  private readonly kernel: Exports;
  private readonly mask: Uint8Array;
  private readonly found: Int32Array;
  private readonly queries: Uint32Array;
  private readonly candidates: Uint32Array;
  private readonly pairs: Uint32Array;
  /** By decision: its tuples, as the kernel's entries. */
  private readonly classes: readonly Uint32Array[];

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
    this.classes = Array.from({ length: codes }, (_, code) => entriesOf(rows.withDecision(code), rows.decisions));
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
      this.meetOwn(word);
      this.searchWord(word);
      await comm.allreduce(found, "or", { into: bits });
    }
    return sets;
  }

  /**
   * Up to `limit` pairs, side by side: one of `tuples`, and a tuple that keeps it out of the certain positive region when
   * only `attributes` count. This rank works alone, and every rank would find the same pairs.
   */
  conflicts(tuples: Uint32Array, attributes: readonly number[], limit: number): Uint32Array {
    const { found, pairs, rows } = this;
    this.mask.set(rows.set.layout.mask(attributes));
    this.kernel.begin(rows.count, 0, 1, pairs.byteOffset, limit);
    let count = 0;
    for (let word = 0; 32 * word < this.codes && count < limit; word++) {
      found.fill(-1);
      for (let i = 0; i < tuples.length; i++)
        found[tuples[i]] = metAtFirst(rows.decisions, rows.weights, tuples[i], word);
      if (2 * tuples.length > rows.count) count = this.searchWord(word);
      else
        count = this.join(
          this.list(this.queries, [entriesOf(tuples, rows.decisions)]),
          this.list(this.candidates, this.classesIn(word)),
          false,
        );
    }
    return pairs.slice(0, 2 * count);
  }

  private meetOwn(word: number): void {
    const { found } = this;
    const { decisions, weights } = this.rows;
    for (let tuple = 0; tuple < found.length; tuple++) found[tuple] = metAtFirst(decisions, weights, tuple, word);
  }

  /** The tuples of each decision in a word, or of each outside it; the most numerous first. */
  private classesIn(word: number, inside: boolean = true): Uint32Array[] {
    return this.classes
      .filter(({ length }, code) => length > 0 && (code >> 5 === word) === inside)
      .sort((a, b) => b.length - a.length);
  }

  private list(entries: Uint32Array, parts: readonly Uint32Array[]): Uint32Array {
    let count = 0;
    for (const part of parts) {
      entries.set(part, count);
      count += part.length;
    }
    return entries.subarray(0, count);
  }

  private join(queries: Uint32Array, candidates: Uint32Array, mutual: boolean): number {
    return this.kernel.search(queries.byteOffset, queries.length, candidates.byteOffset, candidates.length, mutual);
  }

  /** Lets every tuple meet those with a decision in one word. Returns the number of conflicts so far. */
  private searchWord(word: number): number {
    const { queries, candidates } = this;
    if (word === 0) {
      // Only rows without a decision need to meet their own kind.
      const undecided = [this.classes[0]];
      this.join(this.list(queries, undecided), this.list(candidates, undecided), false);
    }
    const classes = this.classesIn(word);
    this.joinClasses(classes);
    const outside = this.list(queries, this.classesIn(word, false));
    return this.join(outside, this.list(candidates, outside.length > 0 ? classes : []), false);
  }

  /** Halves the classes by size, as in a Shannon-Fano code, so that the tuples of a large class are in few joins. */
  private joinClasses(classes: readonly Uint32Array[]): void {
    if (classes.length < 2) return;
    let excess = classes.reduce((sum, { length }) => sum + length, 0);
    let cut = 0;
    while (excess > classes[cut].length) excess -= 2 * classes[cut++].length;
    const [larger, smaller] = [classes.slice(0, cut), classes.slice(cut)];
    this.join(this.list(this.queries, larger), this.list(this.candidates, smaller), true);
    this.joinClasses(larger);
    this.joinClasses(smaller);
  }
}

/** Whether a tuple is in the certain positive region, given the result of `compatibleDecisions`. */
export function isCertain(compatible: DecisionSets, tuple: number, decision: number): boolean {
  return !compatible.hasOther(tuple, decision) && (decision !== 0 || !compatible.has(tuple, 0));
}
