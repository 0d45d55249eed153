import { createReadStream } from "node:fs";
import type { Communicator } from "../comm/index.ts";
import { InputError } from "../control/errors.ts";
import { withDuplicate } from "../parallel/index.ts";
import { onFirstRank, together } from "./agree.ts";
import type { ColumnRequest, Feeder } from "./feeder.ts";
import { looksLikeBed, openBed } from "./feeders/bed.ts";
import { openDelimited } from "./feeders/delimited.ts";
import { type Files, fileError, type InputFile, localFiles } from "./files.ts";
import { readShard } from "./read.ts";
import { Selector } from "./select.ts";
import { Spool } from "./spool.ts";
import { bytesAt, headOf, openText } from "./text/source.ts";
import {
  type ColumnsFor,
  DATASET_MAGIC,
  FORMATS,
  type Format,
  type OpenedFeeder,
  type OpenOptions,
  type Shard,
  type Table,
} from "./types.ts";
import { offsetsOf } from "./values/times.ts";

const STANDARD_INPUT = "-";
const ENDINGS: Readonly<Record<string, Format>> = {
  csv: "csv",
  bed: "bed",
  bedgraph: "bed",
  narrowpeak: "bed",
  broadpeak: "bed",
  arff: "arff",
  jsonl: "jsonl",
  ndjson: "jsonl",
  json: "jsonl",
  parquet: "parquet",
};

/** The ending that tells a file's format: csv for a.CSV.gz. */
export function endingOf(path: string): string {
  return /\.(\w+)$/.exec(path.toLowerCase().replace(/\.b?gz$/, ""))?.[1] ?? "";
}

function checkOptions({ format, decimal, dateOrder, skip, timezone }: OpenOptions): void {
  const choices: [string, string | undefined, readonly string[]][] = [
    ["--format", format, FORMATS],
    ["--decimal", decimal, [".", ","]],
    ["--date-order", dateOrder, ["dmy", "mdy", "ymd"]],
  ];
  for (const [option, value, allowed] of choices) {
    if (value !== undefined && !allowed.includes(value))
      throw new InputError(`${option} takes one of: ${allowed.join(" ")}`);
  }
  if (skip !== undefined && !(Number.isInteger(skip) && skip >= 0))
    throw new InputError("--skip takes a number of lines");
  if (timezone !== undefined) offsetsOf(timezone);
}

/** A pipe can be read only once, and only by rank 0, which gives every rank a copy. */
async function shareStream(comm: Communicator, path: string, name: string): Promise<InputFile> {
  const stream = (): AsyncIterable<Uint8Array> => (path === STANDARD_INPUT ? process.stdin : createReadStream(path));
  const chunks = comm.rank === 0 ? stream()[Symbol.asyncIterator]() : undefined;
  const spool = new Spool();
  try {
    for (let chunk: Uint8Array | undefined = new Uint8Array(); chunk; ) {
      const received = chunk;
      const next = await together(comm, () => {
        spool.write(received);
        return chunks?.next().catch((error) => Promise.reject(fileError("read", name, error)));
      });
      chunk = await comm.broadcast<Uint8Array | undefined>(next?.value);
    }
  } catch (error) {
    spool.close();
    throw error;
  }
  return spool;
}

async function kindOf(path: string, name: string, files: Files): Promise<"file" | "stream" | "dataset"> {
  const kind = path === STANDARD_INPUT ? "stream" : (await files.stat(path))?.kind;
  if (kind === undefined) throw new InputError(`cannot read ${name}: no such file`);
  if (kind === "folder") throw new InputError(`${name} is a folder, not a table`);
  if (kind === "stream") return kind;
  const file = await files.open(path);
  try {
    return (await bytesAt(file, 0, DATASET_MAGIC.length)).toString("latin1") === DATASET_MAGIC ? "dataset" : kind;
  } finally {
    await file.close();
  }
}

