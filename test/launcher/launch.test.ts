import { readdirSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { InputError, JobError, launch, type Progress, type Ranks } from "../../launcher/index.ts";
import { useFolder } from "../support/index.ts";
import type * as Jobs from "./resident-jobs.ts";

const module = new URL("resident-jobs.ts", import.meta.url);
const folder = useFolder();
let ranks: Ranks<typeof Jobs>;
beforeAll(async () => {
  ranks = await launch<typeof Jobs>({ module, ranks: 2 });
});
afterAll(() => ranks.close());

const pids = async () => (await ranks.run("sum", Float64Array.of(1))).map(({ pid }) => pid);

test("jobs run one after another on the same processes", async () => {
  const results = await Promise.all([1, 2, 3].map((value) => ranks.run("sum", Float64Array.of(value, -0))));
  expect(results.map(([, { total, calls }]) => [total, calls])).toEqual(
    [1, 2, 3].map((n) => [Float64Array.of(2 * n, -0), n]),
  );
  expect(new Set(results.flat().map(({ pid }) => pid)).size).toBe(2);
});

test("a message that one job leaves does not reach the next", async () => {
  await ranks.run("leaveMessage");
  expect(await ranks.run("passOn", "fresh")).toEqual([undefined, "fresh"]);
});

test("progress is the mean over the ranks, stage by stage", async () => {
  const seen: Progress[] = [];
  await ranks.run("steps", undefined, { onProgress: (progress) => seen.push(progress) });
  expect(seen[0]).toEqual({ stage: "first", fraction: 0.5 });
  expect(seen.at(-1)).toEqual({ stage: "second", fraction: 1 });
  const onProgress = () => expect.unreachable("the listener's own fault");
  await expect(ranks.run("steps", undefined, { onProgress })).rejects.toThrow("the listener's own fault");
});

test("bad input on one rank is reported, not the others' wait for it", async () => {
  await expect(ranks.run("refuseOnOne")).rejects.toEqual(new InputError("no such column"));
});

test("bad input and bad calls leave the ranks as they are", async () => {
  const before = await pids();
  await expect(ranks.run("refuse")).rejects.toEqual(new InputError("no such column"));
  await expect(ranks.run("absent" as "refuse")).rejects.toThrow(/exports no function named absent/);
  await expect(ranks.run("passOn", (() => {}) as never)).rejects.toThrow(/could not be cloned/);
  expect(await pids()).toEqual(before);
});

test("a rank that throws gives a typed error, and the next job gets fresh ranks", async () => {
  const before = await pids();
  const error = await ranks.run("throwOnOne").catch((error) => error);
  expect(error).toBeInstanceOf(JobError);
  expect(error).toMatchObject({ code: "ERR_TUTTI_RANK_FAILED", rank: 1, status: 1, host: ranks.hosts[1] });
  expect(error.cause).toMatchObject({ name: "RangeError", stack: expect.stringContaining("resident-jobs.ts:15") });
  for (const pid of before) expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  expect(await pids()).toHaveLength(2);
});

test("an exit, a deadlock and a timeout each have their code", async () => {
  await expect(ranks.run("exit")).rejects.toMatchObject({ code: "ERR_TUTTI_PEER_ENDED" });
  const message = expect.stringMatching(/rank 0 .* has finished\n.*rank 1 .* recv from rank 0/);
  await expect(ranks.run("passOn")).rejects.toMatchObject({ code: "ERR_TUTTI_DEADLOCK", message });
  await expect(ranks.run("spin", undefined, { timeout: 0.05 })).rejects.toMatchObject({ code: "ERR_TUTTI_TIMEOUT" });
});

test("an abort takes a job out of the queue, or ends it and removes its draft", async () => {
  const [running, queued] = [new AbortController(), new AbortController()];
  const paths = { from: folder.write("in", "abc"), to: `${folder.path}/out`, stop: "yes" };
  let whileRunning: string[] = [];
  const onProgress = () => {
    whileRunning = readdirSync(folder.path);
    running.abort();
  };
  const first = ranks.run("copy", paths, { signal: running.signal, onProgress });
  const second = ranks.run("exit", undefined, { signal: queued.signal });
  queued.abort(new Error("never mind"));
  await expect(second).rejects.toThrow("never mind");
  await expect(first).rejects.toMatchObject({ name: "AbortError" });
  expect([whileRunning.length, readdirSync(folder.path)]).toEqual([2, ["in"]]);
});

test("launch() refuses bad options and a module that cannot load", async () => {
  await expect(launch({ module, ranks: 0 })).rejects.toBeInstanceOf(InputError);
  const broken = folder.write("broken.mjs", 'throw new Error("at import");');
  await expect(launch({ module: broken, ranks: 1 })).rejects.toThrow(/rank 0 .* failed:\nError: at import/);
});

test("closed ranks take no job, and their idleness before the close is no deadlock", async () => {
  await pids();
  // Their reports pile up unread.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2200);
  await ranks.close();
  await expect(ranks.run("refuse")).rejects.toMatchObject({ code: "ERR_TUTTI_CLOSED" });
});
