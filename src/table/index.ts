import type { Cell, Column, NumberColumn, NumberFormat, TextColumn } from "./columns.ts";
import type { Communicator } from "./communicator.ts";
import type { Feeder } from "./feeder.ts";
import type { InputOptions, OpenOptions, OutputBatch, ReadSummary, Table, WriteOptions } from "./types.ts";

export type * from "./columns.ts";
export type * from "./feeder.ts";
export { type FileStatus, type Files, type InputFile, localFiles, type OutputFile } from "./files.ts";
export * from "./types.ts";

/** Collective. Reads the head of a file ("-" is rank 0's standard input), or wraps a feeder. */
export declare function openTable(comm: Communicator, source: string | Feeder, options?: OpenOptions): Promise<Table>;

/** Collective. Writes every rank's batches in rank order, and returns the number of rows in all. */
export declare function writeTable(
  comm: Communicator,
  path: string,
  names: readonly string[],
  batches: Iterable<OutputBatch> | AsyncIterable<OutputBatch>,
  options?: WriteOptions,
): Promise<number>;

/** Throws now what `writeTable` would throw about its path. */
export declare function checkOutput(path: string, options?: WriteOptions): Promise<void>;

/** A cell for JSON: a number, text (dates in ISO form, and wide numbers), or null. */
export declare function cellAt(column: Column, row: number): string | number | null;
export declare function formatValue(value: number, format: NumberFormat): string;
/** Reads what a user typed as a value of a column; `undefined` if it is none. */
export declare function parseValue(text: string, format: NumberFormat, options?: InputOptions): number | undefined;
export declare function numberColumn(values: Float64Array, format?: Partial<NumberFormat>): NumberColumn;
export declare function textColumn(cells: readonly Cell[]): TextColumn;
export declare function describeRead(summary: ReadSummary): string;
