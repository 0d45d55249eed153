import { Arena } from "../kernels/arena.ts";
import sortKernel, { type Exports } from "../kernels/compiled/sort.ts";
import { isTyped, type TypedColumn } from "./columns.ts";
import { areAll, compareKeys, type Key, rowsOfKeys } from "./keys.ts";
import { rankTexts, sortableBytes } from "./texts.ts";
import { asDoubles, WORKSPACE_ALLOWANCE } from "./word-sorter.ts";

/** Below this, comparing costs less than setting up an arena. */
const RADIX_ROWS = 256;

function encodeKey(kernel: Exports, key: TypedColumn, words: BigUint64Array): void {
  if (key instanceof BigUint64Array || key instanceof BigInt64Array) {
    words.set(key);
    if (key instanceof BigInt64Array) kernel.flipSigns(words.byteOffset, words.length);
    return;
  }
  asDoubles(words).set(key);
  const integers = kernel.normalizeDoubles(words.byteOffset, words.length);
  (integers ? kernel.encodeIntegers : kernel.encodeDoubles)(words.byteOffset, words.length);
}

function radixOrder(keys: readonly TypedColumn[], rows: number): Uint32Array {
  const arena = new Arena(8 * rows * (keys.length + 2) + WORKSPACE_ALLOWANCE);
  const kernel = arena.load(sortKernel);
  const encoded = arena.allocate(BigUint64Array, rows * keys.length);
  for (const [index, key] of keys.entries()) encodeKey(kernel, key, encoded.subarray(index * rows, (index + 1) * rows));
  const words = arena.reserve(8 * rows);
  const order = arena.allocate(Uint32Array, 2 * rows);
  kernel.orderRows(
    encoded.byteOffset,
    keys.length,
    rows,
    words,
    order.byteOffset,
    arena.reserve(kernel.workspaceBytes()),
  );
  // A copy lets the arena go.
  return order.slice(0, rows);
}

/** Numbers that are ordered as the keys are, unless those are of several types. */
function asTyped(key: ArrayLike<Key>): TypedColumn | undefined {
  if (isTyped(key)) return key;
  if (areAll(key, "string")) return rankTexts(sortableBytes(key)).ranks;
  return areAll(key, "number") ? Float64Array.from(key) : undefined;
}

/** This rank's rows in ascending order of the first key, then the second, and so on. Equal rows keep their order. */
export function sortOrder(keys: readonly ArrayLike<Key>[]): Uint32Array {
  const rows = rowsOfKeys(keys);
  if (rows >= RADIX_ROWS) {
    if (keys.length === 1 && areAll(keys[0], "string")) return rankTexts(sortableBytes(keys[0])).order.slice();
    const typed = keys.map(asTyped);
    if (typed.every(isTyped)) return radixOrder(typed, rows);
  }
  const order = Array.from({ length: rows }, (_, row) => row).sort((a, b) => {
    let comparison = 0;
    for (let i = 0; i < keys.length && comparison === 0; i++) comparison = compareKeys(keys[i][a], keys[i][b]);
    return comparison;
  });
  return Uint32Array.from(order);
}
