import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import type { TableOptions, TkdReport } from "../../src/jobs/tkd/index.ts";
import { tutti, useFolder, useRanks } from "../support/index.ts";
import { pairwiseScores, topOf } from "./oracle.ts";

const folder = useFolder();
const worlds = [1, 3].map((size) => useRanks(new URL("./cases.ts", import.meta.url), size));

/** The report and the written file, which must be the same on every rank of both worlds. */
async function rank(file: string, options: TableOptions) {
  const output = join(folder.path, "result.csv");
  const results = [];
  for (const world of worlds) {
    const reports = await world.run<TkdReport>("report", { file, output, ...options });
    results.push(
      ...reports.map((report) => ({ ...report, lines: readFileSync(output, "utf8").trim().split(/\r?\n/) })),
    );
  }
  for (const result of results) expect(result).toEqual(results[0]);
  return results[0];
}

async function expectRefusal(file: string, options: TableOptions, message: string | RegExp) {
  for (const world of worlds) await expect(world.run("report", { file, ...options })).rejects.toThrow(message);
}

const hotels = folder.write(
  "hotels.csv",
  `name,price,score,opened
Aurora,80,4.5,2015-03-01
Belmont,120,,2001-07-15
"Cove, The",,3,2020-01-31
Dune,80,4.5,2015-03-01
Elm,inf,2,
Fjord,,,
`,
);
const criteria = { min: "price", max: "score,opened", id: "name" };

describe("a table of objects", () => {
  test("reports the top k with their values, and the range of each dimension", async () => {
    const { objects, top, axes, lines } = await rank(hotels, { ...criteria, k: 3 });
    expect(objects).toBe(6);
    expect(top).toEqual([
      { row: 1, id: "Aurora", score: 2, values: [80, 4.5, "2015-03-01"] },
      { row: 3, id: "Cove, The", score: 2, values: [null, 3, "2020-01-31"] },
      { row: 4, id: "Dune", score: 2, values: [80, 4.5, "2015-03-01"] },
    ]);
    expect(axes).toEqual([
      { name: "price", prefer: "min", type: "integer", min: 80, max: 120 },
      { name: "score", prefer: "max", type: "decimal", min: 2, max: 4.5 },
      { name: "opened", prefer: "max", type: "date", min: "2001-07-15", max: "2020-01-31" },
    ]);
    expect(lines).toHaveLength(4);
    expect(lines[0]).toBe("place,row,id,score,price,value_score,opened");
  });

  test("writes every object in order of score with all", async () => {
    const { top, pruned, lines } = await rank(hotels, { min: "price", k: 1, all: true });
    expect({ top, pruned }).toEqual({ top: [{ row: 1, id: null, score: 2, values: [80] }], pruned: 0 });
    expect(lines.map((line) => line.split(",", 3).join())).toEqual([
      "place,row,score",
      "1,1,2",
      "2,4,2",
      "3,2,1",
      "4,3,0",
      "5,5,0",
      "6,6,0",
    ]);
  });

  test("gives every object when k is above their number, and an infinity as text", async () => {
    const { top } = await rank(hotels, { ...criteria, k: 100 });
    expect(top.map(({ row }) => row)).toEqual([1, 3, 4, 2, 5, 6]);
    expect(top[4].values).toEqual(["Infinity", 2, null]);
  });

  test.each([{ explain: 2 }, { explainId: "Belmont" }])("explains %o", async (subject) => {
    const { explain, lines } = await rank(hotels, { ...criteria, ...subject });
    expect(explain).toEqual({
      row: 2,
      id: "Belmont",
      dominates: { count: 1, first: [{ row: 5, id: "Elm" }] },
      dominatedBy: {
        count: 3,
        first: [
          { row: 1, id: "Aurora" },
          { row: 3, id: "Cove, The" },
          { row: 4, id: "Dune" },
        ],
      },
    });
    expect(lines.map((line) => line.split(",", 2).join())).toEqual([
      "relation,row",
      "dominator,1",
      "dominator,3",
      "dominator,4",
      "dominated,5",
    ]);
  });

  test("a header alone has no objects", async () => {
    const { objects, top, axes } = await rank(folder.write("empty.csv", "a,b\n"), { min: "a,b" });
    expect({ objects, top }).toEqual({ objects: 0, top: [] });
    expect(axes.map(({ min, max }) => [min, max])).toEqual(Array(2).fill([null, null]));
  });

  test("integers that a double would make equal are refused", () =>
    expectRefusal(
      folder.write("huge.csv", "n\n1e300\n9007199254740992\n9007199254740993\n"),
      { min: "n" },
      /line 4.*9007199254740993/,
    ));

  test.each<[TableOptions, string | RegExp]>([
    [{}, /--min COLS.*\n.*are: price, score, opened\./],
    [{ min: "price", max: "2-3" }, '"price" is in both'],
    [{ min: "name" }, /line 2.*Aurora/],
    [{ min: "price", explain: 7 }, /last data row .* is 6/],
    [{ ...criteria, explainId: "Gale" }, 'has no name "Gale"'],
    [{ min: "score", id: "price", explainId: "80" }, "rows 1 and 4 both have"],
    [{ min: "price", explainId: "Elm" }, "needs --id"],
    [{ min: "price", prefer: "max" }, "--prefer goes with --long"],
    [{ long: "1-3" }, "needs --prefer"],
    [{ long: "1,2", prefer: "max" }, "three different columns"],
    [{ long: "1-3", prefer: "max", id: "name" }, "--id does not go with --long"],
  ])("refuses %o", (options, message) => expectRefusal(hotels, options, message));
});

