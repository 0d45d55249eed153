// Compiled programs are kept, because starting the compiler takes longer than a small job does.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Program } from "../../src/control/protocol.ts";
import { runtimeFile } from "../paths.ts";
import type { Compilation } from "./compile.ts";

const VERSION = 1;
const KEPT_FOR_MS = 14 * 24 * 3600 * 1000;
const SETTINGS_FILES = ["package.json", "tsconfig.json", "jsconfig.json", "node_modules"];

interface Entry {
  readonly version: number;
  readonly key: string;
  /** When each file that the compilation depends on last changed, or 0 for one that is absent. */
  readonly stamps: Readonly<Record<string, number>>;
  readonly program: Program;
}

function stamp(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}

/** FNV-1a, since loading `node:crypto` would cost more than the look-up. An entry holds its whole key. */
function shortName(key: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(key)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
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

function writeWhole(path: string, contents: string): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, contents, { mode: 0o600 });
  renameSync(draft, path);
}

export class ProgramCache {
  readonly folder: string;
  readonly #key: string;
  readonly #base: string;
  readonly #openedAt = Date.now();

  private constructor(folder: string, path: string) {
    this.folder = folder;
    this.#key = `${runtimeFile("index")}\0${path}`;
    this.#base = join(folder, shortName(this.#key));
  }

  /** What is in the cache gets run, so a folder that anybody else could write to is not used. */
  static open(path: string): ProgramCache | undefined {
    try {
      const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tutti", "programs");
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const { uid, mode } = statSync(folder);
      return uid === process.getuid!() && (mode & 0o077) === 0 ? new ProgramCache(folder, path) : undefined;
    } catch {
      return undefined;
    }
  }

  read(): Program | undefined {
    try {
      const { version, key, stamps, program }: Entry = JSON.parse(readFileSync(`${this.#base}.json`, "utf8"));
      const isCurrent = Object.entries(stamps).every(([path, time]) => stamp(path) === time);
      return version === VERSION && key === this.#key && isCurrent ? program : undefined;
    } catch {
      return undefined;
    }
  }

  /** Gives the program back, with its bundle if that could be stored. */
  write({ program, bundle }: Compilation): Program {
    try {
      const stamps = Object.fromEntries([...dependencies(program)].map((path) => [path, stamp(path)]));
      // A file that was saved during the compilation may have been read before or after.
      if (Object.values(stamps).some((time) => time >= this.#openedAt)) return program;
      this.#evict();
      const stored = bundle === undefined ? program : { ...program, bundle: `${this.#base}.mjs` };
      if (stored.bundle) {
        writeWhole(stored.bundle, bundle!);
        stamps[stored.bundle] = stamp(stored.bundle);
      }
      const entry: Entry = { version: VERSION, key: this.#key, stamps, program: stored };
      writeWhole(`${this.#base}.json`, JSON.stringify(entry));
      return stored;
    } catch {
      // A full or read-only disk makes starts slower, and no more than that.
      return program;
    }
  }

  #evict(): void {
    for (const name of readdirSync(this.folder)) {
      const path = join(this.folder, name);
      if (this.#openedAt - stamp(path) > KEPT_FOR_MS) rmSync(path, { force: true });
    }
  }
}
