import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { SEGMENT_ROWS } from "../../src/ptree/slice.ts";
import { useFolder, useRanks } from "../support/index.ts";
import { countOf, randomTable } from "./oracle.ts";

const folder = useFolder();
const worlds = [1, 2, 3].map((size) => useRanks(new URL("./cases.ts", import.meta.url), size));
const [one, two, three] = worlds;

/** Names the first row that differs, where a diff of them all would take minutes. */
function expectRows(actual, expected, context?: string) {
  const at = expected.findIndex((row, index) => JSON.stringify(row) !== JSON.stringify(actual[index]));
  expect(actual[at], context).toEqual(expected[at]);
  expect(actual.length, context).toBe(expected.length);
}

/** The result, on which all ranks must agree. */
async function run(ranks, name, input) {
  const results = await ranks.run(name, input);
  for (const result of results.slice(1)) expect(isDeepStrictEqual(result, results[0])).toBe(true);
  return results[0];
}

let files = 0;
const newPath = (ending) => join(folder.path, `${files++}.${ending}`);

async function captureText(ranks, text, { dataset = newPath("ptree"), ending = "csv", ...options } = {}) {
  const source = folder.write(`${files++}.${ending}`, text);
  return { dataset, source, result: await run(ranks, "captured", { source, dataset, ...options }) };
}

async function exportLines(ranks, dataset, ending = "jsonl") {
  const path = newPath(ending);
  await run(ranks, "exported", { dataset, path });
  return readFileSync(path, "utf8").split(/\r?\n/).slice(0, -1);
}

async function expectCounts(ranks, dataset, table, rounds, resident = true) {
  const cases = Array.from({ length: rounds }, () => table.condition());
  const counts = await run(ranks, "counted", { dataset, resident, conditions: cases.map(({ sql }) => sql) });
  for (const [at, { sql, truth }] of cases.entries()) expect(counts[at], sql).toBe(countOf(truth));
}

async function expectGroups(ranks, dataset, table, lists) {
  const cases = lists.map((by) => ({ by, ...table.condition(0) }));
  const queries = cases.map(({ by, sql }) => ({ by, condition: sql }));
  const groups = await run(ranks, "grouped", { dataset, queries });
  for (const [at, { by, sql, truth }] of cases.entries()) {
    expectRows(groups[at], table.groups(by, truth), `by ${by} where ${sql}`);
  }
}

describe("a random table of every type", () => {
  const rows = 9000;
  const table = randomTable("every type", rows);
  let source: string;
  let dataset: string;
  beforeAll(async () => {
    ({ source, dataset } = await captureText(one, table.csv()));
  });

  test.each(worlds)("counts as a scan does, on $size ranks", async (ranks) => {
    await expectCounts(ranks, dataset, table, 20, ranks.size !== 2);
    const names = table.columns.map(({ name }) => name);
    const lists = [1, 1, 2, 3].map((length) => [...new Set(Array.from({ length }, () => table.pick(names)))]);
    await expectGroups(ranks, dataset, table, [["small"], ["word", "small", "sparse"], ...lists]);
  });

  test("has the same bytes from any number of ranks", async () => {
    const again = newPath("ptree");
    await run(three, "captured", { source, dataset: again });
    expect(readFileSync(again).equals(readFileSync(dataset))).toBe(true);
  });

  test("exports every cell", async () => {
    const lines = await exportLines(three, dataset);
    const read = (line) => JSON.stringify(JSON.parse(line.replace(/"wide":(-?\d+)/, '"wide":"$1"')));
    expect(lines.length).toBe(rows);
    expect(lines.find((line, row) => read(line) !== JSON.stringify(table.json(row)))).toBeUndefined();
  });

  test("combines trees as SQL combines their conditions", async () => {
    const pairs = Array.from({ length: 20 }, () => [table.condition(1), table.condition(0)]);
    const expected = pairs.flatMap(([a, b]) =>
      [(p, q) => Math.min(p, 1 - q), (p, q) => 1 - Math.max(p, q), (p, q) => Math.abs(p - q)].map((rule) =>
        countOf(a.truth.map((p, row) => rule(p, b.truth[row]))),
      ),
    );
    const input = { dataset, pairs: pairs.map((pair) => pair.map(({ sql }) => sql)) };
    expect(await run(two, "combined", input)).toEqual(expected);
  });

  test("finds the value tree of a cell as a program holds it", async () => {
    const cells = table.columns.flatMap(({ cells }, column) =>
      [cells[0], cells[9], null].map((cell) => [column, cell]),
    );
    const expected = cells.map(
      ([column, value]) => table.columns[column].cells.filter((cell) => cell === value).length,
    );
    expect(await run(two, "valueCounts", { dataset, cells })).toEqual(expected);
  });

  test("has distributions that account for every row", async () => {
    const all = await run(two, "distributions", { dataset });
    for (const [at, { missing, bins, values, others = 0 }] of all.entries()) {
      expect(missing).toBe(table.columns[at].cells.filter((cell) => cell === null).length);
      expect((bins ?? values).reduce((sum, { count }) => sum + count, missing + others)).toBe(rows);
    }
    const { from, to, count } = all[4].bins[1];
    expect(count).toBe(table.columns[4].cells.filter((cell) => cell !== null && cell >= from && cell < to).length);
    expect(all[3].values.map(({ value }) => value)).toEqual([0, 1, 2, 3]);
  });

  test.each(["auto", "category"])("reads as %s just as its file does", async (as) => {
    const [fromFile, fromDataset] = [
      await run(one, "readBack", { path: source, as }),
      await run(two, "readBack", { path: dataset, as }),
    ];
    expectRows(fromDataset.facts, fromFile.facts);
    expectRows(fromDataset.rows, fromFile.rows);
  });

  test.each([
    ["colour = 1", 'no column "colour"'],
    ["small = 'many'", '"small" holds numbers, and "many" is not a number, at character 9'],
    ["day > 2020", "write one as '2020-01-31'"],
    ["word = 1", "write '1' in single quotes"],
    ["day = word", '"day" holds dates, and "word" holds text'],
    ["small LIKE '1%'", "LIKE needs a column of text"],
  ])("refuses %s", async (condition, message) => {
    expect((await run(three, "counted", { dataset, conditions: [condition] }))[0]).toContain(message);
  });
});

