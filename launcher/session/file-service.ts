import { dirname, resolve } from "node:path";
import { InputError } from "../../src/control/errors.ts";
import type { FileRequest } from "../../src/control/protocol.ts";
import { type InputFile, localFiles, type OutputFile } from "../../src/table/files.ts";
import { isWithin } from "../paths.ts";

/** Far above what a rank asks for at once. */
const LONGEST_READ = 2 ** 26;

/** Never used twice, since a rank may still hold a handle of an earlier job. */
let nextHandle = 0;

/** Serves this machine's files to the ranks on other hosts, for the length of one job. */
export class FileService {
  readonly #allowed: readonly string[];
  readonly #inputs = new Map<number, InputFile>();
  readonly #outputs = new Map<number, OutputFile>();
  #closed = false;

  /** Logging in to a host must not open this machine to it, so only these files and folders are served. */
  constructor(allowed: readonly string[]) {
    this.#allowed = allowed.map((path) => resolve(path));
  }

  /** Local reads and writes are synchronous, so they happen in the order of the requests. */
  async serve(request: FileRequest): Promise<unknown> {
    switch (request.call) {
      case "stat": {
        // A writer first checks that the folder of its file is there.
        const holdsAllowed = this.#allowed.some((allowed) => dirname(allowed) === resolve(request.path));
        return localFiles.stat(holdsAllowed ? request.path : this.#permit(request.path));
      }
      case "list":
        return localFiles.list(this.#permit(request.path));
      case "open": {
        const file = await localFiles.open(this.#permit(request.path));
        return { handle: await this.#keep(this.#inputs, file), size: file.size };
      }
      case "read": {
        if (request.length > LONGEST_READ) throw new RangeError(`a read takes at most ${LONGEST_READ} bytes`);
        const bytes = Buffer.allocUnsafe(request.length);
        return bytes.subarray(0, await this.#inputs.get(request.handle)!.read(bytes, request.position));
      }
      case "close":
        return take(this.#inputs, request.handle)?.close();
      case "create":
        return this.#keep(this.#outputs, await localFiles.create(this.#permit(request.path)));
      case "write":
        return this.#outputs.get(request.handle)!.write(request.bytes);
      case "commit":
        return take(this.#outputs, request.handle)!.commit(request.revision);
      case "discard":
        return take(this.#outputs, request.handle)?.discard();
    }
  }

  /** Closes what the ranks left open, and drops what they did not commit. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const handle of this.#inputs.keys()) await take(this.#inputs, handle)!.close();
    for (const handle of this.#outputs.keys()) await take(this.#outputs, handle)!.discard();
  }

  async #keep<File>(files: Map<number, File>, file: File): Promise<number> {
    const handle = nextHandle++;
    files.set(handle, file);
    // The job may have ended while the file was being opened.
    if (this.#closed) await this.close();
    return handle;
  }

  #permit(path: string): string {
    const absolute = resolve(path);
    if (this.#allowed.some((allowed) => isWithin(absolute, allowed))) return path;
    throw new InputError(`a rank on another host asked for ${path}, which is not among the job's files`);
  }
}

function take<T>(files: Map<number, T>, handle: number): T | undefined {
  const file = files.get(handle);
  files.delete(handle);
  return file;
}
