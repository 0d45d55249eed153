// Formats with a row on each line are split twice: into lines, and those into a grid with a span for each cell.
import type { ReadSpace, Spans } from "../spans.ts";
import { counted } from "../values/format.ts";
import { Region } from "../workspace.ts";

/** A grid also has the cells that a line leaves out, so a block's lines may have to be taken a few at a time. */
const GRID_CELLS = 2 ** 18;
/** Each column costs a call for each grid. */
const LEAST_ROWS = 64;
/** Those cells take memory too, so a small file could fill any machine. */
const FREE_CELLS = 2 ** 27;
const CELLS_PER_BYTE = 64;

export type Columns = (column: number) => Spans;

export function rowsAtOnce(width: number): number {
  return Math.max(LEAST_ROWS, Math.ceil(GRID_CELLS / width));
}

export class Grid {
  private readonly region: Region;
  private allowance = FREE_CELLS;

  constructor(space: ReadSpace) {
    this.region = new Region(space);
  }

  /** The address of a grid for some of these lines. `refuse` makes the error for a table that is too sparse. */
  fit(lines: Spans, rows: number, width: number, refuse: (message: string) => unknown): number {
    this.allowance += rows * ((CELLS_PER_BYTE * lines.bytes) / lines.rows - width);
    if (this.allowance >= 0) return this.region.fit(8 * width * rows);
    throw refuse(
      `the rows leave out nearly all of ${counted(width, "column")}, and each cell takes memory; write a row for each value instead`,
    );
  }

  /** `bytes` is at least the length of any column's cells. */
  columns(rows: number, width: number, bytes: number): Columns {
    const { address } = this.region;
    return (column) => ({ kind: "spans", ends: address + 8 * column, stride: 8 * width, trim: 0, rows, bytes });
  }
}
