// What users import as `tutti/table`: the table layer, which lies below this one, with datasets plugged in.
import type { Communicator } from "../comm/index.ts";
import { type Feeder, type OpenOptions, openTable as openPlainTable, type Table } from "../table/index.ts";
import { openDataset } from "./dataset/lazy.ts";

export * from "../table/index.ts";

/** Collective. Reads the head of a file ("-" is rank 0's standard input), opens a dataset, or wraps a feeder. */
export function openTable(comm: Communicator, source: string | Feeder, options: OpenOptions = {}): Promise<Table> {
  return openPlainTable(comm, source, { openDataset, ...options });
}
