import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command } from "../support/index.ts";
import { skipping } from "../support/sshd.ts";

const CASES = fileURLToPath(new URL("../comm/collective-cases.ts", import.meta.url));
const NAMES = [
  "worksOnDerivedCommunicators",
  "givesEveryRankTheSameBits",
  "reducesPlainValues",
  "movesArrays",
  "reducesArrays",
  "appliesUserOpsInOrder",
  "movesAnyValue",
];
const PROGRAM = `import { init } from "tutti";
import * as cases from ${JSON.stringify(CASES)};
const comm = await init();
for (const name of process.argv.slice(2)) {
  await cases[name](comm, { lengths: [3] });
  if (comm.rank === 0) console.log(name, Math.round(process.uptime()), "s");
}
const hosts = new Set(await comm.allgather(comm.host));
if (comm.rank === 0) console.log(comm.size, "ranks on", hosts.size, "hosts");`;

test.skipIf(skipping("the test of 16 hosts", whyNoCluster()))(
  "64 ranks on 16 hosts start, pass the collectives' suite and stop cleanly",
  { timeout: 900_000 },
  async () => {
    const cluster = await TestCluster.start({ hosts: 16 });
    onTestFinished(() => cluster.stop());
    writeFileSync(join(cluster.folder, "hosts"), "pc[1-16] slots=4\n");
    writeFileSync(join(cluster.folder, "suite.ts"), PROGRAM);
    // The timeout makes a stuck job say what its ranks wait for.
    const words = ["run", "-f", "hosts", "--timeout", "600", "--login-timeout", "120", "suite.ts", ...NAMES];
    const { status, stdout, stderr } = await cluster.run("desk", [process.execPath, command, ...words]);
    expect({ status, stderr }, stdout).toEqual({ status: 0, stderr: "" });
    expect(stdout).toMatch(/\n64 ranks on 16 hosts\n$/);
    await expect.poll(() => cluster.hosts.flatMap((host) => cluster.processes(host)), { timeout: 60_000 }).toEqual([]);
  },
);
