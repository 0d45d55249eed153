import { onTestFinished, test } from "vitest";
import { STRESS_TIMEOUT_MS, stress } from "../stress/harness.ts";
import { threeHosts } from "../stress/sites.ts";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { skipping } from "../support/sshd.ts";

test.skipIf(skipping("the stress test on three hosts", whyNoCluster()))(
  "jobs on three hosts survive signals at random moments, or fail cleanly",
  { timeout: STRESS_TIMEOUT_MS },
  async () => {
    const cluster = await TestCluster.start({ hosts: 3 });
    onTestFinished(() => cluster.stop());
    await stress(threeHosts(cluster), { jobs: 15 });
  },
);
