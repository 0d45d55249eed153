import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const lines = (...rows: string[]) => `${rows.join("\n")}\n`;
const run = (...args: string[]) => tutti(args, { cwd: folder.path });
const read = (name: string) => readFileSync(join(folder.path, name), "utf8");
const OPTIONS = ["--label", "fruit", "--id", "name", "-k", "2"];

folder.write(
  "known.csv",
  lines(
    "name,size,fruit,colour",
    "a,1.0,plum,blue",
    "b,1.2,plum,red",
    "c,1.1,plum,?",
    "d,7.5,apple,red",
    "e,8.0,apple,green",
    "f,7.7,apple,green",
    "g,7.6,,green",
  ),
);
folder.write(
  "new.csv",
  lines("Colour,Size,Fruit,name", "blue,1.1,plum,p", "green,7.9,pear,q", "pink,7,apple,r", "red,1,,s"),
);

async function summary(...args: string[]) {
  const { stdout, stderr } = await run("classify", ...args, "--json");
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("it matches columns by name, scores the known labels and writes every prediction", async () => {
  const report = await summary("known.csv", "new.csv", ...OPTIONS, "-o", "one.csv");
  expect(report).toMatchObject({ rows: 4, labelled: 3, correct: 2, training: { rows: 6, unlabelled: 1 } });
  expect(report.notes).toEqual([
    'Column "Colour" has 1 value that no training row has, such as "pink", which counts as a gap.',
    'Column "Fruit" has 1 value that no training row has, such as "pear", which cannot be predicted.',
  ]);
  expect(report.confusion).toEqual({ apple: { apple: 1 }, pear: { apple: 1 }, plum: { plum: 1 } });
  expect(read("one.csv")).toBe(
    lines(
      "row,name,predicted,confidence,actual",
      "1,p,plum,1,plum",
      "2,q,apple,1,pear",
      "3,r,apple,1,apple",
      "4,s,plum,1,",
    ),
  );

  expect((await run("capture", "known.csv", "known.tutti")).status).toBe(0);
  const stored = await summary("known.tutti", "new.csv", ...OPTIONS, "-o", "three.csv", "-n", "3");
  expect({ ...stored, training: undefined }).toEqual({ ...report, training: undefined });
  expect(read("three.csv")).toBe(read("one.csv"));
});

test("a file with no header and no label goes by position", async () => {
  folder.write("bare.csv", lines("x,1.1,blue", "y,8,green", "z,9,green"));
  const report = await summary("known.csv", "bare.csv", ...OPTIONS);
  expect(report.classes).toEqual([
    { label: "apple", predicted: 2 },
    { label: "plum", predicted: 1 },
  ]);
  expect(report).not.toHaveProperty("correct");
});

test("--folds prints the confusion matrix, and passes over rows with no label", async () => {
  const { stdout } = await run("classify", "known.csv", ...OPTIONS, "--method", "pine", "--folds", "3", "-o", "f.csv");
  expect(stdout).toContain("Left out: 1 row with no label.\nClassified 6 rows: 6 rows right (100.00%).");
  expect(stdout).toMatch(/\| plum +\| +\. \| +3 \| +3 \| 100.00% \|/);
  expect(read("f.csv").trim().split("\n").at(-1)).toMatch(/^6,f,apple,/);
});

test.each([
  ["name,size\np,1\n", [], 'needs one column called "colour"'],
  ["name,size,colour\np,1,red\nq,big,red\n", [], 'bad.csv, line 3, column "size"'],
  ["name,size,colour\np,1,red\nq,inf,red\n", [], 'line 3, column "size": numbers must lie within'],
  ["name,size,colour\np,2020-01-31,red\n", [], "holds numbers in known.csv, but dates in bad.csv"],
  ["1,2\n3,4\n", [], "bad.csv has 2 columns and known.csv has 4"],
  ["1,2\n3,4\n", ["--folds", "2"], "either a FILE to classify, or --folds"],
  ["1,2\n3,4\n", ["--method", "bayes"], "-k does not go with --method bayes"],
])("it refuses %j with %j", async (text, args, message) => {
  folder.write("bad.csv", text);
  const { status, stderr } = await run("classify", "known.csv", "bad.csv", ...OPTIONS, ...args);
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});

test("the example's own algorithm finds the one column that tells, gaps included", async () => {
  const sizes = ["1", "9", ""];
  const rows = Array.from({ length: 60 }, (_, at) => `${at % 7},${sizes[at % 3]},${"ab"[at % 2]},${"xyz"[at % 3]}`);
  // One row breaks the rule.
  folder.write("rule.csv", lines("noise,size,side,kind", ...rows, "3,9,a,x"));
  const example = join(import.meta.dirname, "../../examples/one-rule.ts");
  expect(await run("run", "-n", "2", example, "rule.csv", "kind", "3")).toMatchObject({ stdout: "60 of 61 right\n" });
});
