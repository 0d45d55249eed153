import type { Communicator } from "../comm/index.ts";
import { Arena } from "../kernels/arena.ts";
import sortKernel, { type Exports } from "../kernels/compiled/sort.ts";
import { partsOf, sum } from "./arrays.ts";
import { compareKeys } from "./keys.ts";
import { withDuplicate } from "./scope.ts";
import { shareSortedRows } from "./splitters.ts";

/** More than the kernel's `workspaceBytes()`, which cannot be asked before its arena exists. */
export const WORKSPACE_ALLOWANCE = 2 ** 20;

export function asDoubles({ buffer, byteOffset, length }: BigUint64Array): Float64Array {
  return new Float64Array(buffer, byteOffset, length);
}

/**
 * Unsigned 64-bit words in kernel memory, with the room to sort them across ranks. `sampleSort` copies its input in and
 * its result out; a program that makes its own keys can write them straight into `words` and save both copies.
 */
export class WordSorter {
  readonly words: BigUint64Array;
  /** Has half a MiB to spare, for a kernel that makes or reads the words. */
  readonly arena: Arena;
  /** @internal */
  readonly kernel: Exports;
  private readonly spare: number;
  private readonly capacity: number;
  private readonly workspace: number;

  constructor(length: number) {
    // A rank's share of the result is usually a little more or less than its input.
    this.capacity = length + (length >>> 3);
    this.arena = new Arena(16 * this.capacity + WORKSPACE_ALLOWANCE);
    this.kernel = this.arena.load(sortKernel);
    this.workspace = this.arena.reserve(this.kernel.workspaceBytes());
    this.words = this.arena.allocate(BigUint64Array, this.capacity).subarray(0, length);
    this.spare = this.arena.reserve(8 * this.capacity);
  }

  /**
   * Collective. Sorts the first `length` words of all ranks, and returns the sorter that holds this rank's share with a
   * view of it. Each rank sorts its own words, so that what it owes another is one slice, and merges what it gets.
   */
  sort(comm: Communicator, length: number = this.words.length): Promise<{ sorter: WordSorter; words: BigUint64Array }> {
    return withDuplicate(comm, async (comm) => {
      const words = this.words.subarray(0, length);
      this.kernel.sortWords(words.byteOffset, this.spare, length, 0, this.workspace);
      if (comm.size === 1) return { sorter: this, words };

      const outgoing = await shareSortedRows(comm, words, compareKeys);
      const incoming = await comm.alltoall(outgoing);
      const sorter = sum(incoming) <= this.capacity ? this : new WordSorter(sum(incoming));
      const into = partsOf(new BigUint64Array(sorter.words.buffer, sorter.spare, sum(incoming)), incoming);
      await comm.alltoall(partsOf(words, outgoing), { into });
      return { sorter, words: sorter.mergeRuns(incoming) };
    });
  }

  /** Merges the runs in the spare half by pairs, from one half to the other, until one is left. */
  private mergeRuns(lengths: number[]): BigUint64Array {
    let [from, to] = [this.spare, this.words.byteOffset];
    let runs = lengths.filter((length) => length > 0);
    while (runs.length > 1) {
      const merged: number[] = [];
      for (let i = 0, done = 0; i < runs.length; i += 2) {
        const length = runs[i] + (runs[i + 1] ?? 0);
        this.kernel.merge(from + done, from + done + 8 * runs[i], from + done + 8 * length, to + done);
        merged.push(length);
        done += 8 * length;
      }
      [from, to, runs] = [to, from, merged];
    }
    return new BigUint64Array(this.words.buffer, from, sum(runs));
  }
}
