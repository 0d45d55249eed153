// Nothing that a header points to is ever overwritten, so an open dataset stays as it was found, whatever writers do.
import { crc32 } from "node:zlib";
import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { type Files, type InputFile, localFiles, together } from "../../table/index.ts";
import type { HostCache } from "./cache.ts";
import { type Catalog, decodeCatalog, rowsOf, type SegmentEntry } from "./catalog.ts";
import { type Block, damaged, decodeHeader, HEADER_BYTES } from "./format.ts";

export interface DatasetOptions {
  /** `context.files` of a launched job, which lets ranks open a dataset that their host cannot see. */
  readonly files?: Files;
  /** Names the dataset in messages in place of its path. */
  readonly name?: string;
}

export async function readHeader(input: InputFile): Promise<Buffer> {
  const header = Buffer.alloc(HEADER_BYTES);
  return header.subarray(0, await input.read(header, 0, 0));
}

async function fill(input: InputFile, into: Uint8Array, position: number, checksum: number): Promise<boolean> {
  return (await input.read(into, position, 0)) === into.length && crc32(into) === checksum;
}

/** One committed state of a dataset. */
export class DatasetFile {
  readonly rows: number;

  constructor(
    readonly name: string,
    readonly input: InputFile,
    readonly header: Buffer,
    readonly catalog: Catalog,
    /** Where the committed bytes end. */
    readonly end: number,
    private readonly cache: HostCache | undefined,
  ) {
    this.rows = rowsOf(catalog.segments);
  }

  /** The same rows, read as wider types. */
  withColumns(columns: Catalog["columns"]): DatasetFile {
    return new DatasetFile(this.name, this.input, this.header, { ...this.catalog, columns }, this.end, this.cache);
  }

  /** Reads and checks a block of a segment. `what` names the block if it is damaged. */
  async read(segment: SegmentEntry, { offset, checksum }: Block, into: Uint8Array, what: () => string): Promise<void> {
    if (this.cache?.read(segment.id, offset, into) && crc32(into) === checksum) return;
    const isSound = await fill(this.input, into, segment.offset + offset, checksum);
    if (!isSound) throw this.damageIn(segment, `${what()} fails its checksum`);
    this.cache?.write(segment.id, offset, into);
  }

  damageIn(segment: SegmentEntry, what: string): InputError {
    const first = rowsOf(this.catalog.segments.slice(0, this.catalog.segments.indexOf(segment)));
    return damaged(this.name, `${what} in rows ${first + 1} to ${first + segment.rows}`);
  }

  async close(): Promise<void> {
    this.cache?.close();
    await this.input.close();
  }
}

async function openInput(files: Files, path: string, name: string): Promise<InputFile> {
  const status = await files.stat(path);
  if (!status) throw new InputError(`cannot read ${name}: no such dataset`);
  if (status.kind !== "file") throw new InputError(`${name} is a ${status.kind}, and a dataset is a file`);
  return files.remote ? lasting(await files.open(path), () => files.open(path)) : files.open(path);
}

/** A launcher closes its files when a job ends, and a store may outlive the job. Checksums show if the file is another. */
function lasting(first: InputFile, open: () => Promise<InputFile>): InputFile {
  let current = Promise.resolve(first);
  return {
    size: first.size,
    async read(into: Uint8Array, position: number, until?: number): Promise<number> {
      const used = current;
      try {
        return await (await used).read(into, position, until);
      } catch {
        if (current === used) current = open();
        return (await current).read(into, position, until);
      }
    },
    close: () =>
      current.then(
        (file) => file.close(),
        () => {},
      ),
  };
}

async function readState(input: InputFile, header: Buffer, name: string, files: Files): Promise<DatasetFile> {
  const { offset, length, checksum } = decodeHeader(header, name);
  const end = offset + length;
  if (end > input.size) throw damaged(name, `it is cut short, at ${input.size} of ${end} bytes`);
  const bytes = Buffer.allocUnsafe(length);
  if (!(await fill(input, bytes, offset, checksum))) throw damaged(name, "its catalog fails its checksum");
  const cache = files.remote ? new (await import("./cache.ts")).HostCache() : undefined;
  return new DatasetFile(name, input, header, decodeCatalog(bytes, offset, name), end, cache);
}

/** Collective. Every rank gets the state whose header rank 0 read. */
export async function openDatasetFile(
  comm: Communicator,
  path: string,
  { files = localFiles, name = path }: DatasetOptions = {},
): Promise<DatasetFile> {
  for (let earlier: Buffer | undefined; ; ) {
    let input: InputFile | undefined;
    let header: Buffer | undefined;
    try {
      const own = await together(comm, async () => {
        input = await openInput(files, path, name);
        return comm.rank === 0 ? readHeader(input) : undefined;
      });
      header = Buffer.from(await comm.broadcast(own?.toString("hex") ?? ""), "hex");
      return await together(comm, () => readState(input!, header!, name, files));
    } catch (error) {
      await input?.close();
      // A commit in between looks like damage, but only damage shows the same header twice.
      if (!header || !(error instanceof InputError) || earlier?.equals(header)) throw error;
      earlier = header;
    }
  }
}
