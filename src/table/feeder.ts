import type { Communicator } from "../comm/index.ts";
import type { Cell, ValueType, Vector } from "./columns.ts";
import type { ReadSpace, Spans } from "./spans.ts";

export interface ColumnInfo {
  /** The header, or the position from 1 in a file that has none. */
  readonly name: string;
  /** For text files a guess from the first rows, which reading may revise. */
  readonly type: ValueType;
  /** The source states the type, so 007 is a number or text as it says, and a cell of another type is an error. */
  readonly certain?: boolean;
  /** The values that the file allows (ARFF). */
  readonly declared?: readonly string[];
}

export interface ColumnRequest {
  /** The position from 0. A column may be asked for more than once. */
  readonly column: number;
  /**
   * - `number`: numbers, dates or times. Any other cell is an error.
   * - `category`: codes into a dictionary that all ranks share.
   * - `text`: the cells as written, with no dictionary. For identifiers and other columns of many values.
   * - `auto`: `number` if the whole column is numbers, dates or times, and else as `otherwise` says.
   */
  readonly as: "number" | "category" | "text" | "auto";
  /** Defaults to `category`. */
  readonly otherwise?: "category" | "text";
  /**
   * Lose no digit. `number` then refuses a value beyond 2^53; `auto` gives a wide column, or else text, for
   * numbers that a double would round. With `integers`, `number` refuses only an integer that a double would round,
   * and takes 1e300 and infinity.
   */
  readonly exact?: boolean | "integers";
  /** A gap is an error. */
  readonly required?: boolean;
}

/** One rank's share of a read. Rank r of n delivers the r-th of n consecutive runs of rows, of any lengths. */
export interface Part {
  readonly comm: Communicator;
  /** `as` is a hint: whatever the feeder delivers is converted. */
  readonly requests: readonly ColumnRequest[];
  /** Reports how much of this part is done, from 0 to 1. */
  progress(fraction: number): void;
  /** Drops all that this rank has delivered, for a feeder that finds it started in the wrong place. */
  restart(): void;
  /** The memory in which the built-in feeders of text deliver spans. */
  readonly space: ReadSpace;
}

/** What the head of a text file suggests, for cells that could be read in two ways. */
export interface TextHints {
  readonly delimiter?: string;
  readonly decimal?: "." | ",";
  readonly dateOrder?: "dmy" | "mdy" | "ymd";
}

/** Some consecutive rows: one vector for each request. The table keeps the vectors, so they must not be reused. */
export type Batch = readonly Vector[];

/** A source of rows. Every rank holds one, with the same columns. */
export interface Feeder {
  /** Names the source in messages, so it holds no password. */
  readonly name: string;
  /** How the source is read, for the summary: "Parquet". */
  readonly format: string;
  readonly columns: readonly ColumnInfo[];
  /** The first few rows. */
  readonly preview?: readonly (readonly Cell[])[];
  /** Set if the cells are text as people type it: the types are guesses, and `?`, `NA` and the like are gaps. */
  readonly untyped?: TextHints;
  /** Text that stands for a gap, unless the user gives a list. */
  readonly missing?: readonly string[];
  /**
   * Set if each rank delivers one batch of finished columns, whose `missing`, formats and labels are those of the whole
   * table. A column of the kind asked for is then handed on as it is.
   */
  readonly finished?: boolean;
  /** Runs on all ranks at once, and again if an `auto` column turns out not to be of its stated type. */
  read(part: Part): AsyncIterable<readonly (Vector | Spans)[]> | Iterable<Batch>;
  /** The line of the file on which a row of this rank's last part starts. Without it, messages count rows. */
  lineOf?(row: number): number;
  close?(): Promise<void> | void;
}
