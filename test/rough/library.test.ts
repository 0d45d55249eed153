import { describe, expect, test } from "vitest";
import type {
  ApproximationCounts,
  EquivalenceClasses,
  Membership,
  Reducts,
  RowReport,
  Rules,
} from "../../src/jobs/rough/index.ts";
import { APPROXIMATIONS } from "../../src/jobs/rough/memberships.ts";
import { useRanks } from "../support/index.ts";
import {
  allReducts,
  blockersOf,
  byPairs,
  byWorlds,
  compatible,
  possibleClasses,
  ruleHolds,
  type Sample,
} from "./oracle.ts";
import { randomSample, SHAPES, tinySamples } from "./samples.ts";

const clusters = [1, 3].map((size) => useRanks(new URL("./ranks.ts", import.meta.url), size));
const tiny = tinySamples(60);
const few = tiny.slice(0, 24);

/** One result for each sample, having checked that every rank of every cluster gave the same. */
async function run<Result>(name: string, samples: Sample[], options?: unknown) {
  const results = await Promise.all(clusters.map((ranks) => ranks.run<Result[]>(name, { samples, options })));
  const [first, ...others] = results.flat();
  for (const other of others) if (JSON.stringify(other) !== JSON.stringify(first)) expect(other).toEqual(first);
  return first;
}

function approximate(samples: Sample[], options?: unknown) {
  return run<{ counts: ApproximationCounts; memberships: Membership[] }>("approximate", samples, options);
}

function sorted(memberships: Membership[]) {
  for (const membership of memberships) for (const name of APPROXIMATIONS) membership[name].sort((a, b) => +a - +b);
  return memberships;
}

function expectCounts({ counts, memberships }: { counts: ApproximationCounts; memberships: Membership[] }) {
  const count = (test: (membership: Membership) => boolean) => memberships.filter(test).length;
  expect(counts).toMatchObject({
    objects: memberships.length,
    certainPositive: count((membership) => membership.certainPositive),
    possiblePositive: count((membership) => membership.possiblePositive),
  });
  for (const [label, sizes] of Object.entries(counts.classes)) {
    const expected = APPROXIMATIONS.map((name) => count((membership) => membership[name].includes(label)));
    expect(APPROXIMATIONS.map((name) => sizes[name])).toEqual(expected);
  }
}

describe("approximations", () => {
  test.each(["open", "closed"])("in the %s domain are what the possible worlds say", async (domain) => {
    for (const [i, result] of (await approximate(tiny, { domain })).entries()) {
      expect(sorted(result.memberships), JSON.stringify(tiny[i])).toEqual(byWorlds(tiny[i], domain === "closed"));
      expectCounts(result);
    }
  });

  test("in a closed domain see that every way to fill a gap is taken", async () => {
    const rows = [0, 1].flatMap((a) => [0, 1].map((b) => [a, b]));
    const samples = [0, 1, 40, null].map((last) => ({
      rows: [...rows, [null, null], [0, null], ...Array.from({ length: 38 }, () => [1, 1])],
      decisions: [40, 40, 40, 40, last, 1, ...Array.from({ length: 38 }, (_, i) => i + 1)],
    }));
    for (const [i, { memberships }] of (await approximate(samples, { domain: "closed" })).entries()) {
      expect(memberships[4].certainUpper).toContain("40");
      expect(memberships).toEqual(byWorlds(samples[i], true));
    }
  });

  test.each(Object.keys(SHAPES))("match a comparison of all pairs: %s", async (name) => {
    const sample = randomSample(name, SHAPES[name]);
    const [result] = await approximate([sample]);
    expect(JSON.stringify(result.memberships)).toBe(JSON.stringify(byPairs(sample)));
    expectCounts(result);
  });

  test("tell apart codes of three bytes, over many batches", async () => {
    const ids = [...Array(70_000).keys()];
    const sample = { rows: [...ids, 69_999, 3].map((id) => [id]), decisions: [...ids.map((id) => id % 2), 0, 1] };
    const results = await clusters[1].run("bothAtOnce", sample);
    expect(results).toEqual(Array(3).fill([70_000, 70_000]));
  });

  test("by the published equations are looser bounds", async () => {
    const exact = await approximate(few);
    for (const [i, result] of (await approximate(few, { method: "published" })).entries()) {
      const { rows, decisions } = tiny[i];
      expectCounts(result);
      for (const [x, membership] of result.memberships.entries()) {
        const { certainLower, certainUpper, possibleUpper } = exact[i].memberships[x];
        const certain = rows[x].includes(null)
          ? { certainLower: [], certainUpper: [] }
          : { certainLower, certainUpper };
        const possibleLower = decisions[x] === null ? possibleUpper : [String(decisions[x])];
        expect(membership).toMatchObject({ ...certain, possibleLower, possibleUpper });
      }
    }
  });

  test("point out the emptiest row that alone spoils a class", async () => {
    let spoiled = 0;
    for (const [i, { counts }] of (await approximate(few)).entries()) {
      const { rows, decisions } = tiny[i];
      const gaps = rows.map((row) => row.filter((cell) => cell === null).length);
      for (const k of new Set(decisions.filter((decision) => decision !== null))) {
        const members = rows.filter((_, x) => decisions[x] === k);
        const [expected] = [...rows.keys()]
          .filter((y) => gaps[y] > 0 && decisions[y] !== k && members.every((row) => compatible(row, rows[y])))
          .sort((a, b) => gaps[b] - gaps[a]);
        const spoiler = counts.spoilers.find(({ classes }) => classes.includes(String(k)));
        expect(spoiler && [spoiler.row - 1, spoiler.gaps]).toEqual(
          expected === undefined ? undefined : [expected, gaps[expected]],
        );
        spoiled += Number(spoiler !== undefined);
      }
    }
    expect(spoiled).toBeGreaterThan(5);
  });
});

