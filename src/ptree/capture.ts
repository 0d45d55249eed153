import type { Communicator } from "../comm/index.ts";
import { InputError } from "../control/errors.ts";
import { withDuplicate } from "../parallel/index.ts";
import { onFirstRank } from "../table/agree.ts";
import {
  type ColumnRequest,
  cellAt,
  type Feeder,
  type Files,
  lengthOf,
  localFiles,
  type OpenOptions,
  type ReadSummary,
  type Table,
  type ValueType,
} from "../table/index.ts";
import { continueDataset, type NewRows } from "./dataset/append.ts";
import type { Catalog } from "./dataset/catalog.ts";
import type { Values } from "./dataset/columns.ts";
import { type DatasetFile, openDatasetFile, readHeader } from "./dataset/file.ts";
import { isDatasetHeader } from "./dataset/format.ts";
import { matchColumns, storedColumn } from "./dataset/schema.ts";
import { encodeSegments, writeDataset } from "./dataset/write.ts";
import { openSource } from "./sources/open.ts";

const PREVIEW_ROWS = 10;
const PREVIEW_LENGTH = 200;

export interface CaptureOptions extends OpenOptions {
  /** Adds the rows to the dataset, if there is one. */
  readonly append?: boolean;
  /** Puts the new dataset in the place of an earlier one. */
  readonly replace?: boolean;
  /** Columns to keep as they are written, whatever they look like: `zip,3-5`. */
  readonly text?: string | readonly string[];
  /** Columns that must be numbers, dates or times, even if that drops a leading zero or rounds to a double. */
  readonly numbers?: string | readonly string[];
  /** The SQL that gives the rows, when the source is a database. */
  readonly query?: string;
  /** How much of this rank's rows is sliced, from 0 to 1. */
  readonly onEncoding?: (fraction: number) => void;
}

export interface CaptureSummary {
  readonly dataset: string;
  /** In the dataset now. */
  readonly rows: number;
  readonly added: number;
  readonly bytes: number;
  readonly columns: readonly { readonly name: string; readonly type: ValueType; readonly missing: number }[];
  readonly read: ReadSummary;
}

/** The header of the dataset that is at the path now. Throws unless the options allow writing there. */
async function inspectTarget(files: Files, path: string, options: CaptureOptions): Promise<Uint8Array | undefined> {
  const status = await files.stat(path);
  let header: Buffer | undefined;
  if (status?.kind === "file") {
    const input = await files.open(path);
    header = await readHeader(input).finally(() => input.close());
  }
  if (status && !(header && isDatasetHeader(header))) {
    throw new InputError(`will not write ${path}: something that is not a dataset is already there`);
  }
  if (status && !options.append && !options.replace) {
    throw new InputError(`the dataset ${path} exists; add rows to it with --append, or start again with --replace`);
  }
  // A folder that takes no file should be known before a long read.
  await (await files.create(path)).discard();
  return header;
}

/** A few new rows say less about whether they have a header than the dataset does. */
function headerFor({ catalog }: DatasetFile): boolean | undefined {
  if (catalog.origin !== "csv") return undefined;
  return catalog.columns.some(({ name }, position) => name !== String(position + 1));
}

async function readRows(
  table: Table,
  earlier: DatasetFile | undefined,
  options: CaptureOptions,
): Promise<NewRows & { read: ReadSummary }> {
  const positions = earlier ? matchColumns(table, earlier, options.header === false) : [...table.columns.keys()];
  if (positions.length === 0) throw new InputError(`${table.name} has no columns`);
  const [text, numbers] = [options.text, options.numbers].map((list) => new Set(list ? table.select(list) : []));
  const held = (at: number): string | undefined => {
    const column = earlier?.catalog.columns[at];
    return column && column.missing < earlier!.rows ? column.kind : undefined;
  };
  const requests = positions.map((column, at): ColumnRequest => {
    const as = numbers.has(column) ? "number" : text.has(column) || held(at) === "text" ? "text" : "auto";
    return { column, as, otherwise: "text", exact: true };
  });
  const { columns: read, totalRows, summary } = await table.read(requests);
  const values = read as readonly Values[];
  // Asking for numbers makes the table name the line that holds something else.
  const strayed = requests.filter(({ as }, at) => as === "auto" && values[at].kind === "text" && held(at));
  if (strayed.length > 0) await table.read(strayed.map(({ column }) => ({ column, as: "number" })));
  const columns = positions.map((column, at) => {
    const info = table.columns[column];
    return storedColumn(values[at], text.has(column) ? { ...info, type: "text" } : info);
  });
  return { columns, values, totalRows, read: summary };
}

async function previewOf(comm: Communicator, values: readonly Values[]): Promise<Catalog["preview"]> {
  const own = Array.from({ length: Math.min(PREVIEW_ROWS, lengthOf(values[0])) }, (_, row) =>
    values
      .map((column) => cellAt(column, row))
      .map((cell) => (typeof cell === "string" ? cell.slice(0, PREVIEW_LENGTH) : cell)),
  );
  return (await comm.allgather(own)).flat();
}

/** Collective. Stores a file, a TIFF image, a database's answer to `options.query` or a feeder as the dataset at `path`. */
export function capture(
  comm: Communicator,
  source: string | Feeder,
  path: string,
  options: CaptureOptions = {},
): Promise<CaptureSummary> {
  return withDuplicate(comm, async (comm) => {
    const { files = localFiles, append, onEncoding = () => {} } = options;
    if (append && options.replace) throw new InputError("give either --append or --replace");
    let table: Table | undefined;
    let added: Awaited<ReturnType<typeof readRows>> | undefined;
    // Each further round means that another writer has committed. The source is read only once.
    for (let names: string | undefined; ; ) {
      const previous = await onFirstRank(comm, () => inspectTarget(files, path, options));
      const earlier = append && previous ? await openDatasetFile(comm, path, { files }) : undefined;
      try {
        table ??= await openSource(comm, source, {
          ...options,
          header: options.header ?? (earlier && headerFor(earlier)),
        });
        added ??= await readRows(table, earlier, options).finally(() => table!.close());
        const namesOf = ({ columns }: Pick<Catalog, "columns">): string =>
          JSON.stringify(columns.map(({ name }) => name));
        names ??= namesOf(earlier?.catalog ?? added);
        if (earlier && namesOf(earlier.catalog) !== names) {
          throw new InputError(`cannot append to ${path}: another writer has just given it other columns`);
        }
        const { columns, runs, kept } = earlier
          ? await continueDataset(comm, earlier, added)
          : { columns: added.columns, runs: [added.values], kept: [] };
        const preview = [...(earlier?.catalog.preview ?? []), ...(await previewOf(comm, added.values))].slice(
          0,
          PREVIEW_ROWS,
        );
        const bytes = await writeDataset(comm, path, files, {
          catalog: { columns, origin: earlier ? earlier.catalog.origin : table.format, preview },
          added: await encodeSegments(comm, columns, runs, onEncoding),
          previous: earlier?.header ?? previous,
          kept: earlier && { file: earlier, segments: kept },
        });
        if (bytes === undefined) continue;
        const shown = columns.map(({ name, type, missing }) => ({ name, type, missing }));
        const rows = (earlier?.rows ?? 0) + added.totalRows;
        return { dataset: path, rows, added: added.totalRows, bytes, columns: shown, read: added.read };
      } finally {
        await earlier?.close();
      }
    }
  });
}
