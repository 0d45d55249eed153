import { Arena } from "../../kernels/arena.ts";
import { type Bitmap, Bitmaps } from "../../ptree/bitmaps.ts";
import type { DistinctRows } from "./distinct-rows.ts";
import { Groups } from "./lists.ts";

const CACHE_BYTES = 128 * 2 ** 20;
const MOST_CACHED = 2 ** 14;
/** For the bitmaps of whoever uses the index, and for what `Bitmaps` borrows. */
const SPARE_BITMAPS = 10;
const SPARE_BYTES = 2 ** 18;
/** The tuples that have each value, as bitmaps that are made on demand. Those used least lately give way to new ones. */
export class ValueIndex {
  readonly bitmaps: Bitmaps;
  private readonly groups: Groups[] = [];
  private readonly cache = new Map<number, Bitmap>();
  private readonly capacity: number;

  constructor(readonly rows: DistinctRows) {
    const bytes = Bitmaps.bytesFor(rows.count + 1);
    // All of one tuple's values may be in use at once: without the gaps, with them, and the gaps alone.
    const least = 3 * (rows.attributes.length + 2);
    this.capacity = Math.max(least, Math.min(MOST_CACHED, Math.ceil(CACHE_BYTES / bytes)));
    const arena = new Arena((this.capacity + SPARE_BITMAPS) * bytes + 8 * rows.attributes.length + SPARE_BYTES);
    this.bitmaps = new Bitmaps(arena, rows.count);
  }

  /** The tuples that share a value with `seed`, and with `orGap` those that lack the attribute too. */
  like(seed: number, attribute: number, orGap: boolean): Bitmap {
    const code = this.rows.code(seed, attribute);
    if (!orGap) return this.withValue(attribute, code);
    return this.cached(attribute, -code, (bitmap) =>
      this.bitmaps.or(bitmap, this.withValue(attribute, code), this.withValue(attribute, 0)),
    );
  }

  withDecision(code: number): Bitmap {
    return this.cached(this.rows.attributes.length, code, (bitmap) => this.fill(bitmap, this.rows.withDecision(code)));
  }

  private withValue(attribute: number, code: number): Bitmap {
    return this.cached(attribute, code, (bitmap) => {
      const { rows, groups } = this;
      groups[attribute] ??= new Groups(rows.column(attribute), rows.table.conditions[attribute].labels.length);
      this.fill(bitmap, groups[attribute].of(code));
    });
  }

  private fill(bitmap: Bitmap, tuples: Uint32Array): void {
    const { words, bytes } = this.bitmaps;
    const own = words.subarray(bitmap / 4, (bitmap + bytes) / 4).fill(0);
    for (let i = 0; i < tuples.length; i++) own[tuples[i] >>> 5] |= 1 << tuples[i];
  }

  private cached(column: number, code: number, make: (bitmap: Bitmap) => void): Bitmap {
    const { cache } = this;
    const key = code * (this.rows.attributes.length + 1) + column;
    const known = cache.get(key);
    const bitmap = known ?? (cache.size < this.capacity ? this.bitmaps.create() : this.evict());
    // A Map keeps the order of insertion.
    cache.delete(key);
    cache.set(key, bitmap);
    if (known === undefined) make(bitmap);
    return bitmap;
  }

  private evict(): Bitmap {
    const [[key, bitmap]] = this.cache;
    this.cache.delete(key);
    return bitmap;
  }
}
