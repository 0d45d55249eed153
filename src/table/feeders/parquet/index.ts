import { gunzipSync } from "node:zlib";
import {
  type AsyncBuffer,
  type Compressors,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type RowGroup,
} from "hyparquet";
import { snappyUncompressor } from "hysnappy";
import { InputError, TuttiError } from "../../../control/errors.ts";
import { blockRange } from "../../../parallel/index.ts";
import type { Cell, Vector } from "../../columns.ts";
import type { Batch, Feeder, Part } from "../../feeder.ts";
import type { InputFile } from "../../files.ts";
import { bytesAt } from "../../text/source.ts";
import { lengthOf, textsOf } from "../../vectors.ts";
import { PREVIEW_ROWS } from "../text.ts";
import { ChunkReader, isCommon } from "./chunk.ts";
import { decoderFor } from "./decoders.ts";

const PARSERS = {
  timestampFromNanoseconds: (time: bigint): bigint => time,
  stringFromBytes: (bytes: Uint8Array): Uint8Array => bytes,
  jsonFromBytes: (bytes: Uint8Array): Uint8Array => bytes,
};

async function decoding<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof TuttiError) throw error;
    throw new InputError(`cannot read ${name} as Parquet: ${(error as Error).message}`, { cause: error });
  }
}

async function compressorsFor({ row_groups: groups }: FileMetaData): Promise<Compressors> {
  const common: Compressors = {
    SNAPPY: snappyUncompressor(),
    GZIP: (bytes, maxOutputLength) => gunzipSync(bytes, { maxOutputLength }),
  };
  const codecs = groups.flatMap(({ columns }) => columns.map(({ meta_data }) => meta_data?.codec ?? ""));
  if (codecs.every((codec) => codec in common || codec === "UNCOMPRESSED")) return common;
  // These take a while to load.
  return { ...(await import("hyparquet-compressors")).compressors, ...common };
}

async function feederOf(input: InputFile, name: string): Promise<Feeder & { first(): AsyncIterable<Batch> }> {
  const file: AsyncBuffer = {
    byteLength: input.size,
    slice: async (start: number, end: number = input.size): Promise<ArrayBuffer> =>
      (await bytesAt(input, start, end - start)).buffer as ArrayBuffer,
  };
  const metadata = await parquetMetadataAsync(file);
  const elements = parquetSchema(metadata).children.map(({ element }) => element);
  const decoders = elements.map(decoderFor);
  const compressors = await compressorsFor(metadata);
  const scan = await parquetScan({ file, metadata, compressors, parsers: PARSERS });
  const reader = new ChunkReader(compressors);
  const chunkAt = new Map(
    metadata.row_groups[0]?.columns.map(({ meta_data }, at) => [meta_data?.path_in_schema[0], at]),
  );

  /** The rows from `from` up to `to` of a group that starts at `first`. */
  async function vectorOf(group: RowGroup, first: number, column: number, from: number, to: number): Promise<Vector> {
    const [element, { convert, direct }] = [elements[column], decoders[column]];
    const about = group.columns[chunkAt.get(element.name)!].meta_data!;
    if (direct && isCommon(about)) {
      const start = Number(about.dictionary_page_offset || about.data_page_offset);
      const bytes = await bytesAt(input, start, Number(about.total_compressed_size));
      const vector = direct(reader, { bytes, about, element, from, to });
      if (vector) return vector;
    }
    return convert(await scan.readColumn({ column: element.name, rowStart: first + from, rowEnd: first + to }));
  }

  async function* batches(
    columns: readonly number[],
    start: number,
    end: number,
    progress?: Part["progress"],
  ): AsyncGenerator<Batch> {
    let next = 0;
    for (const group of metadata.row_groups) {
      const first = next;
      next += Number(group.num_rows);
      const [from, to] = [Math.max(start, first) - first, Math.min(end, next) - first];
      if (from >= to) continue;
      const batch: Vector[] = [];
      for (const column of columns) batch.push(await decoding(name, () => vectorOf(group, first, column, from, to)));
      progress?.((first + to - start) / (end - start));
      yield batch;
    }
  }

  return {
    name,
    format: "Parquet",
    columns: elements.map((element, position) => ({ name: element.name, type: decoders[position].type })),
    first: () => batches([...elements.keys()], 0, PREVIEW_ROWS),
    read({ comm, requests, progress }: Part): AsyncIterable<Batch> {
      const { start, end } = blockRange(comm, Number(metadata.num_rows));
      return batches(
        requests.map(({ column }) => column),
        start,
        end,
        progress,
      );
    },
  };
}

export async function openParquet(input: InputFile, name: string, previewed: boolean): Promise<Feeder> {
  const { first, ...feeder } = await decoding(name, () => feederOf(input, name));
  const preview: Cell[][] = [];
  for await (const batch of previewed ? first() : []) {
    const columns = batch.map((vector, position) =>
      textsOf(vector, 0, lengthOf(vector), feeder.columns[position].type),
    );
    preview.push(...columns[0].map((_, row) => columns.map((cells) => cells[row])));
  }
  return { ...feeder, preview };
}
