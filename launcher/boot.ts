// Loads `dist/runtime.cjs`, which holds the command and every library, each set up when it is first used.
//
// A job starts two Nodes one after the other, so what each spends on loading counts twice. One file is read faster
// than many modules, and the bytecode that V8 made of it last time spares the parsing.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { useBaselineCompiler } from "../src/kernels/compiler-flags.ts";
import { CacheSlot } from "./cache-slot.ts";

/** A hash of the runtime's text, put here by the build. V8 itself compares only the length. */
declare const RUNTIME_HASH: string;

/** Code in a `Script` cannot import by itself. */
export type ImportModule = (url: string) => Promise<Record<string, unknown>>;
type Entries = Record<string, () => unknown>;

/** Stored bytecode covers the functions that had run. Now and then it is stored again, with those of other runs. */
const REFRESH_CHANCE = 1 / 16;

const url = new URL("runtime.cjs", import.meta.url);
const load = createRequire(url);
let entries: Entries | undefined;

function evaluate(cachedData?: Buffer): Script {
  const script = new Script(readFileSync(url, "latin1"), { filename: fileURLToPath(url), cachedData });
  const module = { exports: {} };
  script.runInThisContext()(module, load, url.href);
  entries = module.exports;
  return script;
}

export function library(name: string): unknown {
  if (!entries) evaluate();
  return entries![name]();
}

/** Runs an entry's `main`. Processes with the same `purpose` run much the same functions. */
export function start(name: string, purpose: string = ""): void {
  const v8: typeof import("node:v8") = load("node:v8");
  const engine = v8.cachedDataVersionTag();
  const slot = CacheSlot.open("bytecode", `${url} ${process.version} ${engine} ${name} ${purpose}`);
  const stored = slot?.read();
  const isCurrent = stored?.toString("latin1", 0, RUNTIME_HASH.length) === RUNTIME_HASH;
  const script = evaluate(isCurrent ? stored!.subarray(RUNTIME_HASH.length) : undefined);
  if (!isCurrent || script.cachedDataRejected || Math.random() < REFRESH_CHANCE) {
    process.once("exit", (status) => {
      if (status !== 0) return;
      // Bytecode is valid only under the flags that it was stored with, and a kernel or a rank may have changed these.
      if (v8.cachedDataVersionTag() !== engine) {
        useBaselineCompiler(true);
        // Up to Node 22, turning the baseline compiler off takes the first two with it.
        v8.setFlagsFromString("--wasm-tier-up --wasm-dynamic-tiering --parallel-scavenge --concurrent-osr");
      }
      if (v8.cachedDataVersionTag() !== engine) return;
      slot?.write(Buffer.concat([Buffer.from(RUNTIME_HASH), script.createCachedData()]));
    });
  }
  (library(name) as { main(importModule: ImportModule): unknown }).main((specifier) => import(specifier));
}
