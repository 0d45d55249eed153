import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { uniqueWord } from "../src/control/process.ts";

const KEPT_FOR_MS = 14 * 24 * 3600 * 1000;

/** FNV-1a, since loading `node:crypto` would cost more than the look-up. A slot holds its whole key. */
function shortName(key: Uint8Array): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of key) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

/** A cache that is absent, full or read-only makes starts slower, and no more than that. */
function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The place for one key's value in the user's cache. */
export class CacheSlot {
  readonly folder: string;
  readonly #key: Buffer;
  readonly #path: string;

  private constructor(folder: string, key: string) {
    this.folder = folder;
    this.#key = Buffer.from(`${key}\0`);
    this.#path = join(folder, shortName(this.#key));
  }

  /** What is in the cache gets run, so a folder that anybody else has access to is not used. */
  static open(kind: "programs" | "bytecode" | "hashes", key: string): CacheSlot | undefined {
    return ifPossible(() => {
      const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tutti", kind);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const { uid, mode } = statSync(folder);
      return uid === process.getuid!() && (mode & 0o077) === 0 ? new CacheSlot(folder, key) : undefined;
    });
  }

  read(): Buffer | undefined {
    const bytes = ifPossible(() => readFileSync(this.#path));
    return bytes?.subarray(0, this.#key.length).equals(this.#key) ? bytes.subarray(this.#key.length) : undefined;
  }

  write(value: Uint8Array): void {
    ifPossible(() => this.#evict());
    this.writeBeside("", Buffer.concat([this.#key, value]));
  }

  /** Gives the path of the file, which appears whole, or nothing if it could not be written. */
  writeBeside(ending: string, contents: string | Uint8Array): string | undefined {
    const path = this.#path + ending;
    const draft = `${path}.${process.pid}-${uniqueWord()}`;
    return ifPossible(() => {
      writeFileSync(draft, contents, { mode: 0o600, flag: "wx" });
      renameSync(draft, path);
      return path;
    });
  }

  #evict(): void {
    for (const name of readdirSync(this.folder)) {
      const path = join(this.folder, name);
      if (Date.now() - statSync(path).mtimeMs > KEPT_FOR_MS) rmSync(path, { force: true });
    }
  }
}