async function openEverywhere(comm: Communicator, path: string, name: string, files: Files): Promise<InputFile> {
  let file: InputFile | undefined;
  try {
    await together(comm, async () => {
      file = await files.open(path);
    });
    const sizes = await comm.allgather(file!.size);
    const odd = sizes.findIndex((size) => size !== sizes[0]);
    if (odd < 0) return file!;
    throw new InputError(
      `${name} is not the same file on every host: it has ${sizes[0]} bytes on rank 0 and ${sizes[odd]} on rank ${odd}`,
    );
  } catch (error) {
    await file?.close();
    throw error;
  }
}

function formatFromContent(start: string): Format {
  if (/^(?:\s*%.*[\r\n])*\s*@relation\s/i.test(start)) return "arff";
  if (/^\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:/.test(start)) return "jsonl";
  return looksLikeBed(start) ? "bed" : "csv";
}

async function openFeeder(
  comm: Communicator,
  file: InputFile,
  name: string,
  options: OpenOptions,
): Promise<OpenedFeeder> {
  const ending = endingOf(name);
  const stated = options.format ?? ENDINGS[ending];
  if (stated === "parquet" || (await bytesAt(file, 0, 5)).toString("latin1") === "PAR1\u0015") {
    const { openParquet } = await import("./feeders/parquet/index.ts");
    return { format: "parquet", feeder: await openParquet(file, name, options.preview ?? false) };
  }
  const source = await openText(comm, file, name, options.encoding);
  const format = stated ?? formatFromContent((await headOf(source, 32_768)).toString("latin1"));
  switch (format) {
    case "arff":
      return { format, feeder: await (await import("./feeders/arff/index.ts")).openArff(source, options) };
    case "jsonl":
      return {
        format,
        feeder: await (await import("./feeders/json-lines/index.ts")).openJsonLines(comm, source, options),
      };
    case "bed":
      return { format, feeder: await openBed(source, ending, options) };
    default:
      return { format, feeder: await openDelimited(source, ending, options) };
  }
}

function tableOf(comm: Communicator, { feeder, format }: OpenedFeeder, options: OpenOptions, file?: InputFile): Table {
  const selector = new Selector(
    feeder.name,
    feeder.columns.map(({ name }) => name),
  );
  let closed = false;
  return {
    name: feeder.name,
    format,
    columns: feeder.columns,
    preview: feeder.preview ?? [],
    column: (token: string): number => selector.column(token),
    select: (list: string | readonly string[]): number[] => selector.select(list),
    async read<const Requests extends readonly ColumnRequest[]>(
      requests: Requests,
    ): Promise<Shard<ColumnsFor<Requests>>> {
      if (closed) throw new InputError(`${feeder.name} is closed`);
      const shard = await withDuplicate(comm, (own) => readShard(own, comm, feeder, requests, options));
      return shard as Shard<ColumnsFor<Requests>>;
    },
    async close(): Promise<void> {
      if (closed) return;
      closed = true;
      await feeder.close?.();
      await file?.close();
    },
  };
}

/** Collective. Reads the head of a file ("-" is rank 0's standard input), or wraps a feeder. */
export async function openTable(
  comm: Communicator,
  source: string | Feeder,
  options: OpenOptions = {},
): Promise<Table> {
  checkOptions(options);
  if (typeof source !== "string") return tableOf(comm, { feeder: source }, options);
  const name = options.name ?? (source === STANDARD_INPUT ? "standard input" : source);
  return withDuplicate(comm, async (own) => {
    const { files = localFiles, openDataset } = options;
    const kind = await onFirstRank(own, () => kindOf(source, name, files));
    if (kind === "dataset") {
      if (!openDataset) throw new InputError(`${name} is a captured dataset; open it through tutti/table`);
      return tableOf(comm, await openDataset(own, source, options), options);
    }
    const file = await (kind === "stream" ? shareStream(own, source, name) : openEverywhere(own, source, name, files));
    try {
      return tableOf(comm, await together(own, () => openFeeder(own, file, name, options)), options, file);
    } catch (error) {
      await file.close();
      throw error;
    }
  });
}