test("explain lists the rows that block one, and which of them bar it for good", async () => {
  for (const [i, report] of (await run<RowReport>("explain", few, {})).entries()) {
    const { rows, decisions } = tiny[i];
    const blockers = blockersOf(tiny[i], 0);
    expect(report.blockerCount).toBe(blockers.length);
    expect(report.blockers.map(({ row }) => row - 1).sort()).toEqual(blockers);
    for (const { row, keepsOutOf, hangsOn } of report.blockers) {
      const gaps = [...rows[0].keys()].filter((column) => rows[0][column] === null || rows[row - 1][column] === null);
      expect(hangsOn).toEqual(gaps.map(String));
      const hasRival = report.possibleUpper.length > 1 || decisions[0] !== null;
      const bars = gaps.length === 0 && decisions[row - 1] !== null && hasRival;
      expect(keepsOutOf).toBe(bars ? "possibleLower" : "certainLower");
    }
  }
});

test("the possible classes are those of every merge of compatible rows", async () => {
  for (const [i, { possible }] of (await run<EquivalenceClasses>("classes", few, {})).entries()) {
    expect(possible.map(String).sort()).toEqual(possibleClasses(tiny[i]).sort());
  }
});

const middling = Array.from({ length: 16 }, (_, i) =>
  randomSample(`middling ${i}`, {
    rows: 12 + 4 * i,
    values: [3, 4, 2, 5, 3, 6, 2, 300].slice(0, 5 + (i % 4)),
    classes: i % 6 === 5 ? 50 : 3,
    missing: [0, 0.03, 0.15][i % 3],
    missingDecisions: i % 2 === 0 ? 0 : 0.1,
    lawful: i % 5 === 0 ? 1 : 0.5,
  }),
);

describe("reducts", () => {
  const samples = [...few, ...middling];

  test("are the minimal sets that keep the certain positive region", async () => {
    const [all, greedy] = [
      await run<Reducts>("reducts", samples, { all: true }),
      await run<Reducts>("reducts", samples, {}),
    ];
    for (const [i, sample] of samples.entries()) {
      const expected = allReducts(sample);
      const core = expected[0].filter((column) => expected.every((reduct) => reduct.includes(column))).map(String);
      expect(all[i].reducts.map(String).sort()).toEqual(expected.map(String).sort());
      expect(expected.map(String)).toContain(String(greedy[i].reducts));
      expect([all[i].core, greedy[i].core]).toEqual([core, core]);
    }
  });

  test("of a table with more rows than are sampled are minimal too", async () => {
    const sample = randomSample("long", {
      rows: 9000,
      values: [40, 30, 9, 9, 9, 9],
      classes: 3,
      missing: 0,
      lawful: 1,
    });
    sample.rows.push(sample.rows[1].with(4, 99));
    sample.decisions.push(7);
    const [[one], [all]] = [
      await run<Reducts>("reducts", [sample], {}),
      await run<Reducts>("reducts", [sample], { all: true }),
    ];
    expect([one.core, one.reducts, all.reducts]).toEqual([["0", "1", "4"], [["0", "1", "4"]], [["0", "1", "4"]]]);
  });

  test("of over 32 attributes are found, and too many are refused", async () => {
    // Row i differs from the first row in attributes i and 35 + i alone, so a reduct takes one of each pair.
    const rows = [-1, 0, 1, 2, 3, 4].map((i) => Array.from({ length: 40 }, (_, column) => Number(column % 35 === i)));
    const sample = { rows, decisions: [0, 1, 1, 1, 1, 1] };
    const [{ reducts }] = await run<Reducts>("reducts", [sample], { all: true, limit: 32 });
    expect(new Set(reducts.map(String)).size).toBe(32);
    for (const reduct of reducts) expect(reduct.map((column) => +column % 35).sort()).toEqual([0, 1, 2, 3, 4]);
    await expect(run("reducts", [sample], { all: true, limit: 31 })).rejects.toThrow("more than 31 reducts");
  });
});