test("rows of several segments, appended in steps, count as if captured at once", async () => {
  const rows = SEGMENT_ROWS + 30_000;
  const table = randomTable("segments", rows, ["signed", "sorted", "sparse", "word"]);
  const { dataset } = await captureText(three, table.csv(0, rows - 20_000));
  const { ino } = statSync(dataset);
  await captureText(two, table.csv(rows - 20_000), { dataset, append: true });
  expect(statSync(dataset).ino).toBe(ino);
  await expectCounts(three, dataset, table, 4);
  await expectGroups(two, dataset, table, [["word", "sparse"], ["sorted"]]);

  // What an append replaces is given back before it piles up.
  const { size } = statSync(dataset);
  for (let round = 0; round < 8; round++) await captureText(one, table.csv(0, 1), { dataset, append: true });
  expect(statSync(dataset).size).toBeLessThan(1.35 * size);
  expect(await run(two, "described", { dataset })).toMatchObject({ rows: rows + 8, segments: 2 });

  // The full segment keeps its whole numbers, and is read as the wider type.
  await captureText(one, "signed,sorted,sparse,word\n0.25,9007199254740993,1,new\n", { dataset, append: true });
  const conditions = ["signed = 0.25", "sorted > 9007199254740992", "sorted < 100001 AND sorted > 99999.5"];
  const first = table.columns[1].cells.filter((cell) => cell === 100_000).length;
  expect(await run(two, "counted", { dataset, conditions })).toEqual([1, 1, first + 8]);
  const [[lowest]] = await run(two, "grouped", { dataset, queries: [{ by: ["sorted"] }] });
  expect(lowest).toEqual(["100000", first + 8]);
});

