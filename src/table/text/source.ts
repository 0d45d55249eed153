import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { onFirstRank } from "../agree.ts";
import type { InputFile } from "../files.ts";
import { canonicalEncoding, encodingOf, UTF8 } from "./encoding.ts";

/** Fills the array from where the last call ended, short only at the end. */
export interface ByteReader {
  read(into: Uint8Array): Promise<number> | number;
  close?(): Promise<unknown>;
}

/** A file as UTF-8, whatever it is stored as. Positions count bytes of that UTF-8. */
export interface TextSource {
  readonly name: string;
  /** An estimate, for a compressed or re-encoded file. */
  readonly size: number;
  readonly encoding: string;
  readonly compressed: boolean;
  /** `until` is about where the reading will end, if it is to go on for long. */
  from(position: number, until?: number): ByteReader;
}

type Chunks = AsyncIterable<Uint8Array>;

const CHUNK_BYTES = 256 * 1024;
const SAMPLE_BYTES = 1024 * 1024;
const GZIP_SAMPLE_BYTES = 64 * 1024;
const UNSUPPORTED = [
  ["895455545449", "a captured dataset, which must be named as a file and not piped"],
  ["504b0304", "a workbook or a ZIP archive; save the sheet as CSV, or unpack it"],
  ["d0cf11e0", "an Excel workbook; save the sheet as CSV"],
  ["28b52ffd", "compressed with zstd; unpack it into a pipe, and name - as the file"],
  ["fd377a58", "compressed with xz; unpack it into a pipe, and name - as the file"],
  ["425a68393141", "compressed with bzip2; unpack it into a pipe, and name - as the file"],
];

export async function bytesAt(file: InputFile, position: number, length: number, until: number = 0): Promise<Buffer> {
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(length, file.size - position)));
  return bytes.subarray(0, await file.read(bytes, position, until));
}

export async function headOf(source: Pick<TextSource, "from">, length: number): Promise<Buffer> {
  const reader = source.from(0);
  const bytes = Buffer.allocUnsafeSlow(length);
  try {
    return bytes.subarray(0, await reader.read(bytes));
  } finally {
    await reader.close?.();
  }
}

async function* stored(file: InputFile): Chunks {
  for (let position = 0; position < file.size; position += CHUNK_BYTES)
    yield await bytesAt(file, position, CHUNK_BYTES, file.size);
}

function damaged(name: string, error: unknown): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  return code?.startsWith("Z_") ? new InputError(`${name} is a damaged gzip file: ${message}`) : error;
}

async function* inflated(file: InputFile, name: string): Chunks {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  // With room for several chunks, zlib's thread works on the next while this one is parsed.
  const options = { chunkSize: SAMPLE_BYTES, readableHighWaterMark: 4 * SAMPLE_BYTES };
  try {
    yield* pipeline(stored(file), createGunzip(options), () => {});
  } catch (error) {
    throw damaged(name, error);
  }
}

/** Bytes that do not decode end the text with one that is not UTF-8, so that the scanner reports their line. */
async function* transcoded(chunks: Chunks, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk: Uint8Array, stream: boolean): Buffer => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream }));
    } catch {
      const [readable] = new TextDecoder(encoding).decode(chunk).split("\ufffd", 1);
      return Buffer.concat([Buffer.from(readable), Buffer.of(0xfe)]);
    }
  };
  for await (const chunk of chunks) {
    const text = decode(chunk, true);
    yield text;
    if (text.at(-1) === 0xfe) return;
  }
  yield decode(new Uint8Array(), false);
}

/** A stream has no way into its middle but through all that comes before. */
function streamReader(chunks: Chunks, position: number): ByteReader {
  const iterator = chunks[Symbol.asyncIterator]();
  let rest: Uint8Array = new Uint8Array();
  let unwanted = position;
  return {
    async read(into: Uint8Array): Promise<number> {
      let filled = 0;
      while (filled < into.length) {
        if (rest.length === 0) {
          const { done, value } = await iterator.next();
          if (done) break;
          rest = value.subarray(Math.min(unwanted, value.length));
          unwanted -= value.length - rest.length;
        }
        const count = Math.min(rest.length, into.length - filled);
        into.set(rest.subarray(0, count), filled);
        rest = rest.subarray(count);
        filled += count;
      }
      return filled;
    },
    close: async (): Promise<unknown> => iterator.return?.(),
  };
}

function fileReader(file: InputFile, position: number, until: number): ByteReader {
  let at = position;
  return {
    async read(into: Uint8Array): Promise<number> {
      const count =
        at < file.size ? await file.read(into.subarray(0, Math.min(into.length, file.size - at)), at, until) : 0;
      at += count;
      return count;
    },
  };
}

/** The head of a gzip file, and about how long the whole is. */
async function sampleGzip(file: InputFile, name: string): Promise<{ sample: Buffer; size: number }> {
  const { gunzipSync, constants } = await import("node:zlib");
  const packed = await bytesAt(file, 0, GZIP_SAMPLE_BYTES);
  const trailer = await bytesAt(file, Math.max(0, file.size - 4), 4);
  try {
    const sample = gunzipSync(packed, { finishFlush: constants.Z_SYNC_FLUSH });
    const estimate = (sample.length / packed.length) * file.size;
    // The trailer holds the length of the last member only, modulo 2^32.
    const stated = trailer.length === 4 ? trailer.readUInt32LE() : 0;
    const size = stated > estimate / 2 && stated < estimate * 8 ? stated : Math.ceil(estimate);
    return { sample: sample.subarray(0, SAMPLE_BYTES), size };
  } catch (error) {
    throw damaged(name, error);
  }
}

interface Survey {
  /** In bytes of UTF-8, about. */
  readonly size: number;
  readonly encoding: string;
  readonly compressed: boolean;
  /** The length of a UTF-8 byte-order mark. */
  readonly mark: number;
}

async function surveyFile(file: InputFile, name: string, statedEncoding: string | undefined): Promise<Survey> {
  const start = await bytesAt(file, 0, SAMPLE_BYTES);
  const magic = start.toString("hex", 0, 6);
  const unsupported = UNSUPPORTED.find(([signature]) => magic.startsWith(signature));
  if (unsupported) throw new InputError(`${name} is ${unsupported[1]}`);

  const compressed = magic.startsWith("1f8b");
  const { sample, size } = compressed ? await sampleGzip(file, name) : { sample: start, size: file.size };
  const encoding = canonicalEncoding(statedEncoding ?? (await encodingOf(sample, name)), name);
  const mark = encoding === UTF8 && sample.toString("hex", 0, 3) === "efbbbf" ? 3 : 0;
  return { size: encoding.startsWith("UTF-16") ? Math.ceil(size / 2) : size - mark, encoding, compressed, mark };
}

/** Collective. */
export async function openText(
  comm: Communicator,
  file: InputFile,
  name: string,
  statedEncoding?: string,
): Promise<TextSource> {
  const { mark, ...about } = await onFirstRank(comm, () => surveyFile(file, name, statedEncoding));
  const bytes = (): Chunks => (about.compressed ? inflated(file, name) : stored(file));
  const from = (position: number, until: number = 0): ByteReader => {
    if (about.encoding !== UTF8) return streamReader(transcoded(bytes(), about.encoding), position);
    return about.compressed ? streamReader(bytes(), mark + position) : fileReader(file, mark + position, until);
  };
  return { ...about, name, from };
}
