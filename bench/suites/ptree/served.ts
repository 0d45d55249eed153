import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { CountSummary } from "../../../launcher/jobs/count.ts";
import type { Outcome } from "../../../launcher/server/types.ts";
import { tutti } from "../../frame/index.ts";
import { type Measurement, measure, type Query } from "./resident.ts";

/** From the request to the parsed answer, on a connection that stays open. The list runs twice, as on bare ranks. */
export async function timeServedQueries(dataset: string, queries: readonly Query[]): Promise<Measurement[]> {
  const data = await mkdtemp(join(tmpdir(), "tutti-bench-"));
  await mkdir(join(data, "datasets"));
  await symlink(dataset, join(data, "datasets", "sales.ptree"));
  const [node, ...words] = tutti("serve", "--data", data, "--port", 0);
  const server = spawn(node, words, { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [, url, token] = /(http\S+)#token=(\S+)/.exec(String(await once(server.stdout, "data")))!;
    const options = { method: "POST", headers: { Authorization: `Bearer ${token}` } };
    const count = async ({ condition, by }: Query): Promise<number> => {
      const body = JSON.stringify({ condition, by: by?.join() });
      const [response] = await once(request(`${url}api/datasets/sales/count`, options).end(body), "response");
      const { summary } = (await json(response)) as Outcome<CountSummary>;
      return summary.groups?.reduce((sum, { count }) => sum + count * count, 0) ?? summary.count;
    };
    const measurements: Measurement[] = [];
    for (const query of [...queries, ...queries]) measurements.push(await measure(() => count(query)));
    return measurements.slice(queries.length);
  } finally {
    server.kill();
    await once(server, "exit");
    await rm(data, { recursive: true });
  }
}
