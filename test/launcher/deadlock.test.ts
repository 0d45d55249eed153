import { describe, expect, test } from "vitest";
import { startProcess } from "../support/index.ts";
import { JOIN, useJobs } from "./jobs.ts";

const { folder, run } = useJobs();

// These mostly wait, so they all run at once.
describe.concurrent("a job that cannot go on", () => {
  test.for(["auto", "zeromq"])("is reported with each rank's call, peer and tag, over %s", async (transport) => {
    const source = `${JOIN}
      if (comm.rank === 0) await comm.recv(1, { tag: 7 });
      if (comm.rank === 1) { await comm.send("wrong tag", 0, { tag: 8 }); await comm.recv(0); }`;
    const { status, stderr } = await run(`-n 3 --transport ${transport}`, source);
    expect(status).toBe(1);
    expect(stderr).toMatch(/^tutti: deadlock/);
    expect(stderr).toMatch(/rank 0 on \S+ waits in recv from rank 1, tag 7\n.*not received: from rank 1, tag 8/);
    expect(stderr).toMatch(/rank 1 on \S+ waits in recv from rank 0, tag 0\n {2}rank 2 on \S+ has finished/);
  });

  test("is reported under plain Node too", async () => {
    const index = new URL("../../dist/index.js", import.meta.url);
    const program = folder.write(
      "alone.mjs",
      `import { init } from "${index}"; await (await init()).recv(0, { tag: 4 });`,
    );
    const { status, stderr } = await startProcess(process.execPath, [program]).result;
    expect([status, stderr]).toEqual([1, expect.stringMatching(/deadlock.*recv from rank 0, tag 4/s)]);
  });

  test("is not one in which a rank waits for a timer, a child, a worker or a time limit, or computes", async () => {
    // Each pause alone is longer than a deadlock takes to prove.
    const pauses = [
      "await new Promise((resolve) => setTimeout(resolve, 2500))",
      'await new Promise((resolve) => spawn("sleep", ["2.5"]).on("exit", resolve))',
      'await new Promise((resolve) => new Worker("setTimeout(() => {}, 2500)", { eval: true }).on("exit", resolve))',
      "await comm.recv(0, { signal: AbortSignal.timeout(2500) }).catch(() => {})",
      "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500)",
    ];
    const imports = 'import { spawn } from "node:child_process"; import { Worker } from "node:worker_threads";';
    const jobs = pauses.map((pause) => run("-n 2", `${JOIN}${imports} if (comm.rank) ${pause}; await comm.barrier();`));
    expect(await Promise.all(jobs)).toEqual(pauses.map(() => ({ status: 0, stdout: "", stderr: "" })));
  });

  test("fails by finalize when a collective's message was never taken", async () => {
    const { status, stderr } = await run("-n 2", `${JOIN} await comm.broadcast(1, { root: comm.rank });`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/broadcast.*broadcast/s)]);
  });

  test("--timeout says what each rank does, even one that never yields", async () => {
    const source = `${JOIN}
      await comm.barrier();
      if (comm.rank === 0) await comm.recv(1, { tag: 3 });
      if (comm.rank === 1) for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      setInterval(() => {}, 1000);`;
    const report = /timed out.*\n.*rank 0 .* recv from rank 1, tag 3\n.*rank 1 .* is computing.*\n.*rank 2 .* timer/;
    // The clock includes the start, which a loaded machine can drag out, as it can a rank's answer.
    let result = await run("-n 3 --timeout 3", source);
    for (const seconds of [10, 30])
      if (!report.test(result.stderr)) result = await run(`-n 3 --timeout ${seconds}`, source);
    expect(result).toMatchObject({ status: 124, stderr: expect.stringMatching(report) });
  });
});
