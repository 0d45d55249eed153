/** What rows can be grouped and ordered by. As in a Map, 0 equals -0 and NaN equals NaN. */
export type Key = string | number | bigint | boolean;

/** Ascending order: strings by UTF-16 code unit, whatever the locale, and NaN last. */
export function compareKeys(a: Key, b: Key): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

export function areAll<Type extends "string" | "number">(
  keys: ArrayLike<Key>,
  type: Type,
): keys is ArrayLike<Type extends "string" ? string : number> {
  for (let row = 0; row < keys.length; row++) if (typeof keys[row] !== type) return false;
  return true;
}

/** The number of rows in key columns, which must agree on it. */
export function rowsOfKeys(keys: readonly ArrayLike<Key>[]): number {
  if (keys.length === 0) throw new RangeError("at least one key column is needed");
  if (keys.some((key) => key.length !== keys[0].length)) throw new RangeError("the key columns differ in length");
  return keys[0].length;
}

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function mixNumber(hash: number, value: number): number {
  if ((value | 0) === value) return mix(hash, value);
  if (Number.isNaN(value)) return mix(hash, 0x7ff80000);
  double[0] = value;
  return mix(mix(hash, halves[0]), halves[1]);
}

function mixKey(hash: number, key: Key): number {
  if (typeof key === "number") return mixNumber(hash, key);
  if (typeof key === "string") {
    for (let i = 0; i < key.length; i++) hash = mix(hash, key.charCodeAt(i));
    return mix(hash, key.length);
  }
  if (typeof key === "bigint" || typeof key === "boolean") return mixNumber(hash, Number(key));
  // Two equal-looking objects would hash alike and then fail to meet in a Map.
  throw new TypeError(`a key must be a string, number, bigint or boolean, not ${key === null ? "null" : typeof key}`);
}

/**
 * The rank that owns each row, by a hash of its keys. The hash depends on the values and not on the kind of array that
 * holds them, so two tables that are shuffled apart still meet.
 */
export function ownersByHash(keys: readonly ArrayLike<Key>[], size: number): Int32Array {
  const owners = new Int32Array(rowsOfKeys(keys));
  for (const column of keys) {
    for (let row = 0; row < owners.length; row++) owners[row] = mixKey(owners[row], column[row]);
  }
  // The top bits choose, which leaves the low bits of any similar hash evenly spread within a rank.
  const ranksPerHash = size / 2 ** 31;
  for (let row = 0; row < owners.length; row++) owners[row] = (Math.imul(owners[row], 0x85ebca6b) >>> 1) * ranksPerHash;
  return owners;
}
