// What the ranks run for the tests beside this file.
import type { Communicator } from "../../src/comm/index.ts";
import { checkDatabase, gatherRows, openDatabase, query } from "../../src/jobs/fuzzy/index.ts";

export async function ask(comm: Communicator, { folder, queries }: { folder: string; queries: string[] }) {
  const results = [];
  for (const sql of queries) {
    const answers = await query(comm, folder, sql);
    results.push({ rows: await gatherRows(comm, answers), plan: answers.plan });
  }
  return results;
}

/** The same on the first few ranks. */
export async function askOn(world: Communicator, { ranks, ...asked }: Parameters<typeof ask>[1] & { ranks: number }) {
  const comm = await world.split(world.rank < ranks ? 0 : undefined);
  return comm && ask(comm, asked).finally(() => comm.free());
}

export async function check(comm: Communicator, folder: string) {
  await checkDatabase(comm, await openDatabase(comm, folder));
}
