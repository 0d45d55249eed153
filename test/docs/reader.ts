// Does what a reader of the manual would: saves its files, runs its programs and types its commands.
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect } from "vitest";
import { command, startProcess, tutti } from "../support/index.ts";
import { INPUTS } from "./inputs.ts";
import { CHECKOUT, helps, manual, type Need, type Page, type Snippet } from "./snippets.ts";

type Outcome = { status: number | null; stdout: string; stderr: string };
type Place = { cwd: string; env: Record<string, string> };

export interface Setting {
  /** Each page gets a folder in this one. */
  folder: string;
  /** Puts the test's own servers in the place of those that the manual names. */
  rewrite?(text: string, page: string): string;
  env?: Record<string, string>;
  /** By default on this machine. */
  execute?(words: string[], place: Place): Promise<Outcome>;
  /** Gives what the ranks print. By default through `tutti run`. */
  runProgram?(file: string, cwd: string): Promise<string>;
}

/** How many ranks run a program that no command starts. */
export const RANKS = 3;

/** What is typed in a session, each with what is shown below it. Lines that are indented by four continue a command. */
function stepsOf(session: string) {
  return session
    .split(/^\$ /m)
    .slice(1)
    .map((step) => /^(.*(?:\n {4}.*)*)\n([\s\S]*)$/.exec(step)!)
    .map(([, line, shown]) => ({ line, shown, file: /^cat (\S+)$/.exec(line)?.[1] }));
}

function filesShownIn({ kind, name, text }: Snippet) {
  if (kind === "session") return stepsOf(text).flatMap(({ file, shown }) => (file ? [[file, shown]] : []));
  return kind === "file" ? [[name, text]] : [];
}

const shownFiles = manual().flatMap(({ snippets }) => snippets.flatMap(filesShownIn));
const inputs: typeof INPUTS = { ...Object.fromEntries(shownFiles), ...INPUTS };

