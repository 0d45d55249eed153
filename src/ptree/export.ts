import { type OutputBatch, type WriteOptions, writeTable } from "../table/index.ts";
import type { Store } from "./store.ts";

export interface ExportOptions extends WriteOptions {
  /** How much of this rank's part is done, from 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

/** Collective. Writes the dataset as CSV or JSON Lines, a segment at a time, and returns the number of rows. */
export function exportStore(store: Store, path: string, options: ExportOptions = {}): Promise<number> {
  const { pieces } = store.share;
  async function* batches(): AsyncIterable<OutputBatch> {
    for (const [index, piece] of pieces.entries()) {
      const columns = [];
      for (const position of store.columns.keys()) {
        columns.push(await piece.values(position));
        piece.forget();
      }
      yield columns;
      options.onProgress?.((index + 1) / pieces.length);
    }
  }
  const names = store.columns.map(({ name }) => name);
  return store.inTurn((comm) => writeTable(comm, path, names, batches(), options));
}
