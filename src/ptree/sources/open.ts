import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { endingOf, type Feeder, type OpenOptions, openTable, type Table } from "../tables.ts";

const DATABASE = /^(?:[a-z][a-z\d+]*:\/\/|sqlite:)/i;
const SQLITE_ENDINGS = ["sqlite", "sqlite3", "db"];

export interface SourceOptions extends OpenOptions {
  readonly query?: string;
}

/** Collective. Opens whatever can be captured: a table, a TIFF image, or a database's answer to a query. */
export async function openSource(
  comm: Communicator,
  source: string | Feeder,
  options: SourceOptions = {},
): Promise<Table> {
  if (typeof source !== "string") return openTable(comm, source, options);
  if (options.query !== undefined) {
    return openTable(
      comm,
      await (await import("./database.ts")).openDatabase(comm, source, options.query, options.files),
      options,
    );
  }
  const ending = options.format ? "" : endingOf(options.name ?? source);
  if (DATABASE.test(source) || SQLITE_ENDINGS.includes(ending)) {
    throw new InputError('to capture from a database, say which rows: --query "SELECT * FROM sales"');
  }
  if (ending !== "tif" && ending !== "tiff") return openTable(comm, source, options);
  return openTable(comm, await (await import("./tiff.ts")).openImage(comm, source, options), options);
}
