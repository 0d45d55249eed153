import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { InputError } from "../../src/control/errors.ts";
import { sizeInBytes } from "../jobs/datasets.ts";
import { flush } from "./folder.ts";
import { newId, type Records } from "./records.ts";
import { Refusal } from "./refusal.ts";
import type { Upload } from "./types.ts";

const LONGEST_NAME_BYTES = 255;

/** What the client says of a file before it sends it. */
export interface Announcement {
  readonly name: unknown;
  readonly sha256: unknown;
  readonly bytes?: number;
}

function checkName(name: unknown): asserts name is string {
  if (typeof name !== "string" || name === "") throw new InputError("an upload needs its file's name: ?name=sales.csv");
  if (/[/\p{Cc}]|^\.\.?$/u.test(name) || Buffer.byteLength(name) > LONGEST_NAME_BYTES) {
    throw new InputError(`a file's name has up to ${LONGEST_NAME_BYTES} bytes, and no folder or control character`);
  }
}

export class Uploads {
  constructor(
    readonly records: Records<Upload>,
    readonly maxBytes: number,
  ) {}

  pathOf({ id, name }: Pick<Upload, "id" | "name">): string {
    return this.records.pathOf(id, name);
  }

  /** Stores all of the body, or nothing. */
  async receive(body: Readable, { name, sha256: expected, bytes: announced = 0 }: Announcement): Promise<Upload> {
    checkName(name);
    if (expected !== undefined && !(typeof expected === "string" && /^[0-9a-f]{64}$/i.test(expected))) {
      throw new InputError("sha256 must be 64 hexadecimal digits");
    }
    const checkSize = (size: number): void => {
      if (size <= this.maxBytes) return;
      throw new Refusal(413, `${name} is over this server's limit of ${sizeInBytes(this.maxBytes)} (--max-upload)`);
    };
    checkSize(announced);

    const id = newId();
    const path = this.pathOf({ id, name });
    const hash = createHash("sha256");
    let bytes = 0;
    async function* checked(): AsyncIterable<Buffer> {
      // The connection must stay up for a refusal to reach the client.
      for await (const chunk of body.iterator({ destroyOnReturn: false })) {
        bytes += chunk.length;
        checkSize(bytes);
        hash.update(chunk);
        yield chunk;
      }
    }
    try {
      await this.records.makeFolder(id);
      await pipeline(checked, createWriteStream(path, { flush: true, highWaterMark: 2 ** 20 }));
      const sha256 = hash.digest("hex");
      if (expected !== undefined && expected.toLowerCase() !== sha256) {
        throw new InputError(`${name} arrived with the SHA-256 ${sha256}, not ${expected}; send it again`);
      }
      await flush(dirname(path));
      const upload = { id, name, bytes, sha256, received: new Date().toISOString() };
      await this.records.save(upload);
      return upload;
    } catch (error) {
      await this.records.remove(id);
      throw error;
    }
  }
}
