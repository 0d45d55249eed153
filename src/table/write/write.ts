// Rank 0 alone touches the output. The others render their rows at the same time into spools, and hand them over in turn.
import { dirname } from "node:path";
import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { withDuplicate } from "../../parallel/index.ts";
import { pacer, together } from "../agree.ts";
import { localFiles, type OutputFile } from "../files.ts";
import { Spool } from "../spool.ts";
import type { OutputBatch, WriteOptions } from "../types.ts";
import type { OutputFormat } from "./render.ts";

const ENDINGS: Readonly<Record<string, OutputFormat>> = { csv: "csv", tsv: "tsv", jsonl: "jsonl", ndjson: "jsonl" };
const MESSAGE_BYTES = 512 * 1024;

type Batches = Iterable<OutputBatch> | AsyncIterable<OutputBatch>;
type Sink = Pick<OutputFile, "write">;

function formatOf(path: string): OutputFormat {
  const ending = /\.([a-z]+)$/.exec(path.toLowerCase())?.[1] ?? "";
  if (Object.hasOwn(ENDINGS, ending)) return ENDINGS[ending];
  throw new InputError(`cannot tell what to write to ${path}: its name must end in .csv, .tsv or .jsonl`);
}

/** Throws now what `writeTable` would throw about its path. */
export async function checkOutput(path: string, { inputs = [], files = localFiles }: WriteOptions = {}): Promise<void> {
  formatOf(path);
  const [target, folder] = await Promise.all([files.stat(path), files.stat(dirname(path))]);
  if (folder?.kind !== "folder") throw new InputError(`cannot write ${path}: there is no folder ${dirname(path)}`);
  if (!target) return;
  if (target.kind !== "file") throw new InputError(`cannot write ${path}: it is not a regular file`);
  for (const input of inputs) {
    // An input may also be a URL, or standard input with a file behind it.
    const status = await files.stat(input === "-" ? "/dev/stdin" : input).catch(() => undefined);
    if (status?.identity === target.identity || status?.identity === folder.identity) {
      throw new InputError(
        `will not write ${path}: it is ${status.kind === "folder" ? "part of " : ""}the input ${input}`,
      );
    }
  }
}

/** A second key of the same name would hide the first. */
function distinct(names: readonly string[]): string[] {
  const taken = new Set(names);
  const seen = new Set<string>();
  return names.map((name) => {
    let unique = name;
    for (let count = 2; seen.has(unique) || (unique !== name && taken.has(unique)); count++)
      unique = `${name}_${count}`;
    seen.add(unique);
    return unique;
  });
}

async function renderInto(
  sink: Sink,
  format: OutputFormat,
  names: readonly string[],
  headed: boolean,
  batches: Batches,
  raw: boolean,
): Promise<number> {
  const { Renderer, rowsOf } = await import("./render.ts");
  const renderer = new Renderer(format, distinct(names), raw);
  const pace = pacer();
  const write = async (batch: OutputBatch): Promise<void> => {
    for (const bytes of renderer.render(batch)) {
      await sink.write(bytes);
      await pace();
    }
  };
  if (headed && format !== "jsonl") await write(names.map((name) => [name]));
  let rows = 0;
  for await (const batch of batches) {
    const lengths = batch.map(rowsOf);
    if (batch.length !== names.length || lengths.some((length) => length !== lengths[0])) {
      throw new InputError(
        `a batch to write needs ${names.length} vectors of one length, and has lengths [${lengths}]`,
      );
    }
    await write(batch);
    rows += lengths[0];
  }
  return rows;
}

async function handOver(comm: Communicator, spool: Spool): Promise<void> {
  const buffer = new Uint8Array(MESSAGE_BYTES);
  // Each piece is asked for, so nothing piles up at rank 0 if its disk is slow.
  for (let position = 0; await comm.recv(0); position += MESSAGE_BYTES) {
    await comm.send(buffer.subarray(0, spool.read(buffer, position)), 0);
  }
}

async function collect(comm: Communicator, output: Sink, sizes: readonly number[]): Promise<void> {
  const into = new Uint8Array(MESSAGE_BYTES);
  const others = Array.from({ length: comm.size - 1 }, (_, index) => index + 1);
  try {
    for (const rank of others) {
      if (sizes[rank] > 0) await comm.send(true, rank);
      for (let left = sizes[rank]; left > 0; left -= MESSAGE_BYTES) {
        const bytes = await comm.recv<Uint8Array>(rank, { into });
        if (left > MESSAGE_BYTES) await comm.send(true, rank);
        await output.write(bytes);
      }
    }
  } finally {
    await Promise.all(others.map((rank) => comm.send(false, rank)));
  }
}

/** Collective. Writes every rank's batches in rank order, whole or not at all, and returns the number of rows. */
export function writeTable(
  comm: Communicator,
  path: string,
  names: readonly string[],
  batches: Batches,
  options: WriteOptions = {},
): Promise<number> {
  return withDuplicate(comm, async (comm) => {
    const format = formatOf(path);
    if (names.length === 0) throw new InputError(`cannot write ${path}: a table needs a column`);
    const output = await together(comm, async () => {
      if (comm.rank > 0) return undefined;
      await checkOutput(path, options);
      return (options.files ?? localFiles).create(path);
    });
    const spool = output ? undefined : new Spool();
    try {
      const rows = await together(comm, () =>
        renderInto(output ?? spool!, format, names, comm.rank === 0, batches, options.raw ?? false),
      );
      const parts = await comm.allgather({ rows, bytes: spool?.size ?? 0 });
      await together(comm, () =>
        output
          ? collect(
              comm,
              output,
              parts.map(({ bytes }) => bytes),
            )
          : handOver(comm, spool!),
      );
      await together(comm, () => output?.commit());
      return parts.reduce((sum, part) => sum + part.rows, 0);
    } catch (error) {
      await output?.discard();
      throw error;
    } finally {
      spool?.close();
    }
  });
}
