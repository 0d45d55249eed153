// Finds every fenced block of the manual and every example of `--help`. docs/architecture.md says how to write one.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { commands } from "../../launcher/commands/index.ts";
import { tutti } from "../support/index.ts";

export const CHECKOUT = join(import.meta.dirname, "../..");

/** What a snippet needs beyond a folder, and the test that provides it. The first match counts. */
export const NEEDS = {
  clone: { sign: /^npm /m, test: "test/system/install.test.ts" },
  hbase: { sign: /hbase(?:\+https)?:\/\//, test: "test/hbase/hbase.test.ts" },
  postgres: { sign: /postgres:\/\//, test: "test/system/databases.test.ts" },
  server: { sign: /\$SERVER\b/, test: "test/system/serve.test.ts" },
  // Timing runs are here because they are slow.
  cluster: {
    sign: /\bpc\d|-f hosts|^(?:srun|mpiexec|#SBATCH) |^tutti bench /m,
    test: "test/system/docs.test.ts",
  },
  nothing: { sign: /(?:)/, test: "test/docs/docs.test.ts" },
};
export type Need = keyof typeof NEEDS;

export interface Snippet {
  /** `README.md:7`, or the help's command. */
  where: string;
  /** Missing if no test knows what to do with the block. */
  kind?: "file" | "program" | "commands" | "session" | "figure";
  text: string;
  need: Need;
  /** Of a file. */
  name?: string;
  /** The words after the language: `status=1` gives `{ status: "1" }`. */
  marks: Record<string, string>;
}

/** Snippets that run in one folder, in order. */
export interface Page {
  title: string;
  snippets: Snippet[];
}

const KINDS = { ts: "program", js: "program", sh: "commands", console: "session" };

function snippet(where: string, info: string, text: string): Snippet {
  const [language, ...words] = info.split(" ");
  const marks = Object.fromEntries(words.map((word) => [...word.split("="), ""].slice(0, 2)));
  const name = marks.file ?? /^\/\/ (\S+\.m?[jt]s)\n/.exec(text)?.[1];
  const kind = name ? "file" : info === "text figure" ? "figure" : KINDS[language];
  const typed = kind === "session" ? (text.match(/(?<=^\$ ).*/gm) ?? []).join("\n") : text;
  const need = Object.keys(NEEDS).find((key) => NEEDS[key].sign.test(typed)) as Need;
  return { where, kind, text, need, name, marks };
}

export function readPage(title: string, markdown: string): Page {
  const blocks = [...markdown.matchAll(/^( *)(```+|~~~+)(.*)\n([\s\S]*?)^\1\2$/gm)];
  const snippets = blocks.map(({ 1: indent, 3: info, 4: text, index }) => {
    const line = markdown.slice(0, index).split("\n").length;
    return snippet(`${title}:${line}`, info, text.replace(new RegExp(`^${indent}`, "gm"), ""));
  });
  return { title, snippets };
}

export function manual(): Page[] {
  const pages = readdirSync(join(CHECKOUT, "docs")).filter((name) => name.endsWith(".md"));
  const paths = ["README.md", ...pages.map((name) => `docs/${name}`)];
  return paths.map((path) => readPage(path, readFileSync(join(CHECKOUT, path), "utf8")));
}

/** A page for each `--help`, with the examples that no other has shown. */
export async function helps(): Promise<(Page & { examples: string[] })[]> {
  const names = Object.keys(commands);
  const topics = new Set([...names, ...names.map((name) => name.split(" ")[0]), ""]);
  const seen = new Set<string>();
  const pages = [];
  for (const topic of topics) {
    const words = [...(topic ? topic.split(" ") : []), "--help"];
    const title = `tutti ${words.join(" ")}`;
    const examples = (await tutti(words)).stdout.split(/^Examples?:$/m)[1]?.match(/(?<=^ {2}).+/gm) ?? [];
    const fresh = examples.filter((line) => !seen.has(line) && seen.add(line));
    pages.push({ title, examples, snippets: fresh.map((line) => snippet(line, "sh", line)) });
  }
  return pages;
}
