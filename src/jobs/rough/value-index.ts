import { Arena } from "../../kernels/arena.ts";
import { type Bitmap, Bitmaps } from "../../ptree/bitmaps.ts";
import type { Codes } from "../../table/index.ts";
import { type DistinctRows, Groups, spaced } from "./distinct-rows.ts";

const CACHE_BYTES = 128 * 2 ** 20;
const MOST_CACHED = 2 ** 14;
/** For the bitmaps of whoever uses the index, and for what `Bitmaps` borrows. */
const SPARE_BITMAPS = 10;
const SPARE_BYTES = 2 ** 18;
/** A sample of a bitmap that holds at most so many times its size is taken from a full list. */
const LISTED_PER_SAMPLED = 16;

/** The tuples that have each value, as bitmaps that are made on demand. */
export class ValueIndex {
  readonly bitmaps: Bitmaps;
  /** Each attribute's codes, by tuple. */
  readonly columns: readonly Codes[];
  private readonly groups: Groups[] = [];
  private readonly cache = new Map<string, Bitmap>();
  private readonly unused: Bitmap[] = [];
  private readonly capacity: number;

  constructor(readonly rows: DistinctRows) {
    const bytes = Bitmaps.bytesFor(rows.count + 1);
    this.capacity = Math.min(MOST_CACHED, Math.ceil(CACHE_BYTES / bytes));
    // Between two calls of `trim`, one tuple's values are asked for, with and without the gaps.
    const most = this.capacity + 2 * (rows.attributes.length + 2) + SPARE_BITMAPS;
    this.bitmaps = new Bitmaps(new Arena(most * bytes + 8 * rows.attributes.length + SPARE_BYTES), rows.count);
    this.columns = rows.attributes.map((attribute) => rows.column(attribute));
  }

  /** The tuples that share a value with `seed`, and with `orGap` those that lack the attribute too. */
  like(seed: number, attribute: number, orGap: boolean): Bitmap {
    const code = this.columns[attribute][seed];
    return this.cached(`${attribute} ${code} ${orGap}`, () => {
      this.groups[attribute] ??= new Groups(
        this.columns[attribute],
        this.rows.table.conditions[attribute].labels.length,
      );
      return (orGap ? [code, 0] : [code]).map((each) => this.groups[attribute].of(each));
    });
  }

  withDecision(code: number): Bitmap {
    return this.cached(String(code), () => [this.rows.withDecision(code)]);
  }

  /** Makes room, if need be by forgetting every bitmap given out so far. */
  trim(): void {
    if (this.cache.size < this.capacity) return;
    for (const bitmap of this.cache.values()) this.unused.push(bitmap);
    this.cache.clear();
  }

  /** Up to `most` of the `count` tuples in a bitmap, from all over it. */
  sample(bitmap: Bitmap, count: number, most: number): Uint32Array {
    if (count <= LISTED_PER_SAMPLED * most) return spaced(this.bitmaps.list(bitmap), most);
    const words = this.bitmaps.words.subarray(bitmap / 4, (bitmap + this.bitmaps.bytes) / 4);
    const sample = new Uint32Array(most);
    let taken = 0;
    for (let part = 0, word = 0; part < most; part++) {
      const end = Math.floor(((part + 1) * words.length) / most);
      while (word < end && words[word] === 0) word++;
      if (word < end) sample[taken++] = 32 * word + 31 - Math.clz32(words[word]);
      word = end;
    }
    return sample.subarray(0, taken);
  }

  private cached(key: string, members: () => Uint32Array[]): Bitmap {
    const { bitmaps, cache, unused } = this;
    if (!cache.has(key)) {
      const bitmap = unused.pop() ?? bitmaps.create();
      bitmaps.xor(bitmap, bitmap, bitmap);
      for (const tuples of members()) for (let i = 0; i < tuples.length; i++) bitmaps.set(bitmap, tuples[i]);
      cache.set(key, bitmap);
    }
    return cache.get(key)!;
  }
}
