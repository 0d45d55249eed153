// The data folder. docs/serve.md has its layout, and every later release must still open what this one writes.
import { existsSync, mkdirSync, openSync } from "node:fs";
import { open, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { InputError } from "../../src/control/errors.ts";
import { attempt } from "../../src/table/files.ts";
import { tryLock } from "../../src/table/revision.ts";

const FORMAT = 1;
const MARKER = "tutti-serve.json";
const LOCK = "tutti-serve.lock";

export interface DataFolder {
  readonly uploads: string;
  readonly datasets: string;
  readonly jobs: string;
}

export async function flush(path: string): Promise<void> {
  const file = await open(path, "r");
  await file.sync().finally(() => file.close());
}

/** The file is whole or as it was, even after a power cut. Only one call at a time may write a path. */
export async function saveJson(path: string, value: object): Promise<void> {
  await writeFile(`${path}.part`, `${JSON.stringify(value)}\n`, { flush: true });
  await rename(`${path}.part`, path);
  await flush(dirname(path));
}

export async function loadJson<Value>(path: string): Promise<Value> {
  try {
    return JSON.parse(await readFile(path, "utf8"));
  } catch (error) {
    throw new InputError(`cannot read ${path}: ${(error as Error).message}`);
  }
}

/** Makes the folder if need be, and keeps other servers out of it until this process ends. */
export async function openDataFolder(path: string): Promise<DataFolder> {
  const root = resolve(path);
  const [uploads, datasets, jobs, marker] = ["uploads", "datasets", "jobs", MARKER].map((name) => join(root, name));
  const make = (folder: string): unknown =>
    attempt("write", folder, () => mkdirSync(folder, { recursive: true, mode: 0o700 }));
  // The server clears unfinished work out of these two.
  const foreign = existsSync(marker) ? undefined : [uploads, jobs].find(existsSync);
  if (foreign) throw new InputError(`${foreign} was not made by tutti serve; give another folder with --data`);
  make(root);
  // NFS locks only what is open for writing, which a folder cannot be.
  const descriptor = attempt("write", root, () => openSync(join(root, LOCK), "a"));
  if (!(await tryLock(descriptor, root))) throw new InputError(`another server is using ${root}`);
  if (!existsSync(marker)) await saveJson(marker, { format: FORMAT });
  const { format } = await loadJson<{ format: number }>(marker);
  if (format !== FORMAT) throw new InputError(`${root} has format ${format}, of a newer release; upgrade to open it`);
  [uploads, datasets, jobs].forEach(make);
  return { uploads, datasets, jobs };
}
