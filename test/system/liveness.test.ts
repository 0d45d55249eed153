// Faults that take the full ten seconds to tell from a long computation.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, type TestContext, test } from "vitest";
import { JOIN, useJobs } from "../launcher/jobs.ts";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command } from "../support/index.ts";
import { skipping } from "../support/sshd.ts";

const { start } = useJobs();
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
  test("ends when its agent freezes", async ({ expect }) => {
    const job = start("-n 2", `${JOIN} console.log(process.ppid); setInterval(() => {}, 1000);`);
    process.kill(Number.parseInt(await job.sees(/\n/), 10), "SIGSTOP");
    expect(await job.result).toMatchObject({ status: 1, stderr: expect.stringContaining("has not answered") });
    await job.leavesNothing();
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
