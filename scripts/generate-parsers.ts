// Turns each grammar `NAME.peggy` under `src/` that starts with "// extends PATH" into `NAME.parser.ts`, a parser for
// its own rules and those of PATH. Its first rule is the start.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import peggy from "peggy";

export async function generateParsers(): Promise<void> {
  const names = await readdir("src", { recursive: true });
  for (const source of names.filter((name) => name.endsWith(".peggy")).map((name) => join("src", name))) {
    const text = await readFile(source, "utf8");
    const extended = /^\/\/ extends (\S+)/.exec(text)?.[1];
    if (extended === undefined) continue;
    const base = join(dirname(source), extended);
    const grammars = [
      { source, text },
      { source: base, text: await readFile(base, "utf8") },
    ];
    const parser = peggy.generate(grammars, { output: "source", format: "es" });
    await writeFile(source.replace(/peggy$/, "parser.ts"), `// @ts-nocheck\n${parser}`);
  }
}
