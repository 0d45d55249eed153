import type { Communicator } from "../../comm/index.ts";
import type { OpenOptions } from "../../table/index.ts";
import type { Database } from "./model/database.ts";
import { openFolder } from "./model/folder.ts";

/** Collective. Opens the database that a user names. */
export function openDatabase(comm: Communicator, source: string, options: OpenOptions = {}): Promise<Database> {
  return openFolder(comm, source, options);
}
