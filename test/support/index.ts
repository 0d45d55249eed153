// What most tests need: the built command, ranks to run a function on, and a folder to work in.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { type LaunchOptions, launch, type Ranks, type RunOptions } from "../../launcher/index.ts";
import { runtimeFile } from "../../launcher/paths.ts";

// Extra certificates more than double the time that each of the many processes takes to start.
delete process.env.NODE_EXTRA_CA_CERTS;

export const command = runtimeFile("tutti");

export interface CommandOptions {
  input?: string | Uint8Array;
  cwd?: string;
  /** On top of this process's variables. */
  env?: NodeJS.ProcessEnv;
}

/** Starts a process, for a test that does something to it while it runs. */
export function startProcess(file: string, args: readonly string[], { input, cwd, env }: CommandOptions = {}) {
  const child = spawn(file, args, { cwd, env: { ...process.env, ...env } });
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      printed[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const result = once(child, "close").then(([status]) => ({ status: status as number | null, ...printed }));
  /** Waits until the standard output so far matches. */
  async function sees(pattern: RegExp) {
    const ended = result.then(() => true);
    while (!pattern.test(printed.stdout)) {
      const isOver = await Promise.race([ended, once(child.stdout, "data").then(() => false)]);
      if (isOver && !pattern.test(printed.stdout))
        throw new Error(`never printed ${pattern}: ${JSON.stringify(printed)}`);
    }
    return printed.stdout;
  }
  return { child, result, sees };
}

export function startTutti(args: readonly string[], options?: CommandOptions) {
  return startProcess(process.execPath, [command, ...args], options);
}

/** Runs the built command to its end: `{ status, stdout, stderr }`. */
export function tutti(args: readonly string[], options?: CommandOptions) {
  return startTutti(args, options).result;
}

/**
 * Ranks that call the exports of `module`, as `(comm, input, context)`. They start on first use, and end with the file
 * or `describe` block that this is called in.
 */
export function useRanks(module: string | URL, size: number, options: Partial<LaunchOptions> = {}) {
  let ranks: Promise<Ranks> | undefined;
  afterAll(async () => (await ranks)?.close());
  return {
    size,
    /** Each rank's result. */
    async run<Result = unknown>(name: string, input?: unknown, runOptions?: RunOptions) {
      ranks ??= launch({ module, ranks: size, ...options });
      return (await (await ranks).run(name, input, runOptions)) as Result[];
    },
  };
}

/** A fresh folder, removed with the file or `describe` block that this is called in. */
export function useFolder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "tutti-test-")));
  afterAll(() => rmSync(path, { recursive: true, force: true }));
  return {
    path,
    /** Gives the file's absolute path. */
    write(name: string, contents: string | Uint8Array) {
      const file = join(path, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, contents);
      return file;
    },
  };
}
