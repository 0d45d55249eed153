// Finds the files of npm packages and of all that they depend on, wherever the package manager put them.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { isWithin } from "../paths.ts";

interface Manifest {
  readonly dependencies?: Record<string, string>;
  readonly optionalDependencies?: Record<string, string>;
  readonly peerDependencies?: Record<string, string>;
}

export interface PackageTree {
  /** The real folder of each package. */
  readonly folders: Set<string>;
  /** The symbolic links on the ways to them, as pnpm, workspaces and `npm link` make, each with its real target. */
  readonly links: Map<string, string>;
}

function readManifest(folder: string): Manifest {
  const path = join(folder, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8").trim()) : {};
}

export function dependencyNames(folder: string): string[] {
  const { dependencies, optionalDependencies, peerDependencies } = readManifest(folder);
  return Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
}

/** Where Node finds the package `name` for a file in `folder`. */
export function findPackage(name: string, folder: string): string | undefined {
  const path = join(folder, "node_modules", name);
  if (existsSync(path)) return path;
  return dirname(folder) === folder ? undefined : findPackage(name, dirname(folder));
}

/** Dependencies that are not installed are optional ones, or fail here as they would there. */
export function packageTree(paths: readonly string[]): PackageTree {
  const tree: PackageTree = { folders: new Set(), links: new Map() };
  const follow = (path: string): string => {
    const real = realpathSync.native(path);
    const place = real === path ? real : join(follow(dirname(path)), basename(path));
    if (place !== real) tree.links.set(place, real);
    return real;
  };
  const visit = (path: string): void => {
    const folder = follow(path);
    if (tree.folders.has(folder)) return;
    tree.folders.add(folder);
    for (const name of dependencyNames(folder)) {
      // Ranks get `tutti` from the runtime, whoever imports it.
      const found = name === "tutti" ? undefined : findPackage(name, folder);
      if (found !== undefined) visit(found);
    }
  };
  paths.forEach(visit);
  return tree;
}

/** A package's files, without its own dependencies. Symbolic links are followed. */
export function packageFiles(folder: string, unwanted?: RegExp): string[] {
  // A linked package is somebody's working copy, whose dot files are history and secrets.
  const installed = folder.includes(`${sep}node_modules${sep}`);
  const files: string[] = [];
  const walk = (path: string, realPaths: readonly string[]): void => {
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      const { name } = entry;
      if ((name === "node_modules" && path === folder) || (!installed && name.startsWith("."))) continue;
      if (unwanted?.test(name)) continue;
      const child = path + sep + name;
      const kind = entry.isSymbolicLink() ? statSync(child, { throwIfNoEntry: false }) : entry;
      if (kind?.isFile()) files.push(child);
      if (!kind?.isDirectory()) continue;
      const real = kind === entry ? realPaths.at(-1) + sep + name : realpathSync.native(child);
      if (!realPaths.some((ancestor) => isWithin(ancestor, real))) walk(child, [...realPaths, real]);
    }
  };
  walk(folder, [folder]);
  return files;
}
