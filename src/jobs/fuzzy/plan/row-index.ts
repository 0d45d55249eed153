// A hash table from keys to rows, in two typed arrays. It serves joins, set operations, projection and key checks.

/** A key of whole numbers is its own address, if that takes at most this many places a row. */
const MAX_SPARSENESS = 16;

/** So many places are fetched together before any is looked at, so that their cache misses overlap. */
const FETCHED_ROWS = 64;

/** Equal numbers hash alike, and so do 0 and -0, and all gaps. */
function mixInto(hashes: Int32Array, key: Float64Array): void {
  const words = new Int32Array(key.buffer, key.byteOffset, 2 * hashes.length);
  for (let row = 0; row < hashes.length; row++) {
    const counts = -+(Math.abs(key[row]) > 0);
    const high = words[2 * row + 1] & counts;
    const low = words[2 * row] & counts;
    const mixed = Math.imul(hashes[row] ^ high ^ (high >>> 16), 0x2c1b3c6d);
    const again = Math.imul(mixed ^ (mixed >>> 15) ^ low ^ (low >>> 16), 0x297a2d39);
    hashes[row] = again ^ (again >>> 15);
  }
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
  /** A leader plus one under `rowMask`, and some of its hash above; or 0 where the place is free. */
  private readonly places: Int32Array;
  private readonly rowMask: number;
  /** The key at place 0, if keys are their own addresses. */
  private readonly origin: number | undefined;

  constructor(
    private readonly keys: readonly Float64Array[],
    rows: number,
  ) {
    const range = keys.length === 1 ? denseRange(keys[0]) : undefined;
    this.origin = range?.least;
    this.rowMask = ~(-1 << (32 - Math.clz32(rows)));
    // A page that is read before it is written would fault twice.
    this.places = new Int32Array(range?.width ?? 2 ** Math.ceil(Math.log2(1.5 * rows + 2))).fill(0);
    this.leaders = range ? this.fillByAddress(keys[0], range.least) : this.findByHash(keys, rows, true);
  }

  /** For each row of other keys, the leader that has its key, or -1. */
  find(keys: readonly Float64Array[], rows: number): Int32Array {
    return this.origin === undefined ? this.findByHash(keys, rows, false) : this.findByAddress(keys[0], this.origin);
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

  private fillByAddress(key: Float64Array, origin: number): Int32Array {
    const { places } = this;
    const leaders = new Int32Array(key.length);
    for (let row = 0; row < key.length; row++) {
      const place = (key[row] - origin) | 0;
      if (places[place] === 0) places[place] = row + 1;
      leaders[row] = places[place] - 1;
    }
    return leaders;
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

  private findByHash(keys: readonly Float64Array[], rows: number, adds: boolean): Int32Array {
    const found = new Int32Array(rows).fill(0);
    for (const key of keys) mixInto(found, key);
    const fetched = new Int32Array(FETCHED_ROWS);
    for (let row = 0; row < rows; row += FETCHED_ROWS) {
      this.probe(keys, found, row, Math.min(rows, row + FETCHED_ROWS), fetched, adds);
    }
    return found;
  }

  /** Replaces some hashes by the leaders of their rows. */
  private probe(
    keys: readonly Float64Array[],
    hashes: Int32Array,
    from: number,
    to: number,
    fetched: Int32Array,
    adds: boolean,
  ): void {
    const { places, rowMask } = this;
    const mask = places.length - 1;
    for (let row = from; row < to; row++) fetched[row - from] = places[hashes[row] & mask];
    for (let row = from; row < to; row++) {
      const tag = hashes[row] & ~rowMask;
      let place = hashes[row] & mask;
      for (; places[place] !== 0; place = (place + 1) & mask) {
        if ((places[place] & ~rowMask) === tag && areEqual(this.keys, (places[place] & rowMask) - 1, keys, row)) break;
      }
      if (adds && places[place] === 0) places[place] = tag | (row + 1);
      hashes[row] = (places[place] & rowMask) - 1;
    }
  }
}
