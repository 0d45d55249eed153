/** As in src/kernels/assembly/table/split.ts. `lines` and `arff`, which has comments, take a line as one cell. */
export const STYLES = { csv: 0, bed: 1, arff: 2, lines: 3 } as const;
export const WRONG_WIDTH = 1;
export const BED_CELLS = 3;

export const LF = 10;
export const CR = 13;

/** A row any longer is refused. Most often it is a quote that was never closed. */
export const MAX_ROW_BYTES = 64 * 2 ** 20;
export const MAX_COLUMNS = 100_000;
export const TOO_MANY_COLUMNS = "a table has at most 100,000 columns";

export interface Dialect {
  /** A space stands for any run of blanks. */
  readonly delimiter: string;
  readonly style: keyof typeof STYLES;
}

/** Where the rows of a text file lie. */
export interface Layout extends Dialect {
  readonly width: number;
  /** What sets the width, for messages: "the header". */
  readonly widthFrom: string;
  readonly start: number;
  /** The line at `start`, from 1. */
  readonly line: number;
  /** The start of a last row that is not data. */
  readonly end?: number;
}
