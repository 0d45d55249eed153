// Formats with a row on each line are split twice: into lines, and those into a grid with a span for each cell.
import type { Spans } from "../spans.ts";

/** A grid also has the cells that a line leaves out, so a block's lines may have to be taken a few at a time. */
const GRID_CELLS = 2 ** 18;
/** Each column costs a call for each grid. */
const LEAST_ROWS = 64;

export type Columns = (column: number) => Spans;

export function rowsAtOnce(width: number): number {
  return Math.max(LEAST_ROWS, Math.ceil(GRID_CELLS / width));
}

export function columnsOfGrid(grid: number, width: number, rows: number, bytes: number): Columns {
  return (column) => ({ kind: "spans", ends: grid + 8 * column, stride: 8 * width, trim: 0, rows, bytes });
}
