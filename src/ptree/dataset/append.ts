import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { quoted, together } from "../../table/index.ts";
import { SEGMENT_ROWS } from "../slice.ts";
import type { SegmentEntry, StoredColumn } from "./catalog.ts";
import type { Run, Values } from "./columns.ts";
import type { DatasetFile } from "./file.ts";
import { conform, fitsWide, widen } from "./schema.ts";
import { DatasetShare } from "./share.ts";

/** This rank's rows, and the columns and number of rows on all ranks. */
export interface NewRows {
  readonly columns: readonly StoredColumn[];
  readonly values: Run;
  readonly totalRows: number;
}

export interface Continuation {
  readonly columns: readonly StoredColumn[];
  /** This rank's rows to encode. */
  readonly runs: readonly Run[];
  readonly kept: readonly SegmentEntry[];
}

const TOO_WIDE = "would need more than 18 digits; capture all the rows anew";

/** Collective. Widens the dataset's columns to hold the new rows, and puts its last segment before them unless it is full. */
export function continueDataset(comm: Communicator, file: DatasetFile, added: NewRows): Promise<Continuation> {
  const { catalog, name, rows } = file;
  const refuse = (position: number, cause: string): never => {
    throw new InputError(`cannot append to ${name}: its column ${quoted(catalog.columns[position].name)} ${cause}`);
  };
  return together(comm, async () => {
    const columns = catalog.columns.map((column, at) => {
      const widened = widen({ column, rows }, { column: added.columns[at], rows: added.totalRows });
      return typeof widened === "string" ? refuse(at, widened) : widened;
    });
    const values = columns.map(
      (column, at) =>
        conform(added.values[at], column, added.columns[at].missing === added.totalRows) ?? refuse(at, TOO_WIDE),
    );
    const reopens = (catalog.segments.at(-1)?.rows ?? SEGMENT_ROWS) < SEGMENT_ROWS;
    const kept = reopens ? catalog.segments.slice(0, -1) : catalog.segments;
    if (comm.rank > 0) return { columns, runs: [values], kept };

    const { pieces } = new DatasetShare(file.withColumns(columns), { rank: 0, size: 1 });
    for (const [at, { kind, decimals }] of columns.entries()) {
      for (const piece of kind === "wide" ? pieces : []) {
        await piece.open();
        if (!fitsWide(piece.column(at), decimals)) refuse(at, TOO_WIDE);
      }
    }
    if (!reopens) return { columns, runs: [values], kept };
    const last = pieces.at(-1)!;
    await last.open();
    const reopened: Values[] = [];
    for (const at of columns.keys()) {
      reopened.push(await last.values(at));
      last.forget();
    }
    return { columns, runs: [reopened, values], kept };
  });
}
