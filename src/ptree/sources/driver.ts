import { createRequire } from "node:module";
import { InputError } from "../../control/errors.ts";
import type { ColumnInfo } from "../../table/index.ts";

/** Values arrive as the database prints them, which loses no digit. Bytes are for binary columns. */
export type DatabaseCell = string | number | bigint | Uint8Array | null;

/** Runs a query that may change nothing, hands over each row, and returns the columns. */
export type Driver = (location: string, query: string, take: (row: DatabaseCell[]) => void) => Promise<ColumnInfo[]>;

export const CONNECT_TIMEOUT_MS = 15_000;

/** Drivers are optional dependencies. */
export function loadDriver<Module>(name: string, database: string): Module {
  try {
    return createRequire(import.meta.url)(name);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw cause;
    throw new InputError(`reading from ${database} needs the package ${name}; install it with: npm install ${name}`, {
      cause,
    });
  }
}
