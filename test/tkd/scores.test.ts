import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { denseObjects, sparseObjects } from "../../src/jobs/tkd/index.ts";
import { useRanks } from "../support/index.ts";
import type { answer, Query } from "./cases.ts";
import { dominates, pairwiseScores, type Rows, topOf } from "./oracle.ts";

type Answer = Awaited<ReturnType<typeof answer>>;

const _ = Number.NaN;
const world = useRanks(new URL("./cases.ts", import.meta.url), 5);

/** Checks everything against pairwise comparison on 1 to 5 ranks (long tables on two of those), and returns the scores and the number pruned. */
async function check(rows: Rows, options: Partial<Query> = {}) {
  const query = {
    rows,
    dimensions: rows[0]?.length ?? 1,
    k: 2,
    seams: [0.5, 0.2, 0.9, 0.5],
    sparse: false,
    subject: 0,
    ...options,
  };
  const scores = pairwiseScores(rows);
  const top = topOf(scores, query.k);
  const subject = rows[query.subject];
  let alone: { bounds: number[]; pruned: number } | undefined;
  for (const ranks of rows.length < 100 ? [1, 2, 3, 4, 5] : [1, 2 + (rows.length % 4)]) {
    const answers = (await world.run<Answer>("answerOn", { ...query, ranks })).slice(0, ranks);
    const joined = (name: "scores" | "bounds" | "dominates" | "dominatedBy") => answers.flatMap((own) => own[name]);
    expect(joined("scores")).toEqual(scores);
    for (const own of answers) expect([own.top, own.topOfAll]).toEqual([top, top]);
    expect(joined("dominates")).toEqual([...rows.keys()].filter((i) => dominates(subject, rows[i])));
    expect(joined("dominatedBy")).toEqual([...rows.keys()].filter((i) => dominates(rows[i], subject)));
    expect(joined("bounds").findIndex((bound, i) => bound < scores[i])).toBe(-1);
    alone ??= { bounds: joined("bounds"), pruned: answers[0].pruned };
    expect({ bounds: joined("bounds"), pruned: answers.at(-1)!.pruned }).toEqual(alone);
  }
  return { scores, pruned: alone!.pruned };
}

describe.each([false, true])("defined answers (sparse: %s)", (sparse) => {
  // biome-ignore format: a row for each case
  test.each<[string, Rows, number[]]>([
    ["dominance with gaps is not transitive", [[1, _], [2, 1], [_, 2], [_, 3]], [1, 2, 1, 0]],
    ["dominance can cycle", [[1, 2, _], [_, 1, 2], [2, _, 1]], [1, 1, 1]],
    ["a tie in every shared dimension is no dominance", [[1, 1], [1, _]], [0, 0]],
    ["duplicates do not dominate each other", [[1, 1], [1, 1], [2, 1]], [1, 1, 0]],
    ["one dimension", [[3], [1], [_], [3], [2]], [0, 3, 0, 0, 2]],
    ["an object with no value neither dominates nor is dominated", [[_, _], [1, 1], [2, 2]], [0, 1, 0]],
    ["nothing but gaps", [[_], [_], [_]], [0, 0, 0]],
    ["infinities are values, and the two zeros are equal", [[Infinity], [-Infinity], [0], [-0], [Infinity]], [0, 4, 2, 2, 0]],
    ["fewer objects than k", [[7, 7]], [0]],
    ["no objects", [], []],
  ])("%s", async (_name, rows, scores) => {
    expect((await check(rows, { sparse })).scores).toEqual(scores);
  });
});

const AWKWARD = [
  -Infinity,
  -Number.MAX_VALUE,
  -1,
  -0,
  0,
  5e-324,
  1e-323,
  1,
  1 + Number.EPSILON,
  Number.MAX_VALUE,
  Infinity,
];
const DRAWS: Record<string, (random: () => number, quality: number) => number> = {
  binary: (random) => Math.floor(2 * random()),
  stars: (random) => Math.floor(5 * random()),
  rareTies: (random) => Math.floor(3000 * random()),
  continuous: (random) => random(),
  correlated: (random, quality) => Math.round(200 * quality + 10 * random()),
  skewed: (random) => Math.exp(60 * random()),
  awkward: (random) => AWKWARD[Math.floor(AWKWARD.length * random())],
};