export function mentions(text: string, path: string) {
  const words = text.split(/[\s"'`]+/);
  return words.includes(path) || words.includes(dirname(path));
}

/** A program may take `comm` for granted. */
export function wholeProgram(text: string) {
  const lacksComm = /\bcomm\b/.test(text) && !/\binit\(/.test(text);
  return lacksComm ? `import { init } from "tutti"; const comm = await init(); ${text}` : text;
}

/** Makes a folder into a project that has Tutti installed, and gives the variables that put it on the PATH. */
export function installIn(folder: string) {
  const modules = join(folder, "node_modules");
  if (!existsSync(modules)) {
    mkdirSync(join(modules, ".bin"), { recursive: true });
    writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    symlinkSync(CHECKOUT, join(modules, "tutti"));
    symlinkSync(command, join(modules, ".bin/tutti"));
    for (const name of ["tsx", "@types"]) symlinkSync(join(CHECKOUT, "node_modules", name), join(modules, name));
  }
  return { PATH: `${join(modules, ".bin")}:${process.env.PATH}` };
}

/** A line `...` stands for any lines. Where figures vary, so do the widths of a table's columns. */
export function expectShown(printed: string, shown: string, varies = false) {
  const level = (text: string) =>
    varies ? text.replace(/[-+]?\d[\d.,]*|x64|arm64/g, "0").replace(/([- ])\1+/g, "$1") : text.replace(/ +$/gm, "");
  const [actual, expected] = [printed, shown].map((text) => `${level(text).trim()}\n`);
  const pieces = expected.split(/^\.\.\.\n/m).map((piece) => piece.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  if (!new RegExp(`^${pieces.join("(?:.*\\n)*")}$`).test(actual)) expect(printed.trim()).toBe(shown.trim());
}

/** A server never exits, so it has succeeded when it prints its link. */
function untilItsLink(line: string) {
  return `sh -c 'echo $$; exec "$@"' sh ${line} | { read pid; grep -m 1 '#token=' && kill $pid; }`;
}

class Reader {
  readonly #place: Place;

  constructor(
    title: string,
    private readonly setting: Setting,
  ) {
    const cwd = join(setting.folder, title.replace(/\W+/g, "-"));
    this.#place = { cwd, env: { ...installIn(setting.folder), ...setting.env } };
    mkdirSync(cwd, { recursive: true });
  }

  save(name: string, contents: string | Uint8Array) {
    const path = join(this.#place.cwd, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
    return path;
  }

  async follow({ kind, text, where, marks }: Snippet) {
    if (kind === "program") return this.#run(where, text);
    if (text.startsWith("#!")) {
      await this.#provide(text);
      return this.#type(`sbatch --wait ${this.save("job.sh", text)}`);
    }
    if (kind === "commands") {
      for (const line of text.split(/(?<!\\)\n/).filter(Boolean)) await this.#type(line);
      return;
    }
    for (const { line, shown, file } of stepsOf(text)) {
      if (file && !this.#has(file)) this.save(file, shown);
      else expectShown(await this.#type(line, Number(marks.status ?? 0)), shown, "varies" in marks);
    }
  }

  #has(name: string) {
    return existsSync(join(this.#place.cwd, name));
  }

  async #provide(text: string) {
    const had = new Set(readdirSync(this.#place.cwd));
    for (const [name, contents] of Object.entries(inputs)) {
      if (mentions(text, name) && !had.has(name.split("/")[0])) this.save(name, contents);
    }
    if (text.startsWith("tutti capture")) return;
    for (const [dataset, stem] of text.matchAll(/(\w+)\.ptree/g)) {
      if (this.#has(dataset)) continue;
      await this.#provide(`${stem}.csv`);
      expect(await tutti(["capture", `${stem}.csv`, dataset], this.#place)).toMatchObject({ status: 0 });
    }
  }

  #localized(text: string) {
    const local = this.setting.rewrite?.(text, basename(this.#place.cwd)) ?? text;
    const strangers = local.match(/\w+:\/\/(?!(?:\S+@)?127\.0\.0\.1[:/])\S+/g);
    expect(strangers, "a snippet may reach only the test's own servers").toBeNull();
    return local;
  }

  /** Gives all that the command printed. */
  async #type(line: string, wantedStatus = 0) {
    await this.#provide(line);
    const { execute = ([file, ...words], place) => startProcess(file, words, place).result } = this.setting;
    const typed = line.startsWith("tutti serve") ? untilItsLink(line) : line;
    const { status, stdout, stderr } = await execute(["sh", "-c", this.#localized(typed)], this.#place);
    expect(status, `${line}\n${stdout}${stderr}`).toBe(wantedStatus);
    return stdout + stderr;
  }

  async #run(where: string, text: string) {
    await this.#provide(text);
    const file = this.save(`line-${where.split(":")[1]}.ts`, wholeProgram(this.#localized(text)));
    const printed = await (this.setting.runProgram?.(file, this.#place.cwd) ??
      this.#type(`tutti run -n ${RANKS} ${file}`));
    const oneLine = (words: string) => ` ${words.replace(/\s+/g, " ")} `;
    for (const [, shown] of text.matchAll(/\/\/ → (.*)/g)) expect(oneLine(printed)).toContain(oneLine(shown));
  }
}

const isRunnable = ({ kind }: Snippet) => kind === "program" || kind === "commands" || kind === "session";

export function pagesNeeding(need: Need, pages: Page[]) {
  return pages.filter(({ snippets }) => snippets.some((snippet) => isRunnable(snippet) && snippet.need === need));
}

/** Runs those of a page's snippets that have this need. */
export async function followPage({ title, snippets }: Page, need: Need, setting: Setting) {
  const reader = new Reader(title, setting);
  for (const snippet of snippets) {
    if (snippet.kind === "file") reader.save(snippet.name!, snippet.text);
    if (!isRunnable(snippet) || snippet.need !== need) continue;
    await reader.follow(snippet).catch((error) => {
      error.message = `${snippet.where}: ${error.message}`;
      throw error;
    });
  }
}

/** Runs all the snippets, of the manual and of `--help`, that have this need. */
export async function followManual(need: Need, setting: Setting) {
  const pages = pagesNeeding(need, [...manual(), ...(await helps())]);
  expect(pages).not.toEqual([]);
  for (const page of pages) await followPage(page, need, setting);
}
