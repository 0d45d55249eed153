import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";
import { InputError, TuttiError } from "../../src/control/errors.ts";
import { CacheSlot } from "../cache-slot.ts";
import type { BatchHeader, Piece } from "./starter.ts";

/** A file of this machine, or a symbolic link. A host keeps it at the same path, below the parcel. */
export interface Item {
  readonly path: string;
  readonly link?: string;
}

interface SizedItem extends Item {
  readonly size: number;
  readonly executable: boolean;
  /** For a file, what tells whether it has changed. */
  readonly stamp?: string;
}

interface Part {
  readonly item: SizedItem;
  readonly offset: number;
  readonly length: number;
}

const MAX_BYTES = 2 ** 30;
const BATCH_BYTES = 2 ** 21;
/** Keeps a host that writes to a slow disk answering. */
const BATCH_FILES = 200;
/** As small as the quickest gzip, in less than half the time. */
const QUICK_BROTLI = { chunkSize: BATCH_BYTES, params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };
/** Below this, hashing is as quick as looking the hash up. */
const REMEMBER_FROM_BYTES = 2 ** 20;

/** A tree of files that hosts cache as a whole, under the hash of its contents. */
export class Parcel {
  readonly hash: string;
  readonly #items: SizedItem[];
  readonly #batches: Promise<Buffer>[] = [];
  #plan?: Part[][];

  /** `what` is for messages: "the program's packages". */
  constructor(what: string, items: readonly Item[]) {
    const unique = [...new Map(items.map((item) => [item.path, item])).values()];
    this.#items = unique.sort((a, b) => (a.path < b.path ? -1 : 1)).map(measure);
    const bytes = this.#items.reduce((total, item) => total + item.size, 0);
    if (bytes > MAX_BYTES) {
      const { path } = this.#items.reduce((largest, item) => (item.size > largest.size ? item : largest));
      const size = (bytes / 2 ** 30).toFixed(1);
      throw new InputError(`cannot send ${what}: ${size} GiB is over the limit of 1 GiB. The largest file is ${path}.`);
    }
    this.hash = bytes < REMEMBER_FROM_BYTES ? this.#hashContents() : this.#rememberedHash();
  }

  /** What to send to a host that lacks the parcel. Each batch is packed once, however many hosts ask. */
  async *batches(): AsyncGenerator<Buffer> {
    this.#plan ??= planBatches(this.#items);
    const plan = this.#plan;
    for (let index = 0; index < plan.length; index++) {
      for (let ahead = index; ahead < Math.min(index + 3, plan.length); ahead++) {
        this.#batches[ahead] ??= this.#pack(plan[ahead], ahead === plan.length - 1);
        this.#batches[ahead].catch(() => {});
      }
      yield this.#batches[index];
    }
  }

  async #pack(parts: readonly Part[], last: boolean): Promise<Buffer> {
    const pieces = parts.map(
      ({ item: { path, link, executable }, length }): Piece => ({ path, length, link, executable }),
    );
    const header: BatchHeader = { parcel: this.hash, pieces, last };
    const bytes = Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...parts.map(readPart)]);
    return promisify(brotliCompress)(bytes, QUICK_BROTLI);
  }

  #hashContents(): string {
    const hash = createHash("sha256");
    for (const item of this.#items) {
      hash.update(JSON.stringify([item.path, item.size, item.executable, item.link]));
      hash.update(readPart({ item, offset: 0, length: item.size }));
    }
    return hash.digest("hex").slice(0, 32);
  }

  /** Reads the files only if their sizes, times or inodes differ from when they were last hashed. */
  #rememberedHash(): string {
    const slot = CacheSlot.open("hashes", this.#items[0].path);
    const state = createHash("sha256").update(JSON.stringify(this.#items)).digest("hex");
    const [rememberedState, remembered] = String(slot?.read()).split(" ");
    if (rememberedState === state) return remembered;
    const hash = this.#hashContents();
    slot?.write(Buffer.from(`${state} ${hash}`));
    return hash;
  }
}

function measure(item: Item): SizedItem {
  if (item.link !== undefined) return { ...item, size: 0, executable: false };
  const stats = statSync(item.path);
  return { path: item.path, size: stats.size, executable: (stats.mode & 0o100) !== 0, stamp: stampOf(stats) };
}

function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

function planBatches(items: readonly SizedItem[]): Part[][] {
  const plan: Part[][] = [[]];
  let room = BATCH_BYTES;
  for (const item of items) {
    let offset = 0;
    do {
      if (room === 0 || plan.at(-1)!.length === BATCH_FILES) {
        plan.push([]);
        room = BATCH_BYTES;
      }
      const length = Math.min(room, item.size - offset);
      plan.at(-1)!.push({ item, offset, length });
      offset += length;
      room -= length;
    } while (offset < item.size);
  }
  return plan;
}

function readPart({ item, offset, length }: Part): Buffer {
  if (item.link !== undefined) return Buffer.alloc(0);
  const bytes = Buffer.allocUnsafe(length);
  const file = openSync(item.path, "r");
  try {
    // Otherwise hosts would keep the new contents under the hash of the old.
    if (readSync(file, bytes, 0, length, offset) === length && stampOf(statSync(item.path)) === item.stamp)
      return bytes;
    throw new TuttiError("ERR_TUTTI_SHIPPING", `${item.path} changed while the job was starting. Start it again.`);
  } finally {
    closeSync(file);
  }
}
