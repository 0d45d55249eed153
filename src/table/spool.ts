import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt, type InputFile, readFully } from "./files.ts";

const MEMORY_BYTES = 32 * 2 ** 20;

/** Bytes kept for later: the first in memory, the rest in a temporary file that has no name and so cannot be left behind. */
export class Spool implements InputFile {
  size = 0;
  private readonly memory = Buffer.allocUnsafeSlow(MEMORY_BYTES);
  private descriptor: number | undefined;

  write(bytes: Uint8Array): void {
    const held = bytes.subarray(0, Math.max(0, MEMORY_BYTES - this.size));
    if (held.length > 0) this.memory.set(held, this.size);
    if (held.length < bytes.length) {
      attempt("write", `a temporary file in ${tmpdir()} (set TMPDIR)`, () =>
        writeFileSync(this.file(), bytes.subarray(held.length)),
      );
    }
    this.size += bytes.length;
  }

  read(into: Uint8Array, position: number): number {
    const held = this.memory.subarray(position, Math.min(position + into.length, this.size));
    into.set(held);
    if (this.descriptor === undefined || held.length === into.length) return held.length;
    return (
      held.length +
      readFully(this.descriptor, tmpdir(), into.subarray(held.length), position + held.length - MEMORY_BYTES)
    );
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private file(): number {
    if (this.descriptor === undefined) {
      const path = join(tmpdir(), `tutti-${crypto.randomUUID()}`);
      this.descriptor = openSync(path, "wx+", 0o600);
      unlinkSync(path);
    }
    return this.descriptor;
  }
}
