import type { Communicator } from "../comm/index.ts";
import type { Key } from "./keys.ts";
import { shuffleColumns } from "./shuffle.ts";

/**
 * Combines the values that all ranks hold for each key. `combine` must be associative; it sees values in rank order.
 * Each key ends up in the result of exactly one rank. Ranks combine first, so a key travels at most once from each.
 */
export async function reduceByKey<K extends Key, V>(
  comm: Communicator,
  entries: Iterable<readonly [K, V]>,
  combine: (a: V, b: V) => V,
): Promise<Map<K, V>> {
  const totals = new Map<K, V>();
  const add = (key: K, value: V): void => {
    const total = totals.get(key);
    totals.set(key, total !== undefined || totals.has(key) ? combine(total as V, value) : value);
  };
  for (const [key, value] of entries) add(key, value);
  if (comm.size === 1) return totals;

  const localKeys = [...totals.keys()];
  const [keys, values] = await shuffleColumns(comm, [localKeys, [...totals.values()]], { by: [localKeys] });
  totals.clear();
  for (let i = 0; i < keys.length; i++) add(keys[i], values[i]);
  return totals;
}
