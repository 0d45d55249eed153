import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { describe, expect, test } from "vitest";
import { JOIN, useJobs } from "./jobs.ts";

const { run, start } = useJobs();

/** Every rank starts two children, one of them detached, says "up" with its id, and never yields again. */
const SPIN = `${JOIN}
import { spawn } from "node:child_process";
spawn("sleep", ["100"]);
spawn("sleep", ["100"], { detached: true, stdio: "ignore" });
process.on("SIGINT", () => {}).on("SIGTERM", () => {});
await comm.barrier();
console.log("up", process.pid);
for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`;

describe.concurrent("a rank that fails ends the job", () => {
  test.for([
    [
      "throws",
      'throw new RangeError("too far")',
      1,
      /^tutti: rank 1 on \S+ failed:\nRangeError: too far\n.*\.ts:3:\d+/,
    ],
    ["leaves a rejection unhandled", 'Promise.reject(new Error("lost"))', 1, /rank 1 on \S+ failed:\nError: lost/],
    ["exits with a status", "process.exit(7)", 7, /rank 1 on \S+ exited with status 7/],
    ["sets a failing status", "process.exitCode = 3", 3, /rank 1 on \S+ exited with status 3/],
    ["is killed", 'process.kill(process.pid, "SIGKILL")', 137, /rank 1 on \S+ was killed by SIGKILL/],
    [
      "writes to Tutti's descriptor",
      '(await import("node:fs")).writeSync(4, "hello")',
      1,
      /rank 1 .* control channel is damaged.*hello/,
    ],
    ["aborts", "comm.abort(9)", 9, /rank 1 on \S+ called abort\(9\)/],
    ["exits with 0 while it is needed", "process.exit(0)", 1, /rank 0 on .*rank 1/],
    ["finishes while it is needed", "", 1, /rank 0 on .*rank 1/],
  ] as const)("when it %s", async ([, action, status, message]) => {
    const job = start("-n 2", `${JOIN}if (comm.rank === 1) { ${action} } else await comm.recv(1);`);
    expect(await job.result).toEqual({ status, stdout: "", stderr: expect.stringMatching(message) });
    await job.leavesNothing();
  });

  test("when it exits before init()", async () => {
    const { status, stderr } = await run("-n 2", `if (process.env.TUTTI_RANK === "1") process.exit(0);\n${JOIN}`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/rank 1 on \S+ exited with status 0 before init\(\)/)]);
  });

  test("with one report, though all ranks throw, and with status 2 for bad input", async () => {
    const source = `${JOIN} import { InputError } from "tutti"; throw new InputError("line 3 is short");`;
    expect(await run("-n 3", source)).toEqual({ status: 2, stdout: "", stderr: "tutti: line 3 is short\n" });
  });

  test("even if the others never yield", async () => {
    const job = start("-n 2", SPIN);
    const [, pid] = /up (\d+)/.exec(await job.sees(/up.*up/s))!;
    process.kill(Number(pid), "SIGHUP");
    expect(await job.result).toMatchObject({ status: 129, stderr: expect.stringContaining("killed by SIGHUP") });
    await job.leavesNothing();
  });
});

describe.concurrent("no failure:", () => {
  test.for(["auto", "zeromq"])("a rank exits when its messages are sent, over %s", async (transport) => {
    const source = `${JOIN}
      if (comm.rank === 1) { await comm.send(new Uint8Array(3e6), 0); process.exit(0); }
      await new Promise((resolve) => setTimeout(resolve, 200));
      console.log((await comm.recv(1)).length);`;
    const job = start(`-n 2 --transport ${transport}`, source);
    expect(await job.result).toEqual({ status: 0, stdout: "3000000\n", stderr: "" });
    await job.leavesNothing();
  });

  test("the program handles its own uncaught errors", async () => {
    const source = `${JOIN} process.on("uncaughtException", () => console.log("handled")); setTimeout(() => { throw 1; });`;
    expect(await run("-n 1", source)).toEqual({ status: 0, stdout: "handled\n", stderr: "" });
  });
});

describe.concurrent("no process or file outlives", () => {
  // With more ranks than cores, the agent is a process of its own.
  const crowd = availableParallelism() + 1;
  test.for([
    ["SIGINT", 130, 2],
    ["SIGTERM", 143, 2],
    ["SIGKILL", null, 2],
    ["SIGKILL", null, crowd],
  ] as const)("%s to the command (status %s, %i ranks)", async ([signal, status, ranks]) => {
    const job = start(`-n ${ranks}`, SPIN);
    await job.sees(/up.*up/s);
    expect(job.leftovers().length).toBeGreaterThanOrEqual(7);
    job.child.kill(signal);
    expect(await job.result).toMatchObject({ status, stderr: "" });
    await job.leavesNothing();
  });
});

test("Ctrl-Z stops the ranks with the command, and they go on with it", async () => {
  const job = start("-n 1", SPIN);
  const [, pid] = /up (\d+)/.exec(await job.sees(/up.*\n/))!;
  const states = () => [job.child.pid, pid].map((id) => / (\w) /.exec(readFileSync(`/proc/${id}/stat`, "utf8"))![1]);
  job.child.kill("SIGTSTP");
  await expect.poll(states, { timeout: 10_000 }).toEqual(["T", "T"]);
  job.child.kill("SIGCONT");
  await expect.poll(states, { timeout: 10_000 }).not.toContain("T");
  job.child.kill("SIGINT");
  expect((await job.result).status).toBe(130);
});