/** Returns the rows that support it. */
function expectSound(sample: Sample, rule: Rules["rules"][number]) {
  const { rows, decisions } = sample;
  const conditions = rule.conditions.map(({ attribute, value }) => [+attribute, +value]);
  const holds = (kept: number[][], certain: boolean) => ruleHolds(sample, kept, +rule.decision, certain);
  const certain = rule.kind === "certain";
  expect([holds(conditions, true), holds(conditions, false)]).toEqual([certain, true]);
  expect(conditions.filter((_, spared) => holds(conditions.toSpliced(spared, 1), certain))).toEqual([]);
  const support = [...rows.keys()].filter(
    (x) => decisions[x] === +rule.decision && conditions.every(([column, value]) => rows[x][column] === value),
  );
  expect(rule.support).toBe(support.length);
  return support;
}

describe("rules", () => {
  // Over 1,024 distinct rows are held as bitmaps, and 600 values take two bytes.
  const wide = randomSample("wide codes", {
    rows: 2200,
    values: [3, 600, 4, 9],
    classes: 2,
    missing: 0.01,
    lawful: 0.5,
  });
  const samples = [...few, ...middling, randomSample("rules", { ...SHAPES["mostly lawful"], rows: 600 })];

  test("of a longer table hold, and can spare no condition", async () => {
    const [{ rules }] = await run<Rules>("rules", [wide], { limit: 40 });
    expect(rules.length).toBeGreaterThan(30);
    for (const rule of rules) expectSound(wide, rule);
  });

  test("hold, can spare no condition, and cover all that a rule can", async () => {
    for (const [i, { rules, covered, truncated }] of (await run<Rules>("rules", samples, {})).entries()) {
      const sample = samples[i];
      const { rows, decisions } = sample;
      const supporters = { certain: new Set<number>(), possible: new Set<number>() };
      for (const rule of rules) for (const x of expectSound(sample, rule)) supporters[rule.kind].add(x);
      const coverable = (certain: boolean) =>
        rows.filter((row, x) => {
          const known = row.flatMap((value, column) => (value === null ? [] : [[column, value]]));
          return decisions[x] !== null && ruleHolds(sample, known, decisions[x], certain);
        }).length;
      expect(truncated).toBe(false);
      expect([covered.certain, supporters.certain.size]).toEqual([coverable(true), coverable(true)]);
      const either = new Set([...supporters.certain, ...supporters.possible]).size;
      expect([covered.certain + covered.possible, either]).toEqual([coverable(false), coverable(false)]);
    }
  });

  test("stop at the limit and say so, and leave out the weak", async () => {
    const large = samples.slice(-1);
    const [few] = await run<Rules>("rules", large, { limit: 3 });
    expect(few.truncated).toBe(true);
    expect(few.rules.filter(({ kind }) => kind === "certain")).toHaveLength(3);
    const [{ rules }] = await run<Rules>("rules", large, { minSupport: 4 });
    expect(Math.min(...rules.map(({ support }) => support))).toBe(4);
  });
});

describe("discretizing", () => {
  async function cut(how: string, values: (number | null)[], decisions = values.map(() => 0 as number | null)) {
    const sample = { rows: values.map((value) => [value]), decisions };
    const [{ cuts, bins }] = await run<{ cuts: Record<string, number[]>; bins: string[] }>("discretize", [sample], how);
    return { cuts: cuts[0], bins };
  }

  test("by width puts a value on a cut in the bin above, and keeps gaps", async () => {
    expect(await cut("width:3", [0, 0.1, 0.3, null, 0.05])).toEqual({
      cuts: [0.1, 0.2],
      bins: ["(-inf, 0.1)", "[0.1, 0.2)", "[0.2, inf)", "", "(-inf, 0.1)"],
    });
    expect(await cut("width:3", [7, 7, null])).toEqual({ cuts: [], bins: ["(-inf, inf)", "(-inf, inf)", ""] });
  });

  test("by frequency shares out what a common value leaves", async () => {
    expect((await cut("frequency:4", [8, 7, 6, 5, 4, 3, 2, 1])).cuts).toEqual([2.5, 4.5, 6.5]);
    expect((await cut("frequency:3", [...Array(20).fill(0), 1, 2, 3, 4, null])).cuts).toEqual([0.5, 2.5]);
  });

  test("by description length cuts where the class changes, and not through noise", async () => {
    const values = [...Array(90).keys()];
    const steps = values.map((value) => (value === 30 ? null : value < 30 ? 0 : value < 70 ? 1 : 2));
    expect((await cut("mdl", values, steps)).cuts).toEqual([30, 69.5]);
    expect(
      (
        await cut(
          "mdl",
          values,
          values.map((value) => value % 2),
        )
      ).cuts,
    ).toEqual([]);
    // A clean cut gains 4 bits on 2 + 2 rows, against 2.39 for describing it. With 1 + 1 + 1 it gains 0.75, against 3.97.
    expect((await cut("mdl", [1, 2, 3, 4], [0, 0, 1, 1])).cuts).toEqual([2.5]);
    expect((await cut("mdl", [1, 2, 3], [0, 1, 0])).cuts).toEqual([]);
  });
});
