// A hash table from keys to rows, in three typed arrays. It serves joins, set operations, projection and key checks.

/** A key of whole numbers is its own address, if that takes at most this many places a row. */
const MAX_SPARSENESS = 16;

/** Equal numbers hash alike, and so do 0 and -0, and all gaps. */
function hashesOf(keys: readonly Float64Array[], rows: number): Int32Array {
  const hashes = new Int32Array(rows);
  for (const key of keys) {
    const words = new Int32Array(key.buffer, key.byteOffset, 2 * rows);
    for (let row = 0; row < rows; row++) {
      const high = Math.abs(key[row]) > 0 ? words[2 * row + 1] : 0;
      const low = Math.abs(key[row]) > 0 ? words[2 * row] : 0;
      const mixed = Math.imul(hashes[row] ^ high ^ (high >>> 16), 0x2c1b3c6d);
      const again = Math.imul(mixed ^ (mixed >>> 15) ^ low ^ (low >>> 16), 0x297a2d39);
      hashes[row] = again ^ (again >>> 15);
    }
  }
  return hashes;
}

function areEqual(a: readonly Float64Array[], aRow: number, b: readonly Float64Array[], bRow: number): boolean {
  for (let part = 0; part < a.length; part++) {
    const left = a[part][aRow];
    const right = b[part][bRow];
    if (left !== right && !(Number.isNaN(left) && Number.isNaN(right))) return false;
  }
  return true;
}

/** The least value and the width of the range, if the values are whole and close together. */
function denseRange(key: Float64Array): { least: number; width: number } | undefined {
  let [least, most] = [key[0], key[0]];
  for (let row = 0; row < key.length; row++) {
    const value = key[row];
    if ((value | 0) !== value) return undefined;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return most - least < MAX_SPARSENESS * key.length ? { least, width: most - least + 1 } : undefined;
}

/** A gap equals a gap here. With no key at all, every row equals every other. */
export class RowIndex {
  /** For each row, the first that has its key. */
  readonly leaders: Int32Array;
  /** A leader plus one, or 0 where the place is free. */
  private readonly places: Int32Array;
  /** The key at place 0, if keys are their own addresses. */
  private readonly origin: number | undefined;
  private readonly hashes: Int32Array;

  constructor(
    private readonly keys: readonly Float64Array[],
    rows: number,
  ) {
    const range = keys.length === 1 ? denseRange(keys[0]) : undefined;
    this.origin = range?.least;
    this.leaders = new Int32Array(rows);
    this.places = new Int32Array(range?.width ?? 2 ** Math.ceil(Math.log2(2 * rows + 2)));
    this.hashes = hashesOf(keys, range ? 0 : rows);
    if (range) this.fillByAddress(keys[0], range.least);
    else this.fillByHash();
  }

  /** For each row of other keys, the leader that has its key, or -1. */
  find(keys: readonly Float64Array[], rows: number): Int32Array {
    if (this.origin !== undefined) return this.findByAddress(keys[0], this.origin);
    const found = hashesOf(keys, rows);
    for (let row = 0; row < rows; row++) found[row] = this.places[this.placeOf(keys, row, found[row])] - 1;
    return found;
  }

  /** Chains the rows of each key, from its leader on and ending in -1, and counts them at the leader. */
  chains(): { next: Int32Array; lengths: Int32Array } {
    const { leaders } = this;
    const next = new Int32Array(leaders.length).fill(-1);
    const lengths = new Int32Array(leaders.length);
    for (let row = 0; row < leaders.length; row++) {
      const leader = leaders[row];
      lengths[leader]++;
      if (leader === row) continue;
      next[row] = next[leader];
      next[leader] = row;
    }
    return { next, lengths };
  }

  private fillByAddress(key: Float64Array, origin: number): void {
    const { places, leaders } = this;
    for (let row = 0; row < key.length; row++) {
      const place = (key[row] - origin) | 0;
      if (places[place] === 0) places[place] = row + 1;
      leaders[row] = places[place] - 1;
    }
  }

  private findByAddress(key: Float64Array, origin: number): Int32Array {
    const { places } = this;
    const found = new Int32Array(key.length);
    for (let row = 0; row < key.length; row++) {
      const place = (key[row] - origin) | 0;
      found[row] = place + origin === key[row] && place >= 0 && place < places.length ? places[place] - 1 : -1;
    }
    return found;
  }

  private fillByHash(): void {
    const { places, leaders, hashes, keys } = this;
    for (let row = 0; row < leaders.length; row++) {
      const place = this.placeOf(keys, row, hashes[row]);
      if (places[place] === 0) places[place] = row + 1;
      leaders[row] = places[place] - 1;
    }
  }

  /** Where a key is, or else the free place where it belongs. */
  private placeOf(keys: readonly Float64Array[], row: number, hash: number): number {
    const { places, hashes } = this;
    const mask = places.length - 1;
    for (let place = hash & mask; ; place = (place + 1) & mask) {
      const leader = places[place] - 1;
      if (leader < 0 || (hashes[leader] === hash && areEqual(this.keys, leader, keys, row))) return place;
    }
  }
}
