import type { Communicator } from "../../../comm/index.ts";
import { withDuplicate } from "../../../parallel/index.ts";
import type { InputOptions } from "../../../table/index.ts";
import { Catalog } from "./catalog.ts";
import type { Database } from "./database.ts";

/** Collective. Reads every cell, and throws for the first bad degree, distribution, key or foreign key. */
export function checkDatabase(comm: Communicator, database: Database, options: InputOptions = {}): Promise<void> {
  return withDuplicate(comm, async (comm) => {
    // One relation at a time, so that only one is ever in memory whole.
    for (const schema of database.schema.relations) {
      const catalog = new Catalog(comm, database);
      try {
        const relation = await catalog.open(schema);
        for (const position of relation.table.columns.keys()) relation.want(position);
        await catalog.read([relation], options);
      } finally {
        await catalog.close();
      }
    }
  });
}
