import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { blockOwner, blockRange, compareKeys, sortOrder } from "../../src/parallel/index.ts";

test("blocks cover the items once, differ by at most one, and know their owner", () => {
  const property = fc.property(fc.nat(50), fc.integer({ min: 1, max: 9 }), (total, size) => {
    const blocks = Array.from({ length: size }, (_, rank) => blockRange({ rank, size }, total));
    const lengths = blocks.map(({ start, end }) => end - start);
    expect(blocks.map(({ start }) => start)).toEqual([0, ...blocks.slice(0, -1).map(({ end }) => end)]);
    expect(Math.max(...lengths) - Math.min(...lengths)).toBeLessThanOrEqual(1);
    expect(Array.from({ length: total }, (_, index) => blockOwner({ size }, total, index))).toEqual(
      lengths.flatMap((length, rank) => Array(length).fill(rank)),
    );
  });
  fc.assert(property, { seed: 1 });
});

const random = seededRandom("sortOrder");
const awkward = [NaN, -0, 0, Infinity, -Infinity, 2 ** 53, -(2 ** 53), 5e-324, 1, 1 + 2 ** -52];
const pieces = ["", "\0", "a", "b", "é", "\ud83d", "\ude00", "\uffff", "a long and common beginning"];
const text = () => Array.from({ length: 6 * random() }, () => pieces[Math.floor(9 * random())]).join("");
const shapes = {
  fractions: (length) => [Float64Array.from({ length }, () => random() - 0.5)],
  "every magnitude": (length) => [Float64Array.from({ length }, () => (random() - 0.5) * 2 ** (200 * random() - 100))],
  "awkward doubles": (length) => [Float64Array.from({ length }, () => awkward[Math.floor(10 * random())])],
  "a cluster and an outlier": (length) => [
    Float64Array.from({ length }, (_, i) => (i ? Math.floor(9e4 * random()) : -9e15)),
  ],
  "64-bit integers": (length) => [
    BigInt64Array.from(
      { length },
      () => (BigInt(Math.floor(4 * random()) - 2) << 62n) + BigInt(Math.floor(99 * random())),
    ),
  ],
  "texts that share long beginnings": (length) => [Array.from({ length }, text)],
  "texts, then plain numbers": (length) => [Array.from({ length }, text), Array.from({ length }, random)],
  "three keys": (length) => [
    Uint8Array.from({ length }, () => 3 * random()),
    new Int16Array(length),
    Float32Array.from({ length }, () => Math.floor(1000 * random()) / 8),
  ],
};

// The lengths reach comparison, the two passes in the cache, and the split before them.
test.each(Object.keys(shapes))("sortOrder is stable on %s", (shape) => {
  for (const length of [0, 100, 3000, 30_000]) {
    const keys = shapes[shape](length);
    const expected = [...Array(length).keys()].sort((a, b) =>
      keys.reduce((c, key) => c || compareKeys(key[a], key[b]), 0),
    );
    expect(sortOrder(keys).join()).toBe(expected.join());
  }
});

test("keys of different lengths are refused", () => {
  expect(() => sortOrder([[1, 2], [1]])).toThrow("differ in length");
});