describe("capture", () => {
  test.each([
    ["the ends of 64 bits", "-9223372036854775808", "9223372036854775807"],
    ["the ends of a double", "-1.7976931348623157e+308", "5e-324"],
    ["infinities", "-Infinity", "Infinity"],
    ["decimals beyond a double", "1234567890123456.78", "-0.01"],
    ["numbers beyond 64 bits", "123456789012345678901234567890.5", "1"],
    ["leading zeros", "007", "12"],
    ["microseconds", "2024-02-29T23:59:59.999999", "1969-12-31T00:00:00.000001"],
    ["nanoseconds", "2024-02-29T23:59:59.123456789", "2024-02-29T23:59:59.123456788"],
    ["times of day", "00:00:01", "23:59:59"],
    ["formulas and labels that end in NUL", "=1+1", "a\0", "a", "a\0\0"],
  ])("keeps %s", async (_, ...cells) => {
    const lines = ["n,v", ...[...cells, ""].map((cell, row) => `${row},${cell}`)];
    const jsonLines = [...cells, null].map((v, n) => `${JSON.stringify({ n, v })}\n`).join("");
    const binary = cells.join().includes("\0");
    const { dataset } = await captureText(two, binary ? jsonLines : lines.join("\n"), {
      ending: binary ? "jsonl" : "csv",
    });
    expect((await exportLines(one, dataset, "csv")).map((line) => line.replaceAll('"', ""))).toEqual(lines);
    const conditions = cells.map((cell) => `v = '${cell}'`);
    expect(await run(three, "counted", { dataset, conditions })).toEqual(cells.map(() => 1));
  });

  test("compares numbers that it keeps as text by their value", async () => {
    const { dataset } = await captureText(one, "zip,flag\n08123,true\n9,FALSE\n10,true\n");
    const conditions = ["zip = 8123", "zip < 10", "zip < '10'", "flag = TRUE", "flag <> TRUE"];
    expect(await run(two, "counted", { dataset, conditions })).toEqual([1, 1, 1, 2, 1]);
  });

  test("groups thousands of texts in order, with the gap last", async () => {
    const words = Array.from({ length: 5000 }, (_, row) => `a long and common start ${(row * 7919) % 4999}`);
    const { dataset } = await captureText(one, `word\n?\n${words.join("\n")}\n`);
    const expected = [...new Set(words)].sort().map((word) => [word, word === words[0] ? 2 : 1]);
    expectRows((await run(two, "grouped", { dataset, queries: [{ by: ["word"] }] }))[0], [...expected, [null, 1]]);
  });

  test("takes corrections of the guessed types", async () => {
    const { dataset } = await captureText(one, "id,zip\n1.50,007\n", { text: "id", numbers: "2" });
    expect(await exportLines(one, dataset)).toEqual(['{"id":"1.50","zip":7}']);
  });

  test("keeps what BED and ARFF say about their columns", async () => {
    const bed = await captureText(one, "chr1\t5\t9\n", { ending: "bed" });
    expect((await run(one, "readBack", { path: bed.dataset, as: "auto" })).format).toBe("bed");
    const arff = await captureText(one, "@relation r\n@attribute a {x,y,z}\n@data\nx\n?\n", { ending: "arff" });
    const { facts } = await run(two, "readBack", { path: arff.dataset, as: "category" });
    expect(facts).toMatchObject([{ declared: ["x", "y", "z"], labels: ["", "x"], missing: 1 }]);
  });

  test("makes a dataset of no rows, which takes its types from the first that come", async () => {
    const { dataset } = await captureText(two, "a,b\n", { header: true });
    expect(
      await run(three, "counted", { dataset, conditions: ["a IS NULL", "a < '2020-01-31'", "b LIKE 'x%'"] }),
    ).toEqual([0, 0, 0]);
    expect(await run(three, "grouped", { dataset, queries: [{ by: ["a"] }] })).toEqual([[]]);
    await captureText(two, "a,b\n1,\n", { dataset, append: true });
    await captureText(two, "B,A\nx,2.5\n", { dataset, append: true });
    expect(await exportLines(one, dataset, "csv")).toEqual(["a,b", "1,", "2.5,x"]);
  });

  test.each([
    ["1\n2", "-70000\n0.125", "1 2 -70000 0.125"],
    ["1.5", "9007199254740993", "1.5 9007199254740993.0"],
    ["9007199254740993", "0.5", "9007199254740993.0 0.5"],
    ["2020-01-01", "2020-01-02 10:00", "2020-01-01T00:00:00 2020-01-02T10:00:00"],
    ["oak", "1.50\n007", "oak 1.50 007"],
  ])("widens %j to hold %j", async (first, second, expected) => {
    const { dataset } = await captureText(one, `v\n${first}\n`, { header: true });
    await captureText(three, `v\n${second}\n`, { dataset, append: true });
    expect((await exportLines(one, dataset, "csv")).slice(1).join(" ")).toBe(expected);
  });

  test.each([
    ["n,day\n2,2020-01-02\nmany,2020-01-02\n", 'line 3, column "n": "many" is not a number'],
    ["n,day\n007,2020-01-02\n", "holds numbers, and the new rows hold text; --numbers"],
    ["n,day\n2,3\n", 'column "day" holds dates, and the new rows hold numbers'],
    ["n,day\n0.001,2020-01-02\n", "more than 18 digits"],
    ["n\n2\n", 'has no column "day"'],
    ["n,day,more\n2,2020-01-02,x\n", 'has no column "more"'],
  ])("refuses to append %j, and changes nothing", async (text, message) => {
    const { dataset } = await captureText(one, "n,day\n9007199254740993000,2020-01-01\n9007199254740993001,\n");
    const before = readFileSync(dataset);
    expect((await captureText(two, text, { dataset, append: true })).result).toContain(message);
    expect(readFileSync(dataset).equals(before)).toBe(true);
  });

  test("writes over a dataset only when told to, and never over another file", async () => {
    const { dataset, source } = await captureText(one, "a\n1\n");
    expect((await captureText(two, "a\n2\n", { dataset })).result).toContain("--append");
    expect((await captureText(two, "a\n2\n", { dataset: source, replace: true })).result).toContain("not a dataset");
    await captureText(two, "b\n3\n", { dataset, replace: true });
    expect(await exportLines(one, dataset, "csv")).toEqual(["b", "3"]);
  });

  test.each([{ append: true }, { replace: true }])("with %j leaves an open store as it was", async (options) => {
    const { dataset } = await captureText(one, "a\n1\n2\n3\n");
    const source = folder.write(`${files++}.csv`, "a\n2\n2\n");
    expect(await run(two, "countedAcross", { dataset, source, options, condition: "a = 2" })).toEqual([3, 1]);
  });
});
