import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type Database from "libsql";
import type { ColumnInfo } from "../../table/index.ts";
import { CONNECT_TIMEOUT_MS, type DatabaseCell, type Driver, loadDriver } from "./driver.ts";

export const query: Driver = async (path, sql, take) => {
  const Connection = loadDriver<typeof Database>("libsql", "SQLite");
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Error("no such file");
  const database = new Connection(`${pathToFileURL(path)}?mode=ro`, { timeout: CONNECT_TIMEOUT_MS });
  try {
    const statement = database.prepare(sql);
    if (!statement.reader) return [];
    const declared = statement.columns();
    // In SQLite a value has a type, and a column only a leaning.
    const holdsText = declared.map(() => false);
    for (const row of statement.raw().safeIntegers().iterate() as Iterable<DatabaseCell[]>) {
      for (const [at, cell] of row.entries()) {
        if (cell instanceof ArrayBuffer) row[at] = new Uint8Array(cell);
        holdsText[at] ||= cell !== null && typeof cell !== "number" && typeof cell !== "bigint";
      }
      take(row);
    }
    return declared.map(({ name, type }, at): ColumnInfo => {
      return { name, type: !holdsText[at] ? "decimal" : /date|time/i.test(type ?? "") ? "datetime" : "text" };
    });
  } finally {
    database.close();
  }
};
