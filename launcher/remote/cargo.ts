// What a host needs, in three parcels that change at different rates: Tutti, the program's packages, the program.
import { realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin, packageRoot, runtimeFile } from "../paths.ts";
import { dependencyNames, findPackage, type PackageTree, packageFiles, packageTree } from "./packages.ts";
import { type Item, Parcel } from "./parcel.ts";

/** What a remote host needs in order to run a program. All paths are absolute, on this machine. */
export interface Shipment {
  /** The program's own files. */
  readonly files: readonly { readonly path: string }[];
  /** The folders of the npm packages that it imports. They go whole, with all that they depend on. */
  readonly packages: readonly string[];
}

export interface CargoRequest {
  readonly shipment?: () => Promise<Shipment>;
  /** The built file to run in place of the agent. */
  readonly script?: string;
}

/** Paths are relative to a host's cache. */
export interface Cargo {
  readonly parcels: readonly Parcel[];
  readonly agent: string;
  /** The folder that mirrors the program's files. */
  readonly mirror?: string;
}

/** Dependencies of Tutti that neither an agent nor a rank loads. */
const LAUNCHER_ONLY = new Set([
  "@observablehq/plot",
  "cli-progress",
  "commander",
  "cpu-features",
  "esbuild",
  "express",
  "libsql",
  "linkedom",
  "mysql2",
  "pg",
  "shlex",
  "ssh2",
]);
/** Sources, types and Windows builds. Every other prebuilt binary goes: which one loads depends on the host's libc. */
const NEVER_LOADED = /\.(map|[cm]?ts|md|h|hh|c|cc|S|asm|inc|tsbuildinfo)$|^win32$/;

export async function packCargo({ shipment, script = "agent" }: CargoRequest): Promise<Cargo> {
  const program = await shipment?.();
  const runtime = packRuntime(packageRoot());
  const agent = runtime.hash + runtimeFile(script);
  if (program === undefined) return { parcels: [runtime], agent };
  const parcels = packProgram(program);
  return { parcels: [runtime, ...parcels], agent, mirror: parcels.at(-1)!.hash };
}

function packRuntime(root: string): Parcel {
  const names = dependencyNames(root).filter((name) => !LAUNCHER_ONLY.has(name));
  const packages = names.flatMap((name) => findPackage(name, root) ?? []);
  const own = [join(root, "package.json"), ...packageFiles(join(root, "dist"), /^(?:types|page)$/)].map((path) => ({
    path,
  }));
  return new Parcel("Tutti", [...own, ...packageItems(packageTree(packages), NEVER_LOADED)]);
}

function packProgram({ files, packages }: Shipment): Parcel[] {
  if (packages.length === 0) return [new Parcel("the program", files)];
  const folders = [...new Set(files.map(({ path }) => dirname(path)))];
  const ways = packages.flatMap((path) => {
    const name = path.split("/node_modules/").at(-1)!;
    const found = folders.flatMap((folder) => findPackage(name, folder) ?? []);
    return found.filter((way) => realpathSync.native(way) === realpathSync.native(path));
  });
  const tree = packageTree([...packages, ...ways]);
  const parcel = new Parcel("the program's packages", packageItems(tree));
  // Wherever the program would find a package here, it finds a link into that parcel there.
  const places = new Set([...tree.folders, ...tree.links.keys()]);
  const links = [...places]
    .filter((place) => !isBelowAny(place, places) && !files.some(({ path }) => isWithin(path, place)))
    .map((path) => ({ path, link: join(relative(dirname(path), "/"), "..", parcel.hash, path) }));
  return [parcel, new Parcel("the program", [...files, ...links])];
}

function packageItems({ folders, links }: PackageTree, unwanted?: RegExp): Item[] {
  return [
    ...[...folders].flatMap((folder) => packageFiles(folder, unwanted)).map((path) => ({ path })),
    ...[...links].map(([path, folder]) => ({ path, link: relative(dirname(path), folder) })),
  ];
}

function isBelowAny(path: string, folders: ReadonlySet<string>): boolean {
  const parent = dirname(path);
  return parent !== path && (folders.has(parent) || isBelowAny(parent, folders));
}
