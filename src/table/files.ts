import { closeSync, fchmodSync, fstatSync, openSync, readSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import { guardDraft } from "../control/drafts.ts";
import { InputError } from "../control/errors.ts";
import type { Revision } from "./revision.ts";

export interface FileStatus {
  /** A stream is a pipe or a device: it has no size, and can be read only once. */
  readonly kind: "file" | "folder" | "stream";
  readonly size: number;
  /** Equal for two paths to one file. */
  readonly identity: string;
}

export interface InputFile {
  readonly size: number;
  /**
   * Fills `into`, short only at the end of the file, and returns the number of bytes. A remote file reads ahead, though
   * not past the position `until`: 0 asks for just these bytes.
   */
  read(into: Uint8Array, position: number, until?: number): Promise<number> | number;
  close(): Promise<void> | void;
}

/** Nothing shows at the path until `commit`. */
export interface OutputFile {
  /** Appends. The bytes may be changed once it settles. */
  write(bytes: Uint8Array): Promise<void> | void;
  /** With a revision the commit is durable, and returns false if another writer came first. */
  commit(revision?: Revision): Promise<boolean> | boolean;
  discard(): Promise<void> | void;
}

/** All that tables need of a file system. Failures that the user can mend are InputErrors. */
export interface Files {
  /** The files are on another host, so what is read again and again is worth keeping. */
  readonly remote?: boolean;
  /** `undefined` if nothing is there. */
  stat(path: string): Promise<FileStatus | undefined>;
  open(path: string): Promise<InputFile>;
  /** The names in a folder, sorted. */
  list(folder: string): Promise<string[]>;
  create(path: string): Promise<OutputFile>;
}

export function fileError(verb: "read" | "write", path: string, cause: unknown): InputError {
  const { errno, message } = cause as NodeJS.ErrnoException;
  return new InputError(`cannot ${verb} ${path}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? message}`, { cause });
}

export function attempt<T>(verb: "read" | "write", path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw fileError(verb, path, error);
  }
}

/** Reads are synchronous: a cached block is copied in less time than a trip through the thread pool takes. */
export function readFully(descriptor: number, path: string, into: Uint8Array, position: number): number {
  let filled = 0;
  while (filled < into.length) {
    const length = Math.min(into.length - filled, 2 ** 30);
    const count = attempt("read", path, () => readSync(descriptor, into, filled, length, position + filled));
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

async function open(path: string): Promise<InputFile> {
  const descriptor = attempt("read", path, () => openSync(path, "r"));
  return {
    size: fstatSync(descriptor).size,
    read: (into: Uint8Array, position: number): number => readFully(descriptor, path, into, position),
    close: (): void => closeSync(descriptor),
  };
}

async function create(path: string): Promise<OutputFile> {
  // A link keeps pointing at the result, and a file that is replaced keeps its permissions.
  const target = await realpath(path).catch(() => path);
  const earlier = await stat(target).catch(() => undefined);
  const draft = resolve(
    dirname(target),
    `.${basename(target).slice(0, 64)}.${Math.random().toString(36).slice(2)}.part`,
  );
  const dismissGuard = await guardDraft(draft);
  let descriptor: number;
  try {
    descriptor = openSync(draft, "wx", earlier?.mode);
  } catch (error) {
    dismissGuard();
    throw fileError("write", path, error);
  }
  if (earlier) fchmodSync(descriptor, earlier.mode);
  let closed = false;
  const close = (): void => {
    if (closed) return;
    closed = true;
    closeSync(descriptor);
  };
  const discard = (): void => {
    process.off("exit", discard);
    rmSync(draft, { force: true });
    dismissGuard();
    close();
  };
  process.on("exit", discard);
  return {
    write: (bytes: Uint8Array): void => attempt("write", path, () => writeFileSync(descriptor, bytes)),
    async commit(revision?: Revision): Promise<boolean> {
      try {
        attempt("write", path, close);
        if (revision) return await (await import("./revision.ts")).commitRevision(draft, target, revision);
        attempt("write", path, () => renameSync(draft, target));
        return true;
      } finally {
        discard();
      }
    },
    discard,
  };
}

export const localFiles: Files = {
  async stat(path: string): Promise<FileStatus | undefined> {
    try {
      const status = await stat(path, { bigint: true });
      const kind = status.isFile() ? "file" : status.isDirectory() ? "folder" : "stream";
      return { kind, size: Number(status.size), identity: `${status.dev}:${status.ino}` };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw fileError("read", path, error);
    }
  },
  open,
  async list(folder: string): Promise<string[]> {
    const names = await readdir(folder).catch((error) => Promise.reject(fileError("read", folder, error)));
    return names.sort();
  },
  create,
};
