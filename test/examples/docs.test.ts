import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";

const folder = useFolder();

async function runSnippet(page, index, ranks) {
  const snippets = [...readFileSync(page, "utf8").matchAll(/```ts\n(.*?)```/gs)];
  const { stdout } = await tutti(["run", "-n", String(ranks), folder.write("snippet.ts", snippets[index][1])]);
  return stdout.trim().split("\n").sort();
}

test("the README's program prints pi", async () => {
  expect(await runSnippet("README.md", 0, 3)).toEqual(["3.141592654"]);
});

test("the API reference's programs do what it says", async () => {
  expect(await runSnippet("docs/api.md", 0, 2)).toEqual(["3"]);
  expect(await runSnippet("docs/api.md", 1, 2)).toEqual([
    "[ 0, 0 ] hears from [ 1, 0 ]",
    "[ 1, 0 ] hears from [ 0, 0 ]",
  ]);
});
