import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

export const CACHE = process.env.TUTTI_BENCH_CACHE ?? join(homedir(), ".cache", "tutti-bench");

/** A number from 0 up to 1. */
export type Random = () => number;

/** The same numbers for the same seed on every machine (the small fast counting generator, sfc32). */
export function seededRandom(seed: string): Random {
  const digest = createHash("sha256").update(seed).digest();
  const state = Int32Array.from([0, 4, 8, 12], (offset) => digest.readInt32LE(offset));
  return () => {
    const output = (state[0] + state[1] + state[3]++) >>> 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + output;
    return output / 2 ** 32;
  };
}

/** The path of `name` in the cache. If it is not there, `make` writes it, as a file or a folder, to the path it gets. */
export async function cached(name: string, make: (draft: string) => Promise<unknown>): Promise<string> {
  const path = join(CACHE, name);
  if (existsSync(path)) return path;
  console.error(`making ${path}`);
  await mkdir(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.part`;
  await make(draft);
  await rename(draft, path);
  return path;
}

function* inBlocks(lines: Iterable<string>): Iterable<string> {
  let block = "";
  for (const line of lines) {
    block += `${line}\n`;
    if (block.length < 2 ** 16) continue;
    yield block;
    block = "";
  }
  yield block;
}

/** A cached text file. Its name seeds `random` and is all that tells files apart, so put every parameter in it. */
export function dataFile(name: string, lines: (random: Random) => Iterable<string>): Promise<string> {
  return cached(name, (draft) => writeFile(draft, inBlocks(lines(seededRandom(name)))));
}
