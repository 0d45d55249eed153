// Each fault ends the job within 15 s, names the host, and leaves no process on any machine.
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, type TestContext, test } from "vitest";
import { type ClusterOptions, TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command } from "../support/index.ts";
import { skipping } from "../support/sshd.ts";

const LIMIT_MS = 15_000;
// Rank 2 is the hard one to end: it has a child, ignores SIGTERM and no longer listens to its event loop.
const PROGRAM = `import { spawn } from "node:child_process";
import { init } from "tutti";
const comm = await init();
if (comm.rank === 2) spawn("sleep", ["600"]), process.on("SIGTERM", () => {});
await comm.barrier();
if (comm.rank === 0) console.log("running");
if (comm.rank === 2) setTimeout(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0), 50);
else setInterval(() => {}, 1000);`;

async function startJob(
  { expect, onTestFinished }: TestContext,
  words: string[] = [],
  { off, ...options }: Partial<ClusterOptions> & { off?: string } = {},
) {
  const cluster = await TestCluster.start({ hosts: 2, ...options });
  onTestFinished(() => cluster.stop());
  if (off) await cluster.powerOff(off);
  fs.writeFileSync(join(cluster.folder, "job.js"), PROGRAM);
  const launcher = cluster.spawn("desk", [process.execPath, command, "run", "-H", "pc1:2,pc2:2", ...words, "job.js"]);
  const ended = Promise.all([text(launcher.stderr), once(launcher, "exit")]);
  return {
    cluster,
    running: () => Promise.race([once(launcher.stdout, "data"), ended.then(([stderr]) => expect.fail(stderr))]),
    kill(machine: string, pattern: RegExp, signal: NodeJS.Signals) {
      process.kill(cluster.processes(machine).find(({ command }) => pattern.test(command))!.pid, signal);
    },
    /** Call it at the moment of the fault. */
    async end(machines = ["desk", "pc1", "pc2"]) {
      const deadline = Date.now() + LIMIT_MS;
      const [stderr, [status]] = await ended;
      expect(Date.now()).toBeLessThan(deadline);
      const left = () => machines.flatMap((machine) => cluster.processes(machine));
      await expect.poll(left, { timeout: deadline - Date.now(), interval: 250 }).toEqual([]);
      return { status, stderr };
    },
  };
}

const skip = skipping("the tests of faults on several hosts", whyNoCluster());

// The limit leaves about 3 s to spare, which a loaded machine can use up.
describe.concurrent("a job ends", { skip, retry: 2 }, () => {
  test.for(["its own client", "--rsh ssh"])("when a link is cut under %s", async (way, context) => {
    const job = await startJob(context, way.startsWith("--") ? way.split(" ") : []);
    await job.running();
    await job.cluster.cut("pc2");
    const { status, stderr } = await job.end();
    context.expect(stderr).toMatch(/pc2/);
    context.expect(status).toBe(1);
  });

  test("when a host dies", async (context) => {
    const job = await startJob(context);
    await job.running();
    await job.cluster.powerOff("pc2");
    const { status, stderr } = await job.end(["desk", "pc1"]);
    context.expect(stderr).toMatch(/pc2/);
    context.expect(status).toBe(1);
  });

  test("when an agent is killed", async (context) => {
    const job = await startJob(context);
    await job.running();
    job.kill("pc2", /^tutti-agent/, "SIGKILL");
    const { status, stderr } = await job.end();
    context.expect(stderr).toMatch(/lost pc2, which ran ranks 2-3/);
    context.expect(status).toBe(1);
  });

  test.for(["SIGINT", "SIGKILL"] as const)("when the launcher gets %s", async (signal, context) => {
    const job = await startJob(context);
    await job.running();
    job.kill("desk", /tutti\.cjs run/, signal);
    context.expect((await job.end()).stderr).toBe("");
  });

  test("when a link is cut while the code is on its way, and half a parcel is not kept", async (context) => {
    const job = await startJob(context, [], { rate: "10mbit" });
    const cache = join(job.cluster.home("pc2"), ".cache/tutti/parcels-1");
    await context.expect.poll(() => fs.readdirSync(cache), { timeout: 60_000 }).toHaveLength(1);
    await job.cluster.cut("pc2");
    context.expect((await job.end()).stderr).toMatch(/cannot start on pc2: no answer while the job was starting/);
    context.expect(fs.readdirSync(cache)).toEqual([]);
  });

  test("when a host is off from the start", async (context) => {
    const job = await startJob(context, ["-H", "pc1:2,pc2:1,pc3:1"], { hosts: 3, off: "pc3" });
    context.expect((await job.end()).stderr).toMatch(/cannot start on pc3: .*switched on/s);
  });
});
