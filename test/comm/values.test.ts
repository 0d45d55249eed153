import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pack, Type, typeOf, unpack } from "../../src/messaging/values.ts";

const roundTrip = (value) => unpack(pack(value));

test("any value arrives as structuredClone would give it", () => {
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withSparseArray: true,
    withTypedArray: true,
    withBoxedValues: true,
    withNullPrototype: true,
    stringUnit: fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code % 3 ? code % 256 : code)),
  });
  const types = new Set();
  fc.assert(
    fc.property(anything, (value) => {
      types.add(typeOf(pack(value)));
      expect(roundTrip(value)).toEqual(structuredClone(value));
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect([...types]).toEqual(expect.arrayContaining([Type.Plain, Type.Clone]));
});

test("what the compact encoding cannot hold is not lost", () => {
  const shared = { n: 1 };
  const cycle = { shared, again: shared, self: undefined };
  cycle.self = cycle;
  const copy = roundTrip(cycle);
  expect([copy.shared === copy.again, copy.self === copy]).toEqual([true, true]);

  const holeAndName = Object.assign([1, 2], { name: "kept" });
  delete holeAndName[0];
  const awkward = [
    holeAndName,
    JSON.parse('{"__proto__": {"x": 1}}'),
    [-0, 255, 256, -1],
    2n ** 63n,
    "x".repeat(5000),
    "\ud800",
  ];
  for (const value of awkward) expect(isDeepStrictEqual(roundTrip(value), structuredClone(value))).toBe(true);
});

test("arrays inside a value get buffers of their own", () => {
  const packed = pack({ array: new Float64Array(100).subarray(3, 5) });
  unpack(packed).array.fill(1);
  expect(unpack(packed).array.buffer).toEqual(new ArrayBuffer(16));
});
