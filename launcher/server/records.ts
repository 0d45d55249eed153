import { randomBytes } from "node:crypto";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { quoted } from "../../src/table/values/format.ts";
import { loadJson, saveJson } from "./folder.ts";
import { Refusal } from "./refusal.ts";

const ID = /^[0-9a-f]{16}$/;
let lastTime = 0;

/** Ids sort by their time of making. */
export function newId(): string {
  lastTime = Math.max(Date.now(), lastTime + 1);
  return lastTime.toString(16).padStart(12, "0") + randomBytes(2).toString("hex");
}

/** Things that outlive the server: each is a record `ID.json`, with its files in the folder `ID`. */
export class Records<Item extends { readonly id: string }> {
  private readonly items = new Map<string, Item>();

  private constructor(
    private readonly root: string,
    private readonly noun: string,
  ) {}

  static async open<Item extends { readonly id: string }>(root: string, noun: string): Promise<Records<Item>> {
    const records = new Records<Item>(root, noun);
    const names = new Set(await readdir(root));
    for (const name of names) {
      const [id] = name.split(".");
      if (!ID.test(id)) continue;
      if (name === `${id}.json`) records.items.set(id, await loadJson(join(root, name)));
      // The record is written last and removed first, so the rest is what an interruption left.
      else if (name !== id || !names.has(`${id}.json`)) await rm(join(root, name), { recursive: true });
    }
    return records;
  }

  /** The newest first. */
  list(): Item[] {
    return [...this.items.values()].sort((a, b) => (a.id < b.id ? 1 : -1));
  }

  get(id: string): Item {
    const item = this.items.get(id);
    if (!item) throw new Refusal(404, `there is no ${this.noun} ${quoted(id)}`);
    return item;
  }

  pathOf(id: string, name: string): string {
    return join(this.root, id, name);
  }

  async makeFolder(id: string): Promise<void> {
    await mkdir(join(this.root, id), { recursive: true });
  }

  /** Clients see the item only once it is on the disk. */
  async save(item: Item): Promise<void> {
    await saveJson(join(this.root, `${item.id}.json`), item);
    this.remember(item);
  }

  /** Until the server ends. */
  remember(item: Item): void {
    this.items.set(item.id, item);
  }

  removeFiles(id: string): Promise<void> {
    return rm(join(this.root, id), { recursive: true, force: true });
  }

  async remove(id: string): Promise<void> {
    this.items.delete(id);
    await rm(join(this.root, `${id}.json`), { force: true });
    await this.removeFiles(id);
  }
}
