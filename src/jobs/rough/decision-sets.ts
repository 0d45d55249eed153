import type { Communicator } from "../../comm/index.ts";
import { TuttiError } from "../../control/errors.ts";
import type { Block } from "../../parallel/index.ts";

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
    const [first, isWide] = [this.words[0], this.words.length > 1];
    const list = new Uint32Array(end - start);
    let count = 0;
    for (let tuple = start; tuple < end; tuple++) {
      const decision = decisions[tuple];
      const hasOther = isWide ? this.hasOther(tuple, decision) : first[tuple] !== 1 << decision;
      if (hasOther || decision === 0) list[count++] = tuple;
    }
    return list.subarray(0, count);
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

/** Whether a tuple is in the certain positive region, given the result of `compatibleDecisions`. */
export function isCertain(compatible: DecisionSets, tuple: number, decision: number): boolean {
  return !compatible.hasOther(tuple, decision) && (decision !== 0 || !compatible.has(tuple, 0));
}
