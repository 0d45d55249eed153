// A host's copy of the blocks that it has fetched: one sparse file for each segment, with each block at its own offset.
// Readers check every block against the dataset's checksum, so a hole, a torn write or a missing file is only a miss,
// and ranks share the files with no lock.
import * as fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const KEPT_MS = 30 * 24 * 3600 * 1000;
const MAX_BYTES = 32 * 2 ** 30;
const BYTES_PER_BLOCK = 512;

/** A cache that cannot be used, as on a full or read-only disk, costs only time. */
function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export class HostCache {
  private readonly folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tutti", "segments");
  /** Ranks work through one segment after another, so one open file is enough. */
  private current: { readonly id: string; readonly descriptor: number } | undefined;
  private grown = false;

  read(id: string, offset: number, into: Uint8Array): boolean {
    return quietly(() => fs.readSync(this.open(id), into, 0, into.length, offset)) === into.length;
  }

  write(id: string, offset: number, bytes: Uint8Array): void {
    if (!this.grown) quietly(() => this.sweep());
    this.grown = true;
    quietly(() => fs.writeSync(this.open(id), bytes, 0, bytes.length, offset));
  }

  close(): void {
    if (this.current) fs.closeSync(this.current.descriptor);
    this.current = undefined;
  }

  private open(id: string): number {
    if (this.current?.id === id) return this.current.descriptor;
    this.close();
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const descriptor = fs.openSync(join(this.folder, id), fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
    this.current = { id, descriptor };
    fs.futimesSync(descriptor, new Date(), new Date());
    return descriptor;
  }

  /** Removes what has long been unused, and the least recently used beyond the size limit. */
  private sweep(): void {
    const paths = fs.readdirSync(this.folder).map((name) => join(this.folder, name));
    const entries = paths.map((path) => ({ path, status: fs.statSync(path) }));
    let bytes = 0;
    for (const { path, status } of entries.sort((a, b) => b.status.mtimeMs - a.status.mtimeMs)) {
      bytes += status.blocks * BYTES_PER_BLOCK;
      if (bytes > MAX_BYTES || Date.now() - status.mtimeMs > KEPT_MS) fs.rmSync(path, { force: true });
    }
  }
}
