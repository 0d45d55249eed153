import type { AgentLink } from "../../src/control/agent-link.ts";
import { reviveError } from "../../src/control/error-report.ts";
import type { FileRequest, Order } from "../../src/control/protocol.ts";
import type { FileStatus, Files, InputFile, OutputFile } from "../../src/table/files.ts";
import type { Revision } from "../../src/table/revision.ts";

const BLOCK_BYTES = 256 * 1024;
/** Blocks under way at once, in either direction: enough to fill a gigabit link with 15 ms of delay. */
const WINDOW_BLOCKS = 8;

type Ask = <Answer>(request: FileRequest) => Promise<Answer>;

/** Its failure is met by whoever awaits it later, if anybody does. */
function unattended<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

function remoteInput(ask: Ask, handle: number, size: number): InputFile {
  const blocks = new Map<number, Promise<Uint8Array>>();
  let lastBlock = -2;
  let ahead = 0;

  // Reading ahead grows while reading is sequential, so that a look at the header fetches one block.
  const fetchFrom = (block: number, until: number): Promise<Uint8Array> => {
    if (block !== lastBlock) ahead = block === lastBlock + 1 ? Math.min(2 * ahead + 1, WINDOW_BLOCKS) : 0;
    lastBlock = block;
    for (const held of blocks.keys()) if (held < block || held > block + ahead) blocks.delete(held);
    for (let next = block; next <= block + ahead && next * BLOCK_BYTES < Math.min(size, until); next++) {
      if (blocks.has(next)) continue;
      blocks.set(next, unattended(ask({ call: "read", handle, position: next * BLOCK_BYTES, length: BLOCK_BYTES })));
    }
    return blocks.get(block)!;
  };

  const readExactly = async (into: Uint8Array, position: number): Promise<number> => {
    let filled = 0;
    while (filled < into.length) {
      const length = Math.min(into.length - filled, WINDOW_BLOCKS * BLOCK_BYTES);
      const piece = await ask<Uint8Array>({ call: "read", handle, position: position + filled, length });
      into.set(piece, filled);
      filled += piece.length;
      if (piece.length < length) break;
    }
    return filled;
  };

  return {
    size,
    async read(into: Uint8Array, position: number, until: number = size): Promise<number> {
      if (position >= until) return readExactly(into, position);
      let filled = 0;
      while (filled < into.length && position + filled < size) {
        const offset = (position + filled) % BLOCK_BYTES;
        const block = await fetchFrom(
          Math.floor((position + filled) / BLOCK_BYTES),
          Math.max(until, position + into.length),
        );
        const piece = block.subarray(offset, offset + into.length - filled);
        if (piece.length === 0) break;
        into.set(piece, filled);
        filled += piece.length;
      }
      return filled;
    },
    close: (): Promise<void> => ask({ call: "close", handle }),
  };
}

function remoteOutput(ask: Ask, handle: number): OutputFile {
  const writes: Promise<void>[] = [];
  return {
    async write(bytes: Uint8Array): Promise<void> {
      for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
        if (writes.length === WINDOW_BLOCKS) await writes.shift();
        writes.push(unattended(ask({ call: "write", handle, bytes: bytes.subarray(start, start + BLOCK_BYTES) })));
      }
    },
    async commit(revision?: Revision): Promise<boolean> {
      await Promise.all(writes);
      return ask({ call: "commit", handle, revision });
    },
    discard: (): Promise<void> => ask({ call: "discard", handle }),
  };
}

/** The launcher's files, as a rank on another host reaches them. */
export class LauncherFiles implements Files {
  readonly remote = true;
  readonly #link: AgentLink;
  readonly #waiting = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  #nextId = 0;

  constructor(link: AgentLink) {
    this.#link = link;
  }

  readonly #ask: Ask = <Answer>(request: FileRequest): Promise<Answer> => {
    const id = this.#nextId++;
    this.#link.report({ type: "file", id, request });
    return this.#link.awaiting(new Promise<Answer>((resolve, reject) => this.#waiting.set(id, { resolve, reject })));
  };

  settle({ id, value, error }: Extract<Order, { type: "fileReply" }>): void {
    const { resolve, reject } = this.#waiting.get(id)!;
    this.#waiting.delete(id);
    if (error) reject(reviveError(error));
    else resolve(value as never);
  }

  stat(path: string): Promise<FileStatus | undefined> {
    return this.#ask({ call: "stat", path });
  }

  list(path: string): Promise<string[]> {
    return this.#ask({ call: "list", path });
  }

  async open(path: string): Promise<InputFile> {
    const { handle, size } = await this.#ask<{ handle: number; size: number }>({ call: "open", path });
    return remoteInput(this.#ask, handle, size);
  }

  async create(path: string): Promise<OutputFile> {
    return remoteOutput(this.#ask, await this.#ask({ call: "create", path }));
  }
}
