import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import { withDuplicate } from "../../../parallel/index.ts";
import { openFolder } from "../model/folder.ts";
import { isUrl, parseAddress } from "./address.ts";
import { StoredDatabase } from "./database.ts";
import type { MigrateOptions, MigrationReport } from "./report.ts";
import { migrateToFolder } from "./to-folder.ts";
import { migrateToHBase } from "./to-hbase.ts";

/** Collective. Copies a database from a folder to `hbase://host:port/table`, or back. The source is never changed. */
export function migrate(
  comm: Communicator,
  source: string,
  target: string,
  options: MigrateOptions = {},
): Promise<MigrationReport> {
  return withDuplicate(comm, async (comm) => {
    if (isUrl(source) === isUrl(target)) {
      throw new InputError("one of SOURCE and TARGET must be a folder, and the other hbase://HOST:PORT/TABLE");
    }
    if (isUrl(source)) {
      const stored = await StoredDatabase.open(comm, source, options);
      return migrateToFolder(comm, stored, target, options).finally(() => stored.gateway.close());
    }
    const address = parseAddress(target);
    const database = await openFolder(comm, source, options);
    return migrateToHBase(comm, database, address, options).finally(() => database.close());
  });
}
