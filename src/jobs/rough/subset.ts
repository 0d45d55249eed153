import type { Bitmap, Operand } from "../../ptree/bitmaps.ts";
import { readCode } from "./layout.ts";
import { spaced } from "./lists.ts";
import type { ValueIndex } from "./value-index.ts";

/** A list is the cheaper form up to so many tuples, or such a share of them. */
const FEW = { tuples: 1024, share: 1 / 512 };

/** Some tuples: in a bitmap while they are many, and then in a list. */
export class Subset {
  count = 0;
  private readonly bitmap: Bitmap;
  private list: Uint32Array | undefined;

  constructor(private readonly index: ValueIndex) {
    this.bitmap = index.bitmaps.create();
  }

  /** Starts again, with the AND of the operands. */
  reset(operands: readonly Operand[]): void {
    const { bitmaps, rows } = this.index;
    this.count = bitmaps.and(this.bitmap, operands);
    this.list = this.count <= Math.max(FEW.tuples, FEW.share * rows.count) ? bitmaps.list(this.bitmap) : undefined;
  }

  /** Keeps those that `like` would give. */
  narrow(seed: number, attribute: number, orGap: boolean): void {
    const { index, list } = this;
    if (!list) {
      this.reset([this.bitmap, index.like(seed, attribute, orGap)]);
      return;
    }
    const code = index.rows.code(seed, attribute);
    const alike = orGap ? 0 : code;
    const { tuples, layout } = index.rows.set;
    const [field, stride] = [layout.fields[attribute], layout.stride];
    let kept = 0;
    for (let i = 0; i < this.count; i++) {
      const value = readCode(tuples, list[i] * stride, field);
      list[kept] = list[i];
      kept += +(value === code) | +(value === alike);
    }
    this.count = kept;
  }

  all(): Uint32Array {
    return this.list?.subarray(0, this.count) ?? this.index.bitmaps.list(this.bitmap);
  }

  /** Up to `most` of them, from all over. */
  sample(most: number): Uint32Array {
    if (this.list) return spaced(this.all(), most);
    const { bitmaps } = this.index;
    const words = bitmaps.words.subarray(this.bitmap / 4, (this.bitmap + bitmaps.bytes) / 4);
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
}
