import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { lineChart } from "../../launcher/bench/chart.ts";
import { firstDifference } from "../../launcher/bench/same-output.ts";
import { scaling } from "../../launcher/bench/speedup.ts";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const speedup = (line) =>
  tutti(["bench", "speedup", "--warm-up", "0", "--repeats", "1", ...line.split(" ")], { cwd: folder.path });
const read = (name) => readFileSync(join(folder.path, name), "utf8");

folder.write(
  "program.js",
  `const comm = await (await import("tutti")).init();
  if (comm.rank === 0) await new Promise((resolve) => setTimeout(resolve, 50));
  await comm.barrier();
  if (comm.rank === 0) console.log("value", 1 + comm.size * 1e-12, "\\nranks", comm.size);`,
);
folder.write("package.json", '{ "type": "module" }');

test("the Karp-Flatt fraction recovers the serial part of Amdahl's law", () => {
  for (const ranks of [2, 16]) expect(scaling(1, 0.1 + 0.9 / ranks, ranks).serialFraction).toBeCloseTo(0.1, 12);
  expect(scaling(6, 2, 4)).toMatchObject({ speedup: 3, efficiency: 0.75 });
});

test.each([
  [["pi 3.14159265358979"], ["pi 3.14159265358980"], undefined],
  [["x 1"], ["x 0.9999999999999"], undefined],
  [["a", "b"], ["b", "a"], undefined],
  [["pi 3.1415"], ["pi 3.1416"], ["pi 3.1415", "pi 3.1416"]],
  [["count 10000000000001"], ["count 10000000000002"], ["count 10000000000001", "count 10000000000002"]],
  [["a"], ["a", "b"], [undefined, "b"]],
])("comparing %j with %j", (a, b, difference) => {
  expect(firstDifference(a, b, 1e-9)).toEqual(difference);
});

test("a program is timed at each count, with CSV and a chart", async () => {
  const { status, stdout } = await speedup(
    "--ranks 2,1 --ignore ^ranks -o s.csv --chart s.svg --json -- run -H localhost:1 --oversubscribe program.js",
  );
  expect(status).toBe(0);
  const { sameResult, measurements } = JSON.parse(stdout);
  expect(sameResult).toBe(true);
  expect(measurements).toMatchObject([
    { ranks: 1, speedup: 1, serialFraction: null, aboveCores: false },
    { ranks: 2, speedup: measurements[0].seconds / measurements[1].seconds, aboveCores: true },
  ]);
  expect(measurements[0].computeSeconds).toBeGreaterThan(0.04);
  expect(measurements[1].startSeconds).toBeGreaterThan(0);
  expect(measurements[1].waitSeconds).toBeGreaterThan(0);
  expect(read("s.csv")).toMatch(/^ranks,seconds,.*\n1,.*\n2,.*\n$/);
  expect(read("s.svg").match(/<circle/g)).toHaveLength(2);
});

test("a result that depends on the rank count fails, after the table", async () => {
  const { status, stdout, stderr } = await speedup("--ranks 1,2 -- run program.js");
  expect(stdout).toContain("Speedup");
  expect(stderr).toContain("on 1 rank: ranks 1\n  on 2 ranks: ranks 2");
  expect(status).toBe(1);
});

test.each([
  ["--ranks 1,x -- run program.js", "--ranks must be whole numbers"],
  ["-- run -n 2 program.js", "leave out -n"],
  ["-- doctor", "name what to time"],
  ["--chart none.svg -- intervals absent.bed", "absent.bed"],
])("%s is refused", async (line, message) => {
  expect(await speedup(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(folder.path, "none.svg"))).toBe(false);
});

test("text in a chart stays text", async () => {
  const title = 'a <script> & "b"';
  const axis = { label: title };
  const svg = await lineChart({ title, x: axis, y: axis, series: [{ name: title, points: [{ x: 1, y: 2 }] }] });
  expect(svg).not.toMatch(/<script| & /);
  expect(parseHTML(svg).document.documentElement.textContent).toContain(title);
});