describe("ratings", () => {
  const options = { long: "film,user,stars", prefer: "max" } as const;

  test("score as the matrix would, with ties going to the object that appears first", async () => {
    const random = seededRandom("ratings");
    const matrix = new Map<string, { row: number; values: number[] }>();
    const lines = ["user,film,stars"];
    for (let i = 0; i < 6000; i++) {
      const [film, user, stars] = [
        `f${Math.floor(1200 * random())}`,
        Math.floor(40 * random() ** 2),
        Math.floor(6 * random()),
      ];
      if (!matrix.has(film)) matrix.set(film, { row: lines.length, values: Array(40).fill(Number.NaN) });
      const { values } = matrix.get(film)!;
      if (stars > 0 && !Number.isNaN(values[user])) continue;
      if (stars > 0) values[user] = -stars;
      lines.push(`u${user},${film},${stars || ""}`);
    }
    const films = [...matrix];
    const expected = topOf(pairwiseScores(films.map(([, { values }]) => values)), Infinity).map(({ index, score }) => ({
      row: films[index][1].row,
      id: films[index][0],
      score,
    }));
    const file = folder.write("ratings.csv", lines.join("\n"));

    const { top, axes, pruned, dimensions } = await rank(file, { ...options, k: 5 });
    expect(top).toMatchObject(expected.slice(0, 5));
    expect({ dimensions, axes: axes.length, prunes: pruned > 0 }).toEqual({ dimensions: 40, axes: 12, prunes: true });
    for (const { id, values } of top) {
      expect(values).toEqual(axes.map(({ name }) => -matrix.get(id!)!.values[Number(name.slice(1))] || null));
    }
    const all = await rank(file, { ...options, all: true });
    expect(all.lines.slice(1)).toEqual(expected.map(({ row, id, score }, i) => [i + 1, row, id, score].join()));

    const last = expected.find(({ id }) => id === lines.at(-1)!.split(",")[1])!;
    const { explain } = await rank(file, { ...options, explain: lines.length - 1 });
    expect(explain).toMatchObject({ row: last.row, id: last.id, dominates: { count: last.score } });
  });

  test("a pair that is rated twice is an error that names both lines", async () => {
    const filler = Array.from({ length: 30_000 }, (_, i) => `bob,film ${i},3`);
    const lines = ["user,film,stars", "", "ann,Up,4", "ann,Heat,1", ...filler, "ann,Heat,2", "ann,Up,4"];
    const file = folder.write("twice.csv", lines.join("\n"));
    await expectRefusal(
      file,
      options,
      /twice.csv.*line 30,?005.*film "Heat" and user "ann" were already rated on line 4$/,
    );
  });

  test("a rating needs its object", () =>
    expectRefusal(folder.write("nameless.csv", "user,film,stars\nann,Up,4\nbob,,3\n"), options, /line 3.*film/));
});

describe("tutti tkd", () => {
  const args = ["tkd", hotels, "-k", "2", "--min", "price", "--max", "score,opened", "--id", "name"];

  test("prints the same summary on any number of ranks", async () => {
    const [alone, two] = await Promise.all(
      [[], ["-n", "2"]].map((ranks) => tutti([...args, "--explain", "5", ...ranks])),
    );
    expect(two).toEqual(alone);
    expect(alone.stdout).toMatch(/6 objects in 3 dimensions\. Bounds pruned \d objects?/);
    expect(alone.stdout).toMatch(/\| 2 +\| 3 +\| Cove, The \| +2 \| +\| +3 \| +2020-01-31 \|/);
    expect(alone.stdout).toContain("Elm (row 5)\n  dominates 0 objects\n  is dominated by 4 objects: Aurora (row 1), ");
  });

  test("keeps line breaks and terminal escapes in ids out of the summary", async () => {
    const input = 'id,n\n"two\nlines",1\n\x1b[2Jwipe,2\n';
    const { stdout } = await tutti(["tkd", "-", "--min", "n", "--id", "id", "--explain", "1"], { input });
    expect(stdout).toContain("| two lines |");
    expect(stdout).toContain("two lines (row 1)\n  dominates 1 object:  [2Jwipe (row 2)");
  });

  test("without a direction, exits with 2 and names the columns that could be used", async () => {
    const { status, stderr } = await tutti(["tkd", hotels]);
    expect(status).toBe(2);
    expect(stderr).toContain("price, score, opened");
  });
});

test("the dimension-split example agrees with pairwise comparison, with more ranks than dimensions too", async () => {
  const random = seededRandom("mrbig");
  const rows = Array.from({ length: 150 }, () =>
    [0, 1, 2].map(() => (random() < 0.3 ? Number.NaN : Math.floor(8 * random()))),
  );
  const file = folder.write(
    "split.csv",
    ["a,b,c,note", ...rows.map((row) => `${row.join().replaceAll("NaN", "")},x`)].join("\n"),
  );
  const expected = topOf(pairwiseScores(rows), 4).map(({ index, score }) => `row ${index + 1} dominates ${score}\n`);
  const program = join(import.meta.dirname, "../../examples/mrbig.ts");
  for (const result of await Promise.all(
    ["2", "4"].map((ranks) => tutti(["run", "-n", ranks, program, file, "1-3", "4"])),
  )) {
    expect(result).toEqual({ status: 0, stdout: expected.join(""), stderr: "" });
  }
});
