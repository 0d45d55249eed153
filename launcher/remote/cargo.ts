// What a host needs, in three parcels that change at different rates: Tutti, the program's packages, the program.
import { realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { runtimeFile } from "../paths.ts";
import { dependencyNames, findPackage, isWithin, packageFiles, packageTree } from "./packages.ts";
import { type Item, Parcel } from "./parcel.ts";

/** What a remote host needs in order to run a program. All paths are absolute, on this machine. */
export interface Shipment {
  /** The program's own files. `contents` goes in place of what is on the disk, if anything is. */
  readonly files: readonly { readonly path: string; readonly contents?: string }[];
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
const LAUNCHER_ONLY = new Set(["cli-progress", "commander", "esbuild", "shlex", "ssh2"]);
/** Sources, types and Windows builds. Every other prebuilt binary goes: which one loads depends on the host's libc. */
const NEVER_LOADED = /\.(map|[cm]?ts|md|h|hh|c|cc|S|asm|inc|tsbuildinfo)$|^win32$/;

export async function packCargo({ shipment, script = "agent" }: CargoRequest): Promise<Cargo> {
  const root = join(runtimeFile(script), "../..");
  const program = await shipment?.();
  const runtime = packRuntime(root);
  const agent = runtime.hash + runtimeFile(script);
  if (program === undefined) return { parcels: [runtime], agent };
  const parcels = packProgram(program);
  return { parcels: [runtime, ...parcels], agent, mirror: parcels.at(-1)!.hash };
}

function packRuntime(root: string): Parcel {
  const names = dependencyNames(root).filter((name) => !LAUNCHER_ONLY.has(name));
  const packages = names.flatMap((name) => findPackage(name, root) ?? []);
  const own = [join(root, "package.json"), ...packageFiles(join(root, "dist"), /^types$/)].map((path) => ({ path }));
  return new Parcel("Tutti", [...own, ...packageItems(packages, NEVER_LOADED)]);
}

function packProgram({ files, packages }: Shipment): Parcel[] {
  if (packages.length === 0) return [new Parcel("the program", files)];
  const parcel = new Parcel("the program's packages", packageItems(packages));
  const folders = new Set(files.map(({ path }) => dirname(path)));
  // The program finds a package through a link in each place where Node would look for it.
  const places = packages.flatMap((path) => {
    const name = path.split("/node_modules/").at(-1)!;
    const found = [...folders].flatMap((folder) => findPackage(name, folder) ?? []);
    return [path, ...found.filter((place) => realpathSync.native(place) === realpathSync.native(path))];
  });
  const usable = [...new Set(places)].filter(
    (place, _, all) =>
      !files.some(({ path }) => isWithin(path, place)) &&
      !all.some((other) => other !== place && isWithin(place, other)),
  );
  const links = usable.map((path) => {
    const toCache = join(relative(dirname(path), "/"), "..");
    return { path, link: join(toCache, parcel.hash, realpathSync.native(path)) };
  });
  return [parcel, new Parcel("the program", [...files, ...links])];
}

function packageItems(paths: readonly string[], unwanted?: RegExp): Item[] {
  const { folders, links } = packageTree(paths, new Set(["tutti"]));
  return [
    ...[...folders].flatMap((folder) => packageFiles(folder, unwanted)).map((path) => ({ path })),
    ...[...links].map(([path, folder]) => ({ path, link: relative(dirname(path), folder) })),
  ];
}
