// A commit that survives a power cut, and that happens only if no other writer came first.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { InputError } from "../control/errors.ts";
import { attempt, readFully } from "./files.ts";

const LOCK_EXCLUSIVE_OR_FAIL = 2 | 4;
const LOCK_RETRY_MS = 10;
const LOCK_PATIENCE_SECONDS = 120;
const COPY_BYTES = 2 ** 20;

export interface Revision {
  /** The file must still start with these bytes. Without them, there must be no file. */
  readonly previous?: Uint8Array;
  /** Keeps the file's first `at` bytes, puts the draft after them, and only then overwrites its start with `head`. */
  readonly append?: { readonly at: number; readonly head: Uint8Array };
}

function using<T>(descriptor: number, work: (descriptor: number) => T): T {
  try {
    return work(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function flush(path: string): void {
  using(fs.openSync(path, "r"), fs.fsyncSync);
}

function writeAt(descriptor: number, bytes: Uint8Array, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += fs.writeSync(descriptor, bytes, done, bytes.length - done, position + done);
  }
}

/** False if another holds it. The kernel releases it with the descriptor, so a killed process leaves none behind. */
export async function tryLock(descriptor: number, path: string): Promise<boolean> {
  const { default: koffi } = await import("koffi");
  if (koffi.load(null).func("int flock(int, int)")(descriptor, LOCK_EXCLUSIVE_OR_FAIL) === 0) return true;
  if (koffi.errno() === koffi.os.errno.EAGAIN) return false;
  throw new InputError(`cannot write ${path}: its file system cannot lock files`);
}

async function lock(descriptor: number, path: string): Promise<void> {
  const deadline = performance.now() + 1000 * LOCK_PATIENCE_SECONDS;
  while (!(await tryLock(descriptor, path))) {
    if (performance.now() > deadline) {
      throw new InputError(`cannot write ${path}: another process has had it locked for ${LOCK_PATIENCE_SECONDS} s`);
    }
    await setTimeout(LOCK_RETRY_MS);
  }
}

function createFrom(draft: string, target: string): boolean {
  try {
    fs.linkSync(draft, target);
  } catch {
    if (fs.lstatSync(target, { throwIfNoEntry: false })) return false;
    // FAT and some network file systems have no hard links.
    fs.renameSync(draft, target);
  }
  flush(dirname(target));
  return true;
}

function isUnchanged(descriptor: number, target: string, previous: Uint8Array): boolean {
  // The writer that we waited for may have put a new file in this one's place.
  const named = fs.statSync(target, { bigint: true, throwIfNoEntry: false });
  if (named?.ino !== fs.fstatSync(descriptor, { bigint: true }).ino) return false;
  const start = Buffer.alloc(previous.length);
  readFully(descriptor, target, start, 0);
  return start.equals(previous);
}

function appendFrom(draft: string, descriptor: number, { at, head }: NonNullable<Revision["append"]>): void {
  fs.ftruncateSync(descriptor, at);
  try {
    using(fs.openSync(draft, "r"), (source) => {
      const buffer = Buffer.allocUnsafe(COPY_BYTES);
      for (let done = 0, size = fs.fstatSync(source).size; done < size; done += COPY_BYTES) {
        writeAt(descriptor, buffer.subarray(0, readFully(source, draft, buffer, done)), at + done);
      }
    });
    fs.fsyncSync(descriptor);
  } catch (error) {
    fs.ftruncateSync(descriptor, at);
    throw error;
  }
  writeAt(descriptor, head, 0);
  fs.fsyncSync(descriptor);
}

/** False, with nothing changed, if the target is no longer as the revision found it. The caller removes the draft. */
export async function commitRevision(draft: string, target: string, { previous, append }: Revision): Promise<boolean> {
  const writing = <T>(action: () => T): T => attempt("write", target, action);
  if (!append) writing(() => flush(draft));
  if (!previous) return writing(() => createFrom(draft, target));
  const descriptor = writing(() => fs.openSync(target, "r+"));
  try {
    await lock(descriptor, target);
    if (!isUnchanged(descriptor, target, previous)) return false;
    writing(() => {
      if (append) return appendFrom(draft, descriptor, append);
      fs.renameSync(draft, target);
      flush(dirname(target));
    });
    return true;
  } finally {
    fs.closeSync(descriptor);
  }
}
