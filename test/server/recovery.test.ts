// A stopped rank holds a job for as long as a test needs it to run.
import { cpSync, readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { useFolder } from "../support/index.ts";
import { type Server, startServer } from "../support/server.ts";
import { hotels } from "./tables.ts";

const folder = useFolder();
const { rows, csv } = hotels(200);
const dataset = "datasets/hotels";
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000 });
let server: Server;
afterEach(() => server.stop());

/** Gives the running job, and the process of the rank that holds it. */
async function holdJob(command: string, options: object) {
  await eventually(async () => expect((await server.get("cluster")).busy).toBe(false));
  const { pid } = (await server.get("cluster")).ranks[1];
  process.kill(pid, "SIGSTOP");
  const job = await server.submit(command, options, "holder");
  // A job is marked as running a moment before the ranks get it. Rank 0 then says that it has begun.
  await eventually(async () => expect((await server.get(`jobs/${job.id}`)).progress).toBeDefined());
  return { job, pid };
}

test("while a job runs the server answers, and clients take turns after it", async () => {
  server = await startServer(join(folder.path, "turns"));
  await server.capture("hotels", csv);
  const { job, pid } = await holdJob("count", { dataset });
  const queued = [];
  for (const client of ["a", "a", "a", "b", "c", "b"]) queued.push(await server.submit("count", { dataset }, client));
  expect((await server.succeed("POST", `jobs/${queued[1].id}/cancel`)).state).toBe("cancelled");
  expect((await server.get(`jobs/${job.id}?wait=0.05`)).state).toBe("running");
  expect(await server.get("cluster")).toMatchObject({ busy: true, waiting: 5 });
  expect((await server.get("datasets/hotels")).rows).toBe(rows.length);
  expect(await server.upload("meanwhile.csv", csv)).toMatch(/^uploads/);
  expect((await server.call("DELETE", dataset)).status).toBe(409);

  process.kill(pid, "SIGCONT");
  const ended = await Promise.all(queued.map(server.ended));
  const starts = [0, 3, 4, 2, 5].map((at) => ended[at].started);
  expect(starts).toEqual(starts.toSorted());
  expect(ended.map(({ summary }) => summary?.count)).toEqual([200, undefined, 200, 200, 200, 200]);
});

test("a killed rank fails its job with the cause, a cancelled append adds nothing, and fresh ranks go on", async () => {
  server = await startServer(join(folder.path, "ranks"));
  await server.capture("hotels", csv);
  const append = { file: await server.upload("more.csv", csv), dataset, append: true };

  const killed = await holdJob("capture", append);
  const next = await server.submit("count", { dataset });
  process.kill(killed.pid, "SIGKILL");
  const failure = { state: "failed", error: expect.stringMatching(/^rank 1 on .* was killed by SIGKILL[^\n]*$/) };
  expect(await server.ended(killed.job)).toMatchObject(failure);
  expect((await server.ended(next)).summary.count).toBe(rows.length);

  const { job, pid } = await holdJob("capture", append);
  const cancelled = await server.succeed("POST", `jobs/${job.id}/cancel`);
  expect([cancelled.state, cancelled.error]).toEqual(["cancelled", undefined]);
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  expect((await server.run("capture", append)).summary.rows).toBe(2 * rows.length);
  expect(await server.get("cluster")).toMatchObject({ restarts: 2 });
  expect(readdirSync(join(folder.path, "ranks/datasets"))).toEqual(["hotels.ptree"]);
});

test.each(["SIGKILL", "SIGINT"] as const)("%s in the middle of an upload and a job loses nothing", async (signal) => {
  const data = join(folder.path, signal);
  server = await startServer(data);
  await server.capture("hotels", csv);
  const { result, ...done } = await server.run("tkd", { file: dataset, min: "price", output: "csv" });
  const download = await server.get(`jobs/${done.id}/result`);
  const uploads = await server.get("uploads");
  const { job } = await holdJob("count", { dataset });
  const queued = await server.submit("count", { dataset, condition: "stars = 2" });
  const headers = { Authorization: `Bearer ${server.token}`, "Content-Length": 2 * csv.length };
  const upload = request(`${server.url}/api/uploads?name=half.csv`, { method: "POST", headers });
  upload.on("error", () => {}).write(csv);
  const stored = () => readdirSync(join(data, "uploads"), { recursive: true });
  await eventually(() => expect(stored().join()).toContain("half.csv"));
  expect((await server.stop(signal)).status).toBe(signal === "SIGINT" ? 130 : null);

  const { token } = server;
  server = await startServer(data, ["-n", "3"]);
  expect(server.token).not.toBe(token);
  expect(await server.get("uploads")).toEqual(uploads);
  expect(stored()).toHaveLength(3);
  expect(await server.get(`jobs/${done.id}`)).toMatchObject(done);
  expect(await server.get(`jobs/${done.id}/result`)).toBe(download);
  expect(await server.ended(job)).toMatchObject({ state: "failed", error: "the server stopped while this job ran" });
  expect((await server.ended(queued)).summary.count).toBe(rows.filter(({ stars }) => stars === 2).length);
});

// Never regenerate this folder: it stands for what users have stored.
test("a folder of format 1 opens whole, and tells of an append that was stored as its server died", async () => {
  const data = join(folder.path, "format-1");
  cpSync(new URL("format-1", import.meta.url), data, { recursive: true });
  server = await startServer(data, ["-n", "1"]);
  const [waiting, interrupted, counted, captured] = await server.get("jobs");
  expect(captured).toMatchObject({ command: "capture", state: "done", subjects: ["fruit.csv", "fruit"] });
  expect((await server.ended(counted)).summary.count).toBe(2);
  expect(await server.get(`jobs/${counted.id}/result`)).toBe("name,count\napple,1\npear,1\n");
  expect(interrupted.error).toMatch(/server stopped.*\nIts rows had already been stored in "fruit"/);
  expect((await server.ended(waiting)).summary.count).toBe(4);
  const [{ id }] = await server.get("uploads");
  expect((await server.succeed("POST", `uploads/${id}/preview`)).summary.rows).toHaveLength(2);
});
