import type { CategoryColumn, NumberColumn, ReadSummary, TextColumn } from "../../table/index.ts";
import type { Objects, Preference } from "./objects.ts";

/** A dimension, as a report shows it. */
export interface Axis {
  readonly prefer: Preference;
  /** The values of the objects that were asked for. */
  readonly column: NumberColumn;
  /** All of this rank's values in the dimension. */
  readonly extent: Float64Array;
}

/** This rank's objects, with what ties them to the table that they were read from. */
export interface Source {
  readonly objects: Objects;
  readonly summary: ReadSummary;
  readonly id: TextColumn | CategoryColumn | undefined;
  /** The columns to write beside each result. */
  readonly columns: readonly NumberColumn[];
  /** The data row, from 1, on which an object of this rank first appears. */
  rowOf(object: number): number;
  /** The index over all ranks of the object on a data row, if this rank read that row. */
  objectOn(row: number): number | undefined;
  /** Collective. The dimensions in which to show some of each rank's objects. */
  axesFor(objects: Uint32Array): Promise<Axis[]>;
}
