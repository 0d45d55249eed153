import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { speedupChart } from "../../scripts/chart.ts";
import { startProcess, useFolder, useRanks } from "../support/index.ts";
import { followPage, installIn, mentions, pagesNeeding, RANKS, wholeProgram } from "./reader.ts";
import { CHECKOUT, helps, manual, NEEDS, readPage } from "./snippets.ts";

const [pages, helpPages] = [manual(), await helps()];
const snippets = pages.flatMap((page) => page.snippets);
const read = (path: string) => readFileSync(join(CHECKOUT, path), "utf8");

const folder = useFolder();
const ranks = useRanks(new URL("on-ranks.ts", import.meta.url), RANKS);
const setting = {
  folder: folder.path,
  runProgram: async (file, cwd) => (await ranks.run("runProgram", { file, cwd })).join(""),
};

test.each(pagesNeeding("nothing", [...pages, ...helpPages]))("the snippets of $title work", (page) =>
  followPage(page, "nothing", setting),
);

test("every --help has an example", () => {
  expect(helpPages.filter(({ examples }) => examples.length === 0)).toEqual([]);
});

test("every block is run by some test, or is a file that another one uses, or is marked as a figure", () => {
  const isUsed = (name: string) =>
    snippets.some((other) => other.name !== name && other.kind !== "figure" && mentions(other.text, name));
  const strays = snippets.filter(({ kind, name }) => kind === undefined || (kind === "file" && !isUsed(name)));
  expect(strays.map(({ where }) => where)).toEqual([]);
  for (const [need, { test }] of Object.entries(NEEDS)) {
    expect(read(test), test).toMatch(new RegExp(`follow(?:Manual\\(|Page\\(page, )"${need}"`));
  }
});

test("the TypeScript snippets pass a strict type check", async () => {
  installIn(folder.path);
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", lib: ["es2023"], types: ["node"] };
  const project = folder.write("types/tsconfig.json", JSON.stringify({ compilerOptions }));
  for (const { kind, name, where, text } of snippets) {
    const page = where.replace(/:\d+$/, "");
    if (kind === "program") folder.write(`types/${page}/line-${where.split(":")[1]}.ts`, wholeProgram(text));
    if (name?.endsWith(".ts")) folder.write(`types/${page}/${name}`, text);
  }
  const { status, stdout } = await startProcess(join(CHECKOUT, "node_modules/.bin/tsc"), ["-p", project]).result;
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test("every link between pages leads to a file, and to a heading in it", () => {
  const anchorsOf = (markdown: string) =>
    [...markdown.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\d -]/gu, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ title }) =>
    [...read(title).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(title), path) : title;
      const isThere = existsSync(join(CHECKOUT, target)) && (!anchor || anchorsOf(read(target)).includes(anchor));
      return isThere ? [] : [`${title}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

test("the README's chart shows the current figures; `npm run chart` draws it again", () => {
  expect(speedupChart() === read("docs/speedup.svg")).toBe(true);
});

describe("a page fails", () => {
  test.each([
    ["when a command fails", "sh", "tutti --version\ntutti tkd absent.csv", /absent\.csv/],
    ["when a command prints something else", "console", "$ echo one; echo two\n...\nthree", /three/],
    ["when a program prints something else", "ts", "console.log(comm.size + 10); // → 3", /to contain/],
    ["when it names a server that is not the test's", "sh", "echo https://example.invalid/", /own servers/],
  ])("%s", async (title, language, text, complaint) => {
    const page = readPage(title, `\`\`\`${language}\n${text}\n\`\`\`\n`);
    await expect(followPage(page, "nothing", setting)).rejects.toThrow(complaint);
  });
});
