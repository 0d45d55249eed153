import { describe, expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { soloWorld } from "../../src/comm/world.ts";
import { useRanks } from "../support/index.ts";
import * as cases from "./cases.ts";
import { oracle, type Problem, type Settings } from "./oracle.ts";

const DISTANCES = ["euclidean", "max", "hobbit"] as const;
const PLAIN = { k: 5, distance: "euclidean", scale: false, bits: 3 } as const;
const random = seededRandom("classify");
const below = (count) => Math.floor(random() * count);
const oneOf = (choices) => choices[below(choices.length)];

function randomColumn(decimals: number[], plain: boolean) {
  const gaps = plain ? 0 : oneOf([0, 0, 0, 0.05, 0.05, 0.4, 0.4, 1]);
  const categories = !plain && random() < 0.3 ? oneOf([1, 2, 5, 70]) : undefined;
  const [span, start, outliers] = [oneOf([1, 2, 6, 16, 300]), oneOf([0, 0, -7, 5000]), oneOf([0, 0, 0.01])];
  const cell = (stray: number) => {
    if (random() < gaps) return null;
    if (categories) return below(categories);
    return start + below(span) + (random() < outliers ? 40_000 : 0) + (random() < stray ? below(41) - 20 : 0);
  };
  return { categories, decimals: categories ? 0 : oneOf(decimals), cell };
}

function randomProblem(rows: number, decimals = [0, 0, 1], count = 6): Problem {
  const plain = random() < 0.3;
  const columns = Array.from({ length: 1 + below(7) }, () => randomColumn(decimals, plain));
  const classes = 1 + below(4);
  return {
    columns: columns.map(({ categories, decimals }) => ({ categories, decimals })),
    classes,
    rows: Array.from({ length: rows }, () => ({ cells: columns.map(({ cell }) => cell(0)), label: below(classes) })),
    cases: Array.from({ length: count }, (_, at) =>
      columns.map(({ cell }) => (at === 0 && random() < 0.3 ? null : cell(0.1))),
    ),
  };
}

function trialsFor(method: string, count: number) {
  return Array.from({ length: count }, (_, at) => {
    // The sizes lie around those at which the tree gains a level.
    const rows = at % 31 === 30 ? 4200 : oneOf([1, 3, 16, 17, 60, 256, 257, 500]);
    const settings = {
      k: oneOf([1, 2, 5, 40]),
      distance: DISTANCES[at % 3],
      scale: at % 2 === 1,
      bits: 1 + below(5),
      copiedCells: oneOf([0, 0, 1e6]),
    };
    return [randomProblem(rows, method === "bayes" ? [0] : undefined), settings] as [Problem, Settings];
  });
}

function winners(scores: number[], classes: number) {
  return Array.from({ length: scores.length / classes }, (_, at) => {
    const own = scores.slice(at * classes, (at + 1) * classes);
    return own.indexOf(Math.max(...own));
  });
}

const exported = { ...cases };
const alone = { run: async (name, input) => [await exported[name](soloWorld().comm, input)] };
const three = useRanks(new URL("./cases.ts", import.meta.url), 3);

test.each(["knn", "pine", "bayes"])(
  "%s scores as the oracle does, and alike on one rank and on three",
  async (method) => {
    const trials = trialsFor(method, 93);
    const [results] = await alone.run("scores", { method, trials });
    for (const [at, [problem, settings]] of trials.entries()) {
      const expected = oracle[method](problem, settings);
      const errors = expected.map((score, place) => Math.abs(results[at][place] - score) / (score || 1));
      expect(Math.max(...errors), `trial ${at}: ${JSON.stringify([settings, problem.columns])}`).toBeLessThan(2e-7);
    }
    expect(await three.run("scores", { method, trials })).toEqual([results, results, results]);
  },
);

test.each([false, true])("decimals tie exactly, with scale %s", async (scale) => {
  const rows = [1, 3, 10].map((cell, label) => ({ cells: [10_000_000 + cell], label }));
  const problem = { columns: [{ decimals: 1 }], classes: 3, rows, cases: [[10_000_002]] };
  const trials = [[problem, { ...PLAIN, k: 1, scale }]];
  expect(await alone.run("scores", { method: "knn", trials })).toEqual([[[1, 1, 0]]]);
});

test("rows that the 16-bit codes cannot tell apart are still put in order", async () => {
  const cell = () => below(2) * 10 ** 7 + below(1000);
  const rows = Array.from({ length: 600 }, () => ({ cells: [cell(), cell(), cell()], label: below(4) }));
  const problem = { columns: new Array(3).fill({ decimals: 6 }), classes: 4, rows, cases: [[cell(), cell(), cell()]] };
  const trials = DISTANCES.map((distance) => [problem, { ...PLAIN, distance }] as const);
  const [results] = await alone.run("scores", { method: "knn", trials });
  expect(results).toEqual(trials.map(([problem, settings]) => oracle.knn(problem, settings)));
});

describe.each([
  ["one rank", alone],
  ["three ranks", three],
])("on %s", (_, ranks) => {
  test.each([
    [12, 9000, 3],
    [1500, 1100, 1200],
  ])(
    "%i rows predict %i cases in several batches with k = %i, and the first label wins a tie",
    async (rows, count, k) => {
      const few = randomProblem(rows, [0], 11);
      const settings = { ...PLAIN, k, copiedCells: 1000 };
      const expected = winners(oracle.knn(few, settings), few.classes);
      const repeated = (items) => Array.from({ length: count }, (_, at) => items[at % items.length]);
      const problem = { ...few, cases: repeated(few.cases) };
      expect((await ranks.run("predictions", { problem, settings })).flat()).toEqual(repeated(expected));
    },
  );

  test("cross-validation predicts each row from the other folds", async () => {
    const problem = { ...randomProblem(90), classes: 3 };
    for (const row of problem.rows) row.label = below(3);
    const settings = { ...PLAIN, scale: true };
    const dealt = problem.rows.toSorted((a, b) => a.label - b.label);
    const expected = problem.rows.map((row) => {
      const rows = dealt.filter((_, at) => at % 4 !== dealt.indexOf(row) % 4);
      return winners(oracle.knn({ ...problem, rows, cases: [row.cells] }, settings), 3)[0];
    });
    expect((await ranks.run("validated", { problem, settings, folds: 4 })).flat()).toEqual(expected);
  });

  test.each([
    [-0.5, 1.2],
    [0.31, 0.39],
    [-9, 9],
    [0.7, 0.7],
  ])("the tree from %f to %f counts each class", async (low, high) => {
    const rows = Array.from({ length: 300 }, () => ({ cells: [below(9) ? below(40) - 20 : null], label: below(2) }));
    const problem = { columns: [{ decimals: 1 }], classes: 2, rows, cases: [] };
    const count = (holds) =>
      [0, 1].map((own) => rows.filter(({ cells, label }) => label === own && holds(cells[0])).length);
    const inside = count((cell) => cell !== null && cell / 10 >= low && cell / 10 <= high);
    const [counts] = await ranks.run("treeCounts", { problem, low, high });
    expect(counts).toEqual([...inside, ...count((cell) => cell === null)]);
  });
});

test("a model's mistakes are named", async () => {
  const problem = { columns: [{ decimals: 0 }], classes: 2, rows: [{ cells: [1], label: 0 }], cases: [[1]] };
  await expect(alone.run("withBadModel", { problem, scores: [1] })).rejects.toThrow("1 score for 1 case in 2 classes");
  await expect(alone.run("withBadModel", { problem, scores: [1, NaN] })).rejects.toThrow("0 or more, not NaN");
});
