// Every rank encodes whole segments, and rank 0 writes them. All segments but the last are full, so a capture's bytes do
// not depend on the ranks, and an append encodes only the new rows and that last segment.
import type { Communicator } from "../../comm/index.ts";
import { sum } from "../../parallel/index.ts";
import { pacer } from "../../table/agree.ts";
import { type Files, lengthOf, type OutputFile, together } from "../../table/index.ts";
import { SEGMENT_ROWS } from "../slice.ts";
import { type Catalog, encodeCatalog, type SegmentEntry, type StoredColumn } from "./catalog.ts";
import { concatenate, type Run, rowsBetween, type Values } from "./columns.ts";
import { type EncodedSegment, SegmentEncoder } from "./encode.ts";
import type { DatasetFile } from "./file.ts";
import { damaged, encodeHeader, HEADER_BYTES } from "./format.ts";

/** An append writes a new file once the bytes that no longer count would exceed this part of those that it keeps. */
const MAX_WASTE = 0.25;
const COPY_BYTES = 2 ** 20;

/** The rows from `from` up to `to` of some runs laid end to end. Only rows of several runs are copied. */
function cutOut(columns: readonly StoredColumn[], runs: readonly Run[], from: number, to: number): Values[] {
  let end = 0;
  const pieces = runs.flatMap((run) => {
    const start = end;
    end += lengthOf(run[0]);
    const [first, last] = [Math.max(from, start) - start, Math.min(to, end) - start];
    return first < last ? [run.map((values) => rowsBetween(values, first, last))] : [];
  });
  return pieces.length === 1
    ? pieces[0]
    : columns.map((column, at) =>
        concatenate(
          column,
          pieces.map((piece) => piece[at]),
        ),
      );
}

function rowsIn(runs: readonly Run[]): number {
  return sum(runs.map(([first]) => lengthOf(first)));
}

/** Collective. Cuts the rows of all ranks, in rank order, into segments. Each goes to the rank that has its first row. */
export async function encodeSegments(
  comm: Communicator,
  columns: readonly StoredColumn[],
  own: readonly Run[],
  progress: (fraction: number) => void,
): Promise<EncodedSegment[]> {
  const lengths = await comm.allgather(rowsIn(own));
  const starts = [0];
  for (const length of lengths) starts.push(starts.at(-1)! + length);
  const cut = starts[comm.rank] % SEGMENT_ROWS;
  const surplus = cut === 0 ? 0 : Math.min(lengths[comm.rank], SEGMENT_ROWS - cut);
  const owner = starts.findIndex((start) => start > starts[comm.rank] - cut) - 1;
  // Copies, as a view would take its whole buffer along.
  const head = (): Run => cutOut(columns, own, 0, surplus).map((values, at) => concatenate(columns[at], [values]));
  const arrived = await comm.alltoall(lengths.map((_, rank) => (rank === owner && surplus > 0 ? head() : undefined)));
  const runs = [...own, ...arrived.filter((run) => run !== undefined)];

  return together(comm, async () => {
    const encoder = new SegmentEncoder();
    const pace = pacer();
    const segments: EncodedSegment[] = [];
    for (let from = surplus, rows = rowsIn(runs); from < rows; from += SEGMENT_ROWS) {
      const to = Math.min(from + SEGMENT_ROWS, rows);
      segments.push(encoder.encode(cutOut(columns, runs, from, to)));
      progress(to / rows);
      await pace();
    }
    return segments;
  });
}

export interface Change {
  readonly catalog: Omit<Catalog, "segments">;
  /** This rank's new segments. */
  readonly added: readonly EncodedSegment[];
  /** The header of the file that is there now, if any. */
  readonly previous?: Uint8Array;
  /** The segments that stay, and their file. */
  readonly kept?: { readonly file: DatasetFile; readonly segments: readonly SegmentEntry[] };
}

function bytesOf(segments: readonly SegmentEntry[]): number {
  return sum(segments.map(({ length }) => length));
}

function placed(entries: readonly Omit<SegmentEntry, "offset">[], start: number): SegmentEntry[] {
  let end = start;
  return entries.map(({ id, rows, length, directoryLength, directoryChecksum }) => {
    end += length;
    return { id, rows, offset: end - length, length, directoryLength, directoryChecksum };
  });
}

/** Their checksums go with them, so damage in the old file is still found in the new one. */
async function copySegments(output: OutputFile, { file, segments }: NonNullable<Change["kept"]>): Promise<void> {
  const buffer = new Uint8Array(COPY_BYTES);
  const pace = pacer();
  for (const { offset, length } of segments) {
    for (let done = 0; done < length; done += COPY_BYTES) {
      const bytes = buffer.subarray(0, length - done);
      if ((await file.input.read(bytes, offset + done)) < bytes.length) throw damaged(file.name, "it is cut short");
      await output.write(bytes);
      await pace();
    }
  }
}

/** Collective. Returns the file's new size, or `undefined`, with nothing changed, if another writer came first. */
export async function writeDataset(
  comm: Communicator,
  path: string,
  files: Files,
  { catalog, added, previous, kept }: Change,
): Promise<number | undefined> {
  const entriesByRank = await comm.allgather(added.map(({ entry }) => entry));
  const entries = entriesByRank.flat();
  const inPlace = kept !== undefined && kept.file.end <= (1 + MAX_WASTE) * bytesOf(kept.segments);
  const start = inPlace ? kept.file.end : HEADER_BYTES;
  const written = placed(inPlace ? entries : [...(kept?.segments ?? []), ...entries], start);
  const catalogBytes = encodeCatalog({ ...catalog, segments: inPlace ? [...kept.segments, ...written] : written });
  const catalogAt = start + bytesOf(written);
  const header = encodeHeader(catalogBytes, catalogAt);

  const output = await together(comm, () => (comm.rank === 0 ? files.create(path) : undefined));
  try {
    await together(comm, async () => {
      if (!output || inPlace) return;
      await output.write(header);
      if (kept) await copySegments(output, kept);
    });
    for (const [rank, { length }] of entriesByRank.entries()) {
      for (let index = 0; index < length; index++) {
        if (comm.rank === rank && rank > 0) await comm.send(added[index].bytes, 0);
        const bytes = output && (rank === 0 ? added[index].bytes : await comm.recv<Uint8Array>(rank));
        await together(comm, () => output?.write(bytes!));
      }
    }
    const committed = await together(comm, async () => {
      await output?.write(catalogBytes);
      return output?.commit({ previous, append: inPlace ? { at: start, head: header } : undefined });
    });
    return (await comm.broadcast(committed)) ? catalogAt + catalogBytes.length : undefined;
  } catch (error) {
    await output?.discard();
    throw error;
  }
}
