// A query runs once, on a rank of the machine where the command was typed: only there do localhost, a file's path and
// the variables that hold a password mean what the user means.
import { fileURLToPath } from "node:url";
import type { Communicator } from "../../comm/index.ts";
import { InputError, TuttiError } from "../../control/errors.ts";
import { type ColumnInfo, type Feeder, type Files, type TextColumn, textColumn, together } from "../../table/index.ts";
import { bytesOf } from "../../table/workspace.ts";
import type { DatabaseCell, Driver } from "./driver.ts";

const BATCH_ROWS = 8192;

interface Database {
  readonly product: string;
  /** For messages: it has no password. */
  readonly name: string;
  readonly location: string;
  load(): Promise<{ query: Driver }>;
}

const POSTGRESQL = { product: "PostgreSQL", load: () => import("./postgresql.ts") };
const MYSQL = { product: "MySQL", load: () => import("./mysql.ts") };
const SQLITE = { product: "SQLite", load: () => import("./sqlite.ts") };
const SERVERS = new Map([
  ["postgres", POSTGRESQL],
  ["postgresql", POSTGRESQL],
  ["mysql", MYSQL],
  ["mariadb", { ...MYSQL, product: "MariaDB" }],
]);

function locate(source: string): Database {
  const scheme = /^([a-z][a-z\d+]*):\/\//i.exec(source)?.[1].toLowerCase();
  if (scheme === undefined || scheme === "sqlite" || scheme === "file") {
    const path = scheme === "file" ? fileURLToPath(source) : source.replace(/^sqlite:(?:\/\/)?/i, "");
    // Something like "host=db password=secret" is no path.
    if (/password\s*=|:.*@/i.test(path))
      throw new InputError("name a database by a URL, such as postgres://user@host/name");
    return { ...SQLITE, name: path, location: path };
  }
  const server = SERVERS.get(scheme);
  if (!server) throw new InputError(`cannot read from ${scheme}://; use postgres://, mysql://, mariadb:// or sqlite:`);
  const url = URL.canParse(source) ? new URL(source) : undefined;
  // A stray mark in a password would make the rest of it a host or a path, which messages show.
  if (!url || `${url.pathname}${url.search}${url.hash}`.includes("@")) {
    throw new InputError(`cannot read the ${scheme}:// URL; in a password, write / ? # and @ as %2F %3F %23 and %40`);
  }
  return { ...server, name: `${scheme}://${url.host}${url.pathname}`, location: source };
}

async function fetchRows(database: Database, sql: string): Promise<{ columns: ColumnInfo[]; batches: TextColumn[][] }> {
  const batches: TextColumn[][] = [];
  let rows: DatabaseCell[][] = [];
  const asText = (cell: DatabaseCell): string | number | bigint | null =>
    cell instanceof Uint8Array ? `\\x${bytesOf(cell).toString("hex")}` : cell;
  const pack = (): void => {
    if (rows.length > 0) batches.push(rows[0].map((_, at) => textColumn(rows.map((row) => asText(row[at])))));
    rows = [];
  };
  const { query } = await database.load();
  try {
    const columns = await query(database.location, sql, (row) => {
      if (rows.push(row) === BATCH_ROWS) pack();
    });
    if (columns.length === 0) throw new Error("the query gives no columns");
    pack();
    return { columns, batches };
  } catch (error) {
    if (error instanceof TuttiError) throw error;
    // The driver's error is left behind: its fields may hold the URL.
    const { message, code } = error as NodeJS.ErrnoException;
    throw new InputError(`cannot read ${database.name}: ${message || code}`);
  }
}

/** Collective. */
export async function openDatabase(comm: Communicator, source: string, sql: string, files?: Files): Promise<Feeder> {
  const database = locate(source);
  const reader = (await comm.allgather(!files?.remote)).indexOf(true);
  if (reader < 0) throw new InputError("a database is read from this machine: give it a rank, or leave the hosts out");
  const result = await together(comm, () => (comm.rank === reader ? fetchRows(database, sql) : undefined));
  return {
    name: database.name,
    format: `the answer of ${database.product}`,
    columns: await comm.broadcast(result?.columns ?? [], { root: reader }),
    read: ({ requests }) => (result?.batches ?? []).map((batch) => requests.map(({ column }) => batch[column])),
  };
}
