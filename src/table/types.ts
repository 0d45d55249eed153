import type { Communicator } from "../comm/index.ts";
import type { CategoryColumn, Cell, Column, NumberArray, NumberColumn, TextColumn, Vector } from "./columns.ts";
import type { ColumnInfo, ColumnRequest, Feeder } from "./feeder.ts";
import type { Files } from "./files.ts";

export const FORMATS = ["csv", "bed", "arff", "jsonl", "parquet"] as const;
export type Format = (typeof FORMATS)[number];

/** What the input options of a command say. Each is worked out from the file when it is left out. */
export interface InputOptions {
  readonly format?: Format;
  readonly header?: boolean;
  /** One character, or `tab` or `space` (runs of blanks). */
  readonly delimiter?: string;
  readonly encoding?: string;
  /** Replaces the default list. An empty cell is always missing. */
  readonly missing?: readonly string[];
  /** The decimal mark. The other one may group thousands. */
  readonly decimal?: "." | ",";
  /** How to read 03/04/2020. */
  readonly dateOrder?: "dmy" | "mdy" | "ymd";
  /** The zone of times that name none: `UTC`, `+02:00` or `Europe/Paris`. */
  readonly timezone?: string;
  /** Lines to pass over at the top of the file. */
  readonly skip?: number;
}

/** The first bytes of a captured dataset. */
export const DATASET_MAGIC = "\x89TUTTI\r\n";

export interface OpenedFeeder {
  readonly feeder: Feeder;
  readonly format?: Format;
}

export interface OpenOptions extends InputOptions {
  /** Collective. Opens a captured dataset, which a layer above this one understands. */
  readonly openDataset?: (comm: Communicator, path: string, options: OpenOptions) => Promise<OpenedFeeder>;
  readonly files?: Files;
  /** Names the source in messages in place of its path, and lends its ending. */
  readonly name?: string;
  /** Asks for a preview even where it is costly: in Parquet it means decoding a whole row group. */
  readonly preview?: boolean;
  /** Called now and then during a read with how much of this rank's part is done, from 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

/** The same on every rank, and for every rank count. */
export interface ReadSummary {
  readonly source: string;
  /** "comma-separated text, UTF-8, with a header" */
  readonly format: string;
  readonly rows: number;
  readonly columns: number;
  /** Gaps in the columns that were read. */
  readonly missing: number;
  /** What looks like a slip in those columns, such as one category in two spellings. Absent if nothing does. */
  readonly notes?: readonly string[];
}

/** Something wrong with a row of this rank's shard. */
export interface Problem {
  /** From 0, within the shard. */
  readonly row: number;
  readonly column?: string;
  readonly message: string;
}

/** One rank's consecutive rows. Ranks hold the table in rank order, and a shard may be empty. */
export interface Shard<Columns extends readonly Column[] = readonly Column[]> {
  /** One for each request. */
  readonly columns: Columns;
  readonly rows: number;
  /** The rows on lower ranks. Users count from 1, so they know row i as `firstRow + i + 1`. */
  readonly firstRow: number;
  readonly totalRows: number;
  readonly summary: ReadSummary;
  /** "line 12" for a row of this shard, or "row 11" where the source has no lines. */
  locate(row: number): string;
  /** Collective. Each rank gives its first problem, if any; all throw an InputError for the earliest. */
  check(problem: Problem | undefined): Promise<void>;
}

export type ColumnFor<Request extends ColumnRequest> = {
  number: NumberColumn;
  category: CategoryColumn;
  text: TextColumn;
  auto: Column;
}[Request["as"]];

export type ColumnsFor<Requests extends readonly ColumnRequest[]> = {
  readonly [Index in keyof Requests]: ColumnFor<Requests[Index]>;
};

export interface Table {
  readonly name: string;
  /** Set for the formats that `openTable` reads by itself. */
  readonly format: Format | undefined;
  readonly columns: readonly ColumnInfo[];
  readonly preview: readonly (readonly Cell[])[];
  /** The position from 0 of the column that a user names: a header in any case, `3`, `#3` or `name:3`. */
  column(token: string): number;
  /** The same for lists and ranges, `1,2,7-15`, in the order given and without repeats. */
  select(list: string | readonly string[]): number[];
  /** Collective. Reads the columns in one pass, and may be called again. */
  read<const Requests extends readonly ColumnRequest[]>(requests: Requests): Promise<Shard<ColumnsFor<Requests>>>;
  close(): Promise<void>;
}

/** Row i is row `rows[i]` of `from`. */
export interface PickedVector {
  readonly kind: "picked";
  readonly from: Vector;
  readonly rows: NumberArray;
}

/** Row i is the items from `offsets[i]` to `offsets[i + 1]`: an array in JSON Lines, and joined by ";" in CSV. */
export interface ListVector {
  readonly kind: "list";
  readonly items: Vector | PickedVector;
  readonly offsets: NumberArray;
}

/** Some rows to write: one vector for each column. Its arrays may be reused once the next batch is asked for. */
export type OutputBatch = readonly (Vector | PickedVector | ListVector)[];

export interface WriteOptions {
  /** Files and folders that the result must not replace. */
  readonly inputs?: readonly string[];
  /** Write CSV text as it is, even where a spreadsheet would take it for a formula. */
  readonly raw?: boolean;
  readonly files?: Files;
}
