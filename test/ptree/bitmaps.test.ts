import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { Arena } from "../../src/kernels/arena.ts";
import { Bitmaps, complement } from "../../src/ptree/bitmaps.ts";

test("a many-way AND, with any operands complemented, selects the rows that a scan selects", () => {
  const rowCounts = fc.constantFrom(0, 1, 31, 32, 1023, 1024, 1025, 20_000);
  fc.assert(
    fc.property(rowCounts, fc.array(fc.boolean(), { maxLength: 20, size: "max" }), fc.nat(), (rows, flips, seed) => {
      const random = seededRandom(`${seed}`);
      const bitmaps = new Bitmaps(new Arena(2 ** 18), rows);
      const everyRow = Array.from({ length: rows }, (_, row) => row);
      const density = random() < 0.5 ? 0.3 : 0.95;
      const passes = flips.map(() => everyRow.map(() => random() < density));
      const operands = flips.map((flip, index) => {
        const bitmap = bitmaps.create();
        for (const row of everyRow) if (passes[index][row] !== flip) bitmaps.set(bitmap, row);
        return flip ? complement(bitmap) : bitmap;
      });
      const expected = everyRow.filter((row) => passes.every((pass) => pass[row]));
      const out = bitmaps.create();
      expect(bitmaps.count(operands)).toBe(expected.length);
      expect(bitmaps.and(out, operands)).toBe(expected.length);
      expect(bitmaps.list(out).join()).toBe(expected.join());
      const rest = bitmaps.create();
      bitmaps.xor(rest, out, bitmaps.all);
      expect(bitmaps.count([rest])).toBe(rows - expected.length);
      bitmaps.or(rest, rest, out);
      expect(bitmaps.count([rest])).toBe(rows);
    }),
    { seed: 1, numRuns: 60 },
  );
});
