import type { Table } from "../../../table/index.ts";
import type { Schema } from "./schema.ts";

/** Some relations and their schema. Every rank holds one. */
export interface Database {
  /** Names it in messages, so it holds no password. */
  readonly name: string;
  /** Lists every relation, whether or not anything is declared about it. */
  readonly schema: Schema;
  /** Its keys were checked when it was written, so a query need not fetch them to check again. */
  readonly checked?: boolean;
  /**
   * Collective. One relation, by its name in the schema; the caller closes it. Only the columns that are asked for are
   * fetched, perhaps more than once. A distribution is text, and the rows' degrees are a column for which
   * `isDegreeName` holds.
   */
  open(relation: string): Promise<Table>;
  close(): Promise<void>;
}
