// Faults that take the full ten seconds to tell from a long computation.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, type TestContext, test } from "vitest";
import { runtimeUrl } from "../../launcher/paths.ts";
import { JOIN, useJobs } from "../launcher/jobs.ts";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command, startProcess } from "../support/index.ts";
import { skipping } from "../support/sshd.ts";

const { start, farAway } = useJobs();
const noCluster = skipping("the tests of liveness on several hosts", whyNoCluster());

async function startOnTwoHosts({ onTestFinished }: TestContext, work: string) {
  const cluster = await TestCluster.start({ hosts: 2 });
  onTestFinished(() => cluster.stop());
  writeFileSync(join(cluster.folder, "job.js"), `${JOIN} await comm.barrier(); console.log("up"); ${work}`);
  const launcher = cluster.spawn("desk", [process.execPath, command, "run", "-H", "pc1:1,pc2:1", "job.js"]);
  const ended = Promise.all([text(launcher.stderr), once(launcher, "exit")]).then(([stderr, [status]]) => ({
    status,
    stderr,
  }));
  await Promise.race([once(launcher.stdout, "data"), ended]);
  return { cluster, ended };
}

describe.concurrent("a job", () => {
  test("ends when a remote agent freezes, which clears its host when it thaws", async ({ expect }) => {
    const job = start(farAway, `${JOIN} console.log(process.ppid); setInterval(() => {}, 1000);`);
    const agent = Number.parseInt(await job.sees(/\n/), 10);
    process.kill(agent, "SIGSTOP");
    expect(await job.result).toMatchObject({ status: 1, stderr: expect.stringContaining("has not answered") });
    process.kill(agent, "SIGCONT");
    await job.leavesNothing();
  });

  // These flags keep a thread of V8 asking for collections, and Node 20 alone then hangs every time. That thread starts
  // anew ten times a second, unlike a compiler's, so it can still slip in after the last look.
  test.for(["", "process.exit(0)"])("ends while V8 waits for a collection: %s", { retry: 4 }, async (end, context) => {
    const program = `import("${runtimeUrl("index")}").then(async ({ init }) => {
      await init();
      await new Promise(setImmediate);
      globalThis.kept = [Array.from({ length: 1e5 }, (_, i) => ({ i })), new WebAssembly.Memory({ initial: 16000 })];
      ${end}
    });`;
    const flags = ["--no-incremental-marking", "--stress-concurrent-allocation"];
    const node = startProcess("timeout", ["20", process.execPath, ...flags, "-e", program]);
    context.expect(await node.result).toEqual({ status: 0, stdout: "", stderr: "" });
  });

  test.skipIf(noCluster)("goes on while a remote rank never yields for longer than that", async (context) => {
    const pause = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 13_000)";
    const { ended } = await startOnTwoHosts(context, `if (comm.rank === 1) ${pause}; await comm.barrier();`);
    context.expect(await ended).toEqual({ status: 0, stderr: "" });
  });

  test.skipIf(noCluster)("ends when two hosts lose each other, though both reach the launcher", async (context) => {
    const { cluster, ended } = await startOnTwoHosts(context, "for (;;) await comm.barrier();");
    await cluster.separate("pc1", "pc2");
    const { status, stderr } = await ended;
    context.expect(stderr).toMatch(/^tutti: .*(pc1.*pc2|pc2.*pc1)/);
    context.expect(status).toBe(1);
  });
});
