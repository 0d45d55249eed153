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

export async function check(comm: Communicator, folder: string) {
  await checkDatabase(comm, await openDatabase(comm, folder));
}
