// Compiled programs are kept, because starting the compiler takes longer than a small job does.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Program } from "../../src/control/protocol.ts";
import type { CacheSlot } from "../cache-slot.ts";
import { runtimeFile } from "../paths.ts";
import type { Compilation } from "./compile.ts";

const VERSION = 1;
const SETTINGS_FILES = ["package.json", "tsconfig.json", "jsconfig.json", "node_modules"];

interface Entry {
  readonly version: number;
  /** When each file that the compilation depends on last changed, or 0 for one that is absent. */
  readonly stamps: Readonly<Record<string, number>>;
  readonly program: Program;
}

function stamp(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}

function dependencies(program: Program): Set<string> {
  const paths = new Set([runtimeFile("index"), ...Object.keys(program.modules)]);
  for (const file of Object.keys(program.modules)) {
    for (let folder = dirname(file); folder !== "/"; folder = dirname(folder)) {
      for (const name of SETTINGS_FILES) paths.add(join(folder, name));
    }
  }
  return paths;
}

export class ProgramCache {
  readonly #slot: CacheSlot;
  readonly #openedAt = Date.now();

  constructor(slot: CacheSlot) {
    this.#slot = slot;
  }

  read(): Program | undefined {
    try {
      const { version, stamps, program }: Entry = JSON.parse(String(this.#slot.read()));
      const isCurrent = Object.entries(stamps).every(([path, time]) => stamp(path) === time);
      return version === VERSION && isCurrent ? program : undefined;
    } catch {
      return undefined;
    }
  }

  /** Gives the program back, with its bundle if that could be stored. */
  write({ program, bundle }: Compilation): Program {
    const stamps = Object.fromEntries([...dependencies(program)].map((path) => [path, stamp(path)]));
    // A file that was saved during the compilation may have been read before or after.
    if (Object.values(stamps).some((time) => time >= this.#openedAt)) return program;
    const bundlePath = bundle === undefined ? undefined : this.#slot.writeBeside(".mjs", bundle);
    if (bundlePath) stamps[bundlePath] = stamp(bundlePath);
    const entry: Entry = { version: VERSION, stamps, program: { ...program, bundle: bundlePath } };
    this.#slot.write(Buffer.from(JSON.stringify(entry)));
    return entry.program;
  }
}
