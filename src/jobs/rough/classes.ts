import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { concatenated, consecutive, takeRows, withDuplicate } from "../../parallel/index.ts";
import type { DecisionTable } from "./decision-table.ts";
import { DistinctRows } from "./distinct-rows.ts";
import { Groups } from "./lists.ts";
import { TupleSet } from "./tuple-set.ts";

export const DEFAULT_LIMIT = 10_000;
const ROWS_PER_CLASS = 100;

/** Rows count from 1. Both families are ordered by size, and then by their rows. */
export interface EquivalenceClasses {
  /** Identical complete rows. */
  readonly certain: readonly (readonly number[])[];
  /** For each merge of mutually compatible rows, the rows that it satisfies. */
  readonly possible: readonly (readonly number[])[];
}

export function compareLists(a: readonly number[], b: readonly number[]): number {
  const differs = a.findIndex((value, i) => value !== b[i]);
  return a.length - b.length || (differs < 0 ? 0 : a[differs] - b[differs]);
}

/** Puts the merge of two tuples at the head of the batch. Returns whether that adds to the first; undefined if they clash. */
function merge({ tuples, batch, layout: { stride } }: TupleSet, first: number, second: number): boolean | undefined {
  let adds = false;
  for (let i = 0; i < stride; i++) {
    const a = tuples[first * stride + i];
    const b = tuples[second * stride + i];
    if (a !== b && a !== 0 && b !== 0) return undefined;
    batch[i] = a | b;
    adds ||= (a | b) !== a;
  }
  return adds;
}

/** Collective. The two families of classes in Cao et al. There can be exponentially many, hence the limit. */
export function equivalenceClasses(
  comm: Communicator,
  table: DecisionTable,
  { limit = DEFAULT_LIMIT }: { readonly limit?: number } = {},
): Promise<EquivalenceClasses> {
  return withDuplicate(comm, async (comm) => {
    const check = (classes: number, members: number): void => {
      if (classes <= limit && members <= ROWS_PER_CLASS * limit) return;
      const excess = classes > limit ? `${limit} possible classes` : `${ROWS_PER_CLASS * limit} rows in its classes`;
      throw new InputError(`the table has more than ${excess}; raise --limit, or use fewer attributes`);
    };
    const rows = await DistinctRows.of(comm, table);
    check(0, rows.totalRows);
    const { layout } = rows.set;
    const merges = new TupleSet(layout, rows.count + limit);
    const patternOf = merges.addMasked(rows.set, consecutive(0, rows.count), layout.mask(rows.attributes));
    const patterns = merges.size;
    const isComplete = new Uint8Array(patterns);
    for (const [tuple, pattern] of patternOf.entries()) isComplete[pattern] = Number(rows.gaps(tuple) === 0);
    const everyPattern = consecutive(0, patterns);
    const incomplete = everyPattern.filter((pattern) => !isComplete[pattern]);
    const rowsOf = new Groups(await concatenated(comm, takeRows(patternOf, rows.tupleOfRow)), patterns);
    const rowsIn = (satisfied: readonly number[]): number[] =>
      satisfied.flatMap((pattern) => Array.from(rowsOf.of(pattern), (row) => row + 1)).sort((a, b) => a - b);

    const possible: number[][] = [];
    for (let merged = 0, members = 0; merged < merges.size; merged++) {
      // A complete row clashes with every other complete one.
      const satisfied = isComplete[merged] ? [merged] : [];
      for (const pattern of isComplete[merged] ? incomplete : everyPattern) {
        const adds = merge(merges, merged, pattern);
        if (adds === false) satisfied.push(pattern);
        if (!adds) continue;
        merges.addBatch(1);
        check(merges.size, members);
      }
      possible.push(rowsIn(satisfied));
      members += possible[merged].length;
      check(merges.size, members);
    }
    const certain = [...everyPattern].filter((pattern) => isComplete[pattern]).map((pattern) => rowsIn([pattern]));
    return { certain: certain.sort(compareLists), possible: possible.sort(compareLists) };
  });
}
