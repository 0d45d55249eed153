// Lists of tuples or rows, by their numbers.
import type { Codes } from "../../table/index.ts";

/** At most `most` entries, evenly spaced. */
export function spaced(list: Uint32Array, most: number): Uint32Array {
  if (list.length <= most) return list;
  const sample = new Uint32Array(most);
  for (let i = 0; i < most; i++) sample[i] = list[Math.floor((i * list.length) / most)];
  return sample;
}

/** The indices that hold each key, in ascending order. */
export class Groups {
  private readonly starts: Uint32Array;
  private readonly members: Uint32Array;

  constructor(keys: Codes, keyCount: number) {
    const starts = new Uint32Array(keyCount + 2);
    const members = new Uint32Array(keys.length);
    for (let i = 0; i < keys.length; i++) starts[keys[i] + 2]++;
    for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
    for (let i = 0; i < keys.length; i++) members[starts[keys[i] + 1]++] = i;
    this.starts = starts;
    this.members = members;
  }

  of(key: number): Uint32Array {
    return this.members.subarray(this.starts[key], this.starts[key + 1]);
  }
}
