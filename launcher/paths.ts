import { resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** What Node itself starts is CommonJS, which spares each process the 5 ms that the ES module loader takes to load. */
const COMMONJS = new Set(["tutti", "agent", "preload", "resident"]);

/** A built file. The way there is the same from this source file and from every file of `dist/`. */
export function runtimeUrl(name: string): URL {
  return new URL(`../dist/${name}.${COMMONJS.has(name) ? "cjs" : "js"}`, import.meta.url);
}

export function runtimeFile(name: string): string {
  return fileURLToPath(runtimeUrl(name));
}

/** The built file that `tutti` or `tutti/NAME` stands for. */
export function runtimeFor(specifier: string): URL | undefined {
  const match = /^tutti(?:\/([a-z]+))?$/.exec(specifier);
  return match ? runtimeUrl(match[1] ?? "index") : undefined;
}

/** The folder of Tutti's package.json. */
export function packageRoot(): string {
  return resolve(fileURLToPath(new URL("..", import.meta.url)));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
