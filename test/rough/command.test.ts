import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const example = folder.write("example.csv", "a1,a2,d\n1,2,0\n*,1,1\n2,*,2\n1,2,*\n1,1,0\n2,*,2\n*,2,0\n3,1,3\n");
const patients = folder.write(
  "patients.csv",
  `name,fever,cough,seen,flu
Ann,39.5,yes,2024-01-01,yes
Bob,36.6,yes,2024-01-02,no
Cy,38.9,no,2024-01-03,yes
Di,36.9,no,2024-01-04,no
Ed,?,no,2024-01-10,no
`,
);

async function rough(...args: string[]) {
  const { status, stdout, stderr } = await tutti(["rough", ...args]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

async function json(...args: string[]) {
  return JSON.parse(await rough(...args, "--json"));
}

async function written(name: string, ...args: string[]) {
  const output = join(folder.path, name);
  await rough(...args, "--output", output);
  return readFileSync(output, "utf8");
}

/** For each class, the digits of the objects in one approximation. */
function members(jsonLines: string, approximation: string) {
  const rows = jsonLines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return [0, 1, 2, 3].map((k) => rows.flatMap((row) => (row[approximation].includes(k) ? row.row : [])).join(""));
}

describe("the example of Cao et al.", () => {
  test("has these approximations, on one rank and on three", async () => {
    const lines = await written("one.jsonl", "approximate", example);
    expect(members(lines, "certainLower")).toEqual(["", "", "", ""]);
    expect(members(lines, "certainUpper")).toEqual(["1457", "2", "36", "8"]);
    expect(members(lines, "possibleLower")).toEqual(["1457", "2", "36", "8"]);
    expect(members(lines, "possibleUpper")).toEqual(["1234567", "12345678", "123467", "12478"]);
    expect(await written("three.jsonl", "approximate", example, "-n", "3")).toBe(lines);
  });

  test("has looser ones by the published equations", async () => {
    const lines = await written("published.jsonl", "approximate", example, "--method", "published");
    expect(members(lines, "certainUpper")).toEqual(["145", "", "", "8"]);
    expect(members(lines, "possibleLower")).toEqual(["1457", "24", "346", "48"]);
  });

  test("is summed up with its classes and its spoilers", async () => {
    const text = await rough("approximate", example, "--classes");
    expect(text).toMatch(/\| 0 +\| +3 \| +0 \| +4 \| +4 \| +7 \|/);
    expect(text).toContain("Positive region: 0 certain, 8 possible");
    expect(text).toContain("Row 2 lacks 1 of 2 attributes, and alone empties the certain lower approximation of 2, 3.");
    expect(text).toContain("{5} {8} {1, 4}\n");
    expect(text).toContain("{2} {7} {2, 5} {2, 8} {3, 6} {1, 4, 7} {2, 3, 6} {3, 6, 7}");
  });

  test("explains a row", async () => {
    expect(await written("why.csv", "explain", example, "--row", "3", "-n", "2")).toBe(
      'row,decision,keepsOutOf,hangsOn\n2,1,certainLower,"a1;a2"\n7,0,certainLower,"a1;a2"\n',
    );
    expect(await rough("explain", example, "--row", "3", "--top", "1")).toMatch(
      /possible but not the certain lower approximation of 2, because of 2 rows.*and 1 more/s,
    );
  });
});

test("declared values count as classes, and as ways to fill a gap", async () => {
  const arff = (values: string) =>
    folder.write(
      `${values}.arff`,
      `@relation r\n@attribute a {${values}}\n@attribute d {p,q,r}\n@data\nx,p\ny,p\n?,q\n`,
    );
  const tight = await json("approximate", arff("x,y"), "--domain", "closed");
  expect(tight).toMatchObject({ possiblePositive: 2, classes: { p: { certainUpper: 3 }, r: { objects: 0 } } });
  const loose = await json("approximate", arff("x,y,z"), "--domain", "closed");
  expect(loose).toMatchObject({ possiblePositive: 3, classes: { p: { certainUpper: 2 } } });
});

test("numbers and dates are put into bins, which rules then name", async () => {
  const options = ["--ignore", "name", "--discretize", "width:2"];
  expect(await json("reducts", patients, ...options, "--all")).toMatchObject({
    cuts: { fever: [38.05], seen: ["2024-01-06"] },
    core: ["fever", "seen"],
    reducts: [["fever", "seen"]],
  });
  expect(await written("rules.csv", "rules", patients, ...options)).toContain(
    'certain,"fever = [38.05, inf) and seen = (-inf, 2024-01-06)",yes,2\n',
  );
  expect(await written("reducts.csv", "reducts", patients, ...options)).toBe('size,attributes\n2,"fever;seen"\n');
});

test("a column that names the rows is pointed out", async () => {
  const file = folder.write("named.csv", `id,d\n${[...Array(12).keys()].map((i) => `r${i},${i % 2}\n`).join("")}`);
  expect(await rough("rules", file)).toContain("Column id differs in every row");
});

test("a table with no rows, or no known decision, has no classes", async () => {
  expect(await json("approximate", folder.write("empty.csv", "a,d\n"), "--header")).toMatchObject({ objects: 0 });
  const unknown = await json("approximate", folder.write("unknown.csv", "a,d\n1,?\n1,?\n2,?\n"));
  expect([unknown.classes, unknown.certainPositive, unknown.possiblePositive]).toEqual([{}, 1, 3]);
});

const manyClasses = folder.write("many.csv", `a,d\n${[...Array(4097).keys()].map((i) => `1,${i}\n`).join("")}`);

test.each([
  [["explain", example, "--row", "9"], "there is no row 9: the table has rows 1 to 8"],
  [["approximate", example, "--attributes", "a1,d"], "column d is the decision"],
  [["approximate", example, "--ignore", "1,2"], "needs a decision and at least one other column"],
  [["approximate", example, "--discretize", "width"], "must be width:N, frequency:N or mdl"],
  [["approximate", example, "--method", "published", "--domain", "closed"], "knows only --domain open"],
  [["approximate", example, "--classes", "--limit", "7"], "more than 7 possible classes; raise --limit"],
  [["rules", manyClasses], "has 4097 values and the limit is 4096"],
])("bad usage %# is refused with its cause", async (args, message) => {
  const { status, stderr } = await tutti(["rough", ...args]);
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});
