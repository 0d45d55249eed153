import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { soloWorld } from "../../src/comm/world.ts";
import { InputError } from "../../src/control/errors.ts";
import { openDatasetFile, readHeader } from "../../src/ptree/dataset/file.ts";
import { localFiles } from "../../src/table/files.ts";
import { quoted } from "../../src/table/values/format.ts";
import { Refusal } from "./refusal.ts";
import type { Dataset, ListedDataset } from "./types.ts";

const ENDING = ".ptree";
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .()-]{0,59}$/u;

/** Something that every commit changes, or nothing if there is no dataset. */
export async function versionOf(path: string): Promise<string | undefined> {
  if (!existsSync(path)) return undefined;
  const input = await localFiles.open(path);
  return (await readHeader(input).finally(() => input.close())).toString("hex");
}

/** The files of a folder are all there is to it, so `tutti capture` can add to it too. */
export class Datasets {
  /** A catalog is read here and not on the ranks, which a long job may hold. */
  private readonly comm = soloWorld().comm;

  constructor(private readonly root: string) {}

  /** Where the dataset is, or would be. */
  pathFor(name: string): string {
    if (NAME.test(name)) return join(this.root, name + ENDING);
    throw new InputError(
      `${quoted(name)} cannot name a dataset: use up to 60 letters, digits, spaces and _ . ( ) -, starting with a letter or digit`,
    );
  }

  find(name: string): string {
    const path = this.pathFor(name);
    if (!existsSync(path)) throw new Refusal(404, `there is no dataset ${quoted(name)}`);
    return path;
  }

  async get(name: string): Promise<Dataset> {
    const file = await openDatasetFile(this.comm, this.find(name), { name });
    await file.close();
    const columns = file.catalog.columns.map(({ name, type, missing }) => ({ name, type, missing }));
    return { name, rows: file.rows, bytes: file.end, columns };
  }

  async list(): Promise<ListedDataset[]> {
    const files = (await readdir(this.root)).filter((file) => file.endsWith(ENDING));
    const listed: ListedDataset[] = [];
    for (const name of files.map((file) => basename(file, ENDING)).sort(Intl.Collator().compare)) {
      try {
        const { columns, ...dataset } = await this.get(name);
        listed.push({ ...dataset, columnCount: columns.length });
      } catch (error) {
        listed.push({ name, problem: (error as Error).message });
      }
    }
    return listed;
  }

  remove(name: string): Promise<void> {
    return rm(this.find(name));
  }
}
