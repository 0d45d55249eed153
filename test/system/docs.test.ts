// The manual's snippets that name hosts or a scheduler, typed on the desk of the test cluster. Its pc3 is unplugged.
import { test } from "vitest";
import { followManual } from "../docs/reader.ts";
import { startSlurm, whyNoSlurm } from "../support/slurm.ts";
import { skipping } from "../support/sshd.ts";

test.skipIf(skipping("the manual's cluster snippets", whyNoSlurm()))(
  "the manual's snippets work on a cluster",
  { timeout: 600_000 },
  async ({ onTestFinished }) => {
    const { cluster, run } = await startSlurm(3, 4);
    onTestFinished(() => cluster.stop());
    await run(["scontrol", "update", "nodename=pc3", "state=down", "reason=unplugged"]);
    await cluster.cut("pc3");
    await run(["ip", "neighbour", "flush", "all"]);
    await run(["sh", "-c", "ssh-keygen -y -f ~/.ssh/id_ed25519 > ~/.ssh/id_ed25519.pub"]);
    await followManual("cluster", { folder: cluster.folder, execute: run });
  },
);
