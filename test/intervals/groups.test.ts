import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { useFolder, useRanks } from "../support/index.ts";
import { countsOf, maximalGroups } from "./oracle.ts";

const folder = useFolder();

// Whole numbers and short decimals are packed into words; the other two take the general sort.
const scales = [(x) => x - 5, (x) => x / 100, (x) => x / 7, (x) => (x < 9 ? x - 2 ** 53 : 2 ** 53 - 40 + x)];
const trials = fc
  .sample(
    fc.record({
      rows: fc.array(fc.tuple(fc.nat(20), fc.oneof(fc.nat(2), fc.nat(20)), fc.constantFrom("b", "a"), fc.nat(1)), {
        maxLength: 40,
        size: "max",
      }),
      scale: fc.constantFrom(...scales),
      endpoints: fc.constantFrom("closed", "half-open"),
      byColumns: fc.nat(2),
      point: fc.nat(25),
      lopsided: fc.boolean(),
    }),
    { seed: 2, numRuns: 60 },
  )
  .map(({ rows, scale, point, ...trial }) => ({
    ...trial,
    point: scale(point),
    intervals: rows.map(([start, length, ...by]) => ({
      start: scale(start),
      end: scale(start + length),
      by: by.slice(0, trial.byColumns),
    })),
  }));

describe.each([1, 2, 3, 7])("on %i ranks", (size) => {
  const ranks = useRanks(new URL("./cases.ts", import.meta.url), size);

  test("counts, groups and points agree with brute force", async () => {
    // Many ranks on few cores make each trial slow.
    const chosen = trials.slice(0, 120 / size);
    const byRank = await ranks.run("group", chosen);
    for (const [trial, { intervals, endpoints, point }] of chosen.entries()) {
      const results = byRank.map((results) => results[trial]);
      const inside = ({ start, end }) => start <= point && (point < end || (point === end && endpoints === "closed"));
      expect(results.flatMap(({ groups }) => groups)).toEqual(maximalGroups(intervals, endpoints));
      expect(results.map(({ counts }) => counts)).toEqual(Array(size).fill(countsOf(intervals, endpoints)));
      expect(results.at(-1).at).toEqual([...intervals.keys()].filter((i) => inside(intervals[i])));
    }
  });

  test("the published example has three groups", async () => {
    const pairs = [1, 3, 5, 7, 9, 11]
      .map((end) => [0, end])
      .concat([
        [2, 13],
        [4, 13],
      ]);
    const byRank = await ranks.run("group", [{ intervals: pairs.map(([start, end]) => ({ start, end })) }]);
    const groups = byRank.flatMap(([{ groups }]) => groups.map(({ members }) => members.join("")));
    expect(groups).toEqual(["012345", "123456", "234567"]);
  });

  test.each([
    [{ start: 3, end: 2 }, "the interval ends at 2, before it starts at 3"],
    [{ start: NaN, end: 2 }, "an endpoint is not a number"],
    [{ start: null, end: 2 }, "an endpoint is not a number"],
    [{ start: 0, end: 2 ** 53 + 2 }, "an endpoint is beyond ±2^53, where numbers are no longer exact"],
  ])("every rank refuses %o", async (bad, message) => {
    const intervals = Array(9).fill({ start: 0, end: 1 }).with(6, bad).with(8, bad);
    expect((await ranks.run("group", [{ intervals }])).flat()).toEqual(Array(size).fill(`interval 6: ${message}`));
  });

  const count = 30_000;
  test.each([
    ["one start", 1, count],
    ["nested", 1, count],
    ["one spanning all", count - 1, 2 * (count - 1)],
  ])("%s: ranks hold no more than their groups need", async (shape, groups, members) => {
    const results = await ranks.run("skewed", { shape, count });
    expect(results[0].counts).toMatchObject({ groups, members });
    expect(results.reduce((total, { listed }) => total + listed, 0)).toBe(members);
    expect(results.reduce((total, { held }) => total + held, 0)).toBeLessThan(count + size);
    if (groups > 1) for (const { held } of results) expect(held).toBeLessThan((1.2 * count) / size);
  });

  test("--output holds exactly the bytes that brute force gives", async () => {
    const intervals = fc
      .sample(fc.tuple(fc.nat(2), fc.nat(900), fc.oneof(fc.nat(9), fc.nat(200))), {
        seed: 3,
        numRuns: 500,
        unbiased: true,
      })
      .map(([chromosome, start, length]) => ({ by: [`chr${chromosome}`], start, end: start + length }));
    const bed = intervals.map(({ by, start, end }, row) => `${by}\t${start}\t${end}\tgène${row}\n`).join("");
    const [path, output] = [folder.write(`${size}.bed`, bed), join(folder.path, `${size}.csv`)];
    const [report] = await ranks.run("file", { path, output, id: "name" });

    const groups = maximalGroups(intervals, "half-open");
    const names = groups.map(({ members }) => members.map((row) => `gène${row}`));
    const lines = groups.map(({ by, start, end }, i) => {
      const quote = names[i].length > 1 ? '"' : "";
      return `${i + 1},${by},${start},${end},${names[i].length},${quote}${names[i].join(";")}${quote}\n`;
    });
    expect(readFileSync(output, "utf8")).toBe(`group,chrom,start,end,size,members\n${lines.join("")}`);
    expect(report).toMatchObject(countsOf(intervals, "half-open"));
    expect(report.first.map(({ members }) => members)).toEqual(names.slice(0, 20));
  });
});
