import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tutti, useFolder, useRanks } from "../support/index.ts";
import { JOIN, useJobs } from "./jobs.ts";

const { folder, remote, farAway: words, run, start } = useJobs();

describe("ranks on another host", () => {
  const ranks = useRanks(new URL("resident-jobs.ts", import.meta.url), 2, remote);
  const data = useFolder();
  const bytes = randomBytes(5_000_001);
  const paths = { from: data.write("in", bytes), to: join(data.path, "out") };

  test("reach only the job's files", async () => {
    await expect(ranks.run("copy", paths, { files: [`${paths.from}2`] })).rejects.toThrow(/not among the job's files/);
    const absent = { ...paths, from: join(data.path, "absent") };
    await expect(ranks.run("copy", absent, { files: [data.path] })).rejects.toThrow(/cannot read .*absent/);
  });

  test("read and write the launcher's files", async () => {
    await ranks.run("copy", paths, { files: [data.path] });
    expect(readFileSync(paths.to).equals(bytes)).toBe(true);
  });

  test("leave no draft when they are ended", async () => {
    const controller = new AbortController();
    const options = { files: [data.path], signal: controller.signal, onProgress: () => controller.abort() };
    await expect(ranks.run("copy", { ...paths, to: `${paths.to}2`, stop: "yes" }, options)).rejects.toThrow(/abort/);
    expect(readdirSync(data.path)).toEqual(["in", "out"]);
  });
});

test("a data command on another host takes its input from here, and its output arrives here", async () => {
  const input = folder.write("spans.csv", "start,end\n1,5\n2,6\n9,10\n");
  const [here, there] = ["here.csv", "there.csv"].map((name) => join(folder.path, name));
  const results = await Promise.all([
    tutti(["intervals", input, "--output", here]),
    tutti(["intervals", input, "--output", there, ...words.split(" ")]),
  ]);
  expect(results.map(({ stderr }) => stderr)).toEqual(["", ""]);
  expect(readFileSync(there, "utf8")).toBe(readFileSync(here, "utf8"));
});

describe.concurrent("a program on another host", () => {
  test("reads more input than is ever under way, and runs in place on a shared file system", async () => {
    const source = `${JOIN} import { text } from "node:stream/consumers";
      if (comm.rank === 0) console.log((await text(process.stdin)).length, comm.host, import.meta.dirname);`;
    expect(await run(words, source, { input: "x".repeat(5e6) })).toEqual({
      status: 0,
      stdout: `5000000 far ${folder.path}\n`,
      stderr: "",
    });
  });

  test("ends with a command that is killed", async () => {
    const job = start(
      words,
      `${JOIN} console.log("up"); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`,
    );
    await job.sees(/up.*up/s);
    job.child.kill("SIGKILL");
    await job.leavesNothing();
  });

  test.for(["SIGKILL", "SIGTERM"] as const)("ends when its agent gets %s, and the host is named", async (signal) => {
    const job = start(words, `${JOIN} console.log("up", process.ppid); setInterval(() => {}, 1000);`);
    process.kill(Number(/up (\d+)/.exec(await job.sees(/up.*up/s))![1]), signal);
    const stderr = expect.stringMatching(/lost far, which ran ranks 0-1: its agent/);
    expect(await job.result).toMatchObject({ status: 1, stderr });
    await job.leavesNothing();
  });
});
