import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError } from "../../src/control/errors.ts";
import type { Program } from "../../src/control/protocol.ts";
import { CacheSlot } from "../cache-slot.ts";
import type { Shipment } from "../hosts/cluster.ts";
import { packageRoot } from "../paths.ts";
import { ProgramCache } from "./cache.ts";

export async function prepareProgram(given: string): Promise<Program> {
  if (!existsSync(given)) throw new InputError(`cannot run ${given}: there is no such file`);
  if (!statSync(given).isFile()) throw new InputError(`cannot run ${given}: it is not a file`);
  const path = realpathSync(given);
  const slot = CacheSlot.open("programs", `${packageRoot()} ${path}`);
  const cache = slot && new ProgramCache(slot);
  const cached = cache?.read();
  if (cached) return cached;
  const { compileProgram } = await import("./compile.ts");
  const compilation = await compileProgram(path, slot?.folder ?? dirname(path));
  return cache?.write(compilation) ?? compilation.program;
}

/** The package.json that governs a file. */
function manifestOf(file: string): string[] {
  const folder = dirname(file);
  if (folder === file) return [];
  const manifest = join(folder, "package.json");
  return existsSync(manifest) ? [manifest] : manifestOf(folder);
}

export function shipmentOf(program: Program | undefined): Shipment {
  const sources = Object.keys(program?.modules ?? {});
  const paths = new Set([...sources, ...sources.flatMap(manifestOf)]);
  return { files: [...paths].sort().map((path) => ({ path })), packages: program?.packages ?? [] };
}
