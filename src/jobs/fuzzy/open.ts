import type { Communicator } from "../../comm/index.ts";
import { isUrl } from "./hbase/address.ts";
import { type HBaseOptions, openHBase } from "./hbase/database.ts";
import type { Database } from "./model/database.ts";
import { openFolder } from "./model/folder.ts";

/** Collective. Opens the database that a user names: a folder, or `hbase://host:port/table`. */
export function openDatabase(comm: Communicator, source: string, options: HBaseOptions = {}): Promise<Database> {
  return (isUrl(source) ? openHBase : openFolder)(comm, source, options);
}
