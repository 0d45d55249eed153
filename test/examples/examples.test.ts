import { join } from "node:path";
import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();

async function run(ranks, example, ...args) {
  const program = join(import.meta.dirname, "../../examples", `${example}.ts`);
  const { status, stdout, stderr } = await tutti(["run", "-n", `${ranks}`, program, ...args.map(String)]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

const lastNumber = (stdout) => Number(stdout.trim().split(" ").at(-1));

test("pi", async () => {
  expect(lastNumber(await run(3, "pi", 100_001))).toBeCloseTo(Math.PI, 9);
});

test("heat on a 2 x 2 grid settles at a quarter of the hot edge, as symmetry demands", async () => {
  expect(lastNumber(await run(4, "heat", 7, 300))).toBeCloseTo(25, 6);
});

test("k-means gives the same error on any number of ranks, near that of eight equal cubes", async () => {
  const [one, three] = await Promise.all([1, 3].map((ranks) => run(ranks, "kmeans", 5000, 8, 40)));
  expect(three).toBe(one);
  expect(lastNumber(one)).toBeCloseTo(1 / 16, 2);
});

test("word count", async () => {
  const texts = ["Tutti, tutti: forte!", "piano, più piano", "tutti PIANO tutti"];
  const files = texts.map((text, i) => folder.write(`${i}.txt`, text));
  expect(await run(2, "word-count", ...files)).toBe("4\ttutti\n3\tpiano\n1\tforte\n1\tpiù\n");
});

test("task farm", async () => {
  expect(await run(3, "task-farm", 130)).toContain("= 3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127\n");
});
