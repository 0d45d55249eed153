import type { Communicator } from "../comm/index.ts";
import { type ByteColumn, takeRows } from "./columns.ts";
import { compareKeys, type Key } from "./keys.ts";
import { withDuplicate } from "./scope.ts";
import { sortOrder } from "./sort-order.ts";
import { bytesIn, countOf, stringsOf, TextSpace } from "./texts.ts";

/** Below this, strings cost less than setting up kernels. */
const MANY_TEXTS = 2048;

export interface Dictionary<T extends Key> {
  /** The distinct values of all ranks. The same on every rank; a value's index is its code. */
  values: T[];
  /** The code of each value that this rank gave. */
  codes: Uint32Array;
}

function encode<T extends Key>(values: ArrayLike<T>, known: Map<T, number>): Uint32Array {
  const codes = new Uint32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    let code = known.get(values[i]);
    if (code === undefined) {
      code = known.size;
      known.set(values[i], code);
    }
    codes[i] = code;
  }
  return codes;
}

async function inSortedOrder<T extends Key>(comm: Communicator, distinct: T[]): Promise<Dictionary<T>> {
  const order = sortOrder([distinct]);
  const runs = await comm.allgather(takeRows(distinct, order));
  // The ranks did the sorting between them: `sort` finds their runs and only merges.
  const merged = ([] as T[]).concat(...runs).sort(compareKeys);
  const values = merged.filter((value, i) => i === 0 || compareKeys(merged[i - 1], value) !== 0);
  const codes = new Uint32Array(distinct.length);
  let code = 0;
  for (const index of order) {
    while (compareKeys(values[code], distinct[index]) < 0) code++;
    codes[index] = code;
  }
  return { values, codes };
}

/** Gives each distinct value of all ranks a code from 0 up, in ascending order. Values are of one type, and may repeat. */
export function sharedDictionary<T extends Key>(comm: Communicator, values: ArrayLike<T>): Promise<Dictionary<T>> {
  return withDuplicate(comm, async (comm) => {
    const known = new Map<T, number>();
    const codes = encode(values, known);
    const shared = await inSortedOrder(comm, [...known.keys()]);
    for (let i = 0; i < codes.length; i++) codes[i] = shared.codes[codes[i]];
    return { values: shared.values, codes };
  });
}

/** `sharedDictionary` for texts in UTF-8. It makes one string for each distinct text, and is far faster for many. */
export function sharedTexts(comm: Communicator, texts: ByteColumn): Promise<Dictionary<string>> {
  return withDuplicate(comm, async (comm) => {
    const [count, bytes] = await comm.allreduce([countOf(texts), bytesIn(texts)], "sum");
    if (count < MANY_TEXTS) return sharedDictionary(comm, stringsOf(texts));
    const space = new TextSpace(count, bytes, 3 + 2 * Math.ceil(Math.log2(comm.size)));
    const { ranks, distinct } = space.rank(space.copy(texts));
    const own = distinct();
    const all = await space.unionOfAll(comm, own);
    const codes = all === own ? ranks.slice() : takeRows(space.placesIn(all, own), ranks);
    return { values: stringsOf(space.columnOf(all)), codes };
  });
}