function randomRows(seed: number, count: number, draws: string[], gaps: number) {
  const random = seededRandom(String(seed));
  return Array.from({ length: count }, () => {
    const quality = random();
    return draws.map((draw) => (random() < gaps ? _ : DRAWS[draw](random, quality)));
  });
}

describe("agrees with pairwise comparison on 1 to 5 ranks", () => {
  const draw = fc.constantFrom(...Object.keys(DRAWS));
  test.each([
    { name: "small tables", rows: [1, 60], dimensions: 5, numRuns: 25 },
    { name: "tables of several blocks", rows: [500, 1600], dimensions: 8, numRuns: 8 },
    { name: "wide tables", rows: [100, 700], dimensions: 40, numRuns: 4 },
  ])("$name", async ({ rows: [min, max], dimensions, numRuns }) => {
    const length = fc.noBias(fc.integer({ min: Math.ceil(dimensions / 8), max: dimensions }));
    const table = fc.record({
      seed: fc.nat(),
      count: fc.noBias(fc.integer({ min, max })),
      draws: length.chain((n) =>
        fc.oneof(
          fc.array(draw, { minLength: n, maxLength: n }),
          draw.map((one) => Array<string>(n).fill(one)),
        ),
      ),
      gaps: fc.constantFrom(0, 0.1, 0.4, 0.9),
      k: fc.constantFrom(1, 2, 5, 40),
      seams: fc.array(
        fc.nat(10).map((tenths) => tenths / 10),
        { minLength: 4, maxLength: 4 },
      ),
      sparse: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(table, async ({ seed, count, draws, gaps, ...options }) => {
        await check(randomRows(seed, count, draws, gaps), { ...options, subject: seed % count });
      }),
      { seed: 7, numRuns, endOnFailure: true },
    );
  });

  test.each(["stars", "awkward"])("ratings too sparse for bitmaps: %s", async (draw) => {
    await check(randomRows(3, 700, Array(60).fill(draw), 0.96), { sparse: true, k: 5 });
  });

  test("a block in which every value has a level of its own", async () => {
    await check(randomRows(1, 1024, ["continuous", "continuous"], 0));
  });
});

test("bounds prune most of an independent table", async () => {
  const { pruned } = await check(randomRows(2, 2000, Array(4).fill("continuous"), 0.2), { k: 5 });
  expect(pruned).toBeGreaterThan(1800);
});

test("finer bounds prune what the coarse ones leave of anti-correlated objects", async () => {
  const random = seededRandom("anti-correlated");
  const rows = Array.from({ length: 20_000 }, random).map((x) => [x, 0.006 * random() - x]);
  const query = { rows, dimensions: 2, k: 3, seams: [0.3], sparse: false, subject: 0, ranks: 2 };
  const [{ top, topOfAll, pruned, bounds }] = await world.run<Answer>("answerOn", query);
  expect(top).toEqual(topOfAll);
  expect(bounds.filter((bound) => bound < top[2].score).length / bounds.length).toBeLessThan(0.2);
  expect(pruned).toBeGreaterThan(0.4 * rows.length);
});

test.each([
  { name: "more objects than a batch takes", count: 8000, width: 1, k: 40_000, pruned: 0 },
  { name: "more values than a batch takes", count: 440, width: 2000, k: 2199, pruned: 0 },
])("$name", async ({ pruned, ...input }) => {
  expect(await world.run("chain", input)).toEqual(Array(world.size).fill({ wrong: 0, pruned }));
});

test("objects that break the rules are refused", async () => {
  const values = Float64Array.of(1, 2);
  const sparse = (dimensions: number[], given = values) =>
    sparseObjects(
      { starts: Uint32Array.of(0, 2), dimensions: Uint32Array.from(dimensions), values: given },
      { dimensions: 2, prefer: "min" },
    );
  expect(() =>
    denseObjects([
      { values, prefer: "min" },
      { values: values.subarray(1), prefer: "min" },
    ]),
  ).toThrow("differ in length");
  expect(() => denseObjects([{ values, prefer: "most" as "max" }])).toThrow('"min" or "max"');
  expect(() => sparse([1, 1])).toThrow("must ascend");
  expect(() => sparse([0, 2])).toThrow("below 2");
  expect(() => sparse([0, 1], Float64Array.of(1, _))).toThrow("NaN");
});
