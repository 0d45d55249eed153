// From the command to the end of a job of one barrier, on the test cluster, beside Open MPI.
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { TestCluster, whyNoCluster } from "../../test/support/cluster.ts";
import { absent, type Bench, type Contender, compiledPeer, python, ROOT, tutti } from "../frame/index.ts";
import { HOSTS, mpirunOnHosts, on } from "./network/two-hosts.ts";

const BARRIER = join(ROOT, "bench", "suites", "startup", "barrier.ts");
const PLACES = { pc1: "one of them", desk: "a third machine" };

export default async function clusterStart(bench: Bench): Promise<void> {
  const obstacle = whyNoCluster();
  if (obstacle !== undefined) return bench.note(`The start on two hosts is not measured: ${obstacle}.`);
  // Open MPI needs the shared files, and a network without traps.
  const cluster = await TestCluster.start({ hosts: 2, rate: "1gbit", sharedFiles: true, tidy: true });
  try {
    for (const [machine, place] of Object.entries(PLACES)) {
      await bench.compare(`Start two ranks on each of two hosts, from ${place}`, async () =>
        (await contenders(cluster)).map((each) => ({ ...each, command: on(cluster, machine, [...each.command]) })),
      );
    }
  } finally {
    await cluster.stop();
  }
}

async function contenders(cluster: TestCluster): Promise<Contender[]> {
  const inC = join(cluster.folder, "barrier");
  if (absent(["mpicc"]).length === 0) await copyFile(await compiledPeer("barrier"), inC);
  const withFreshCache = 'exec "$@" --remote-cache "~/cache-$$" "$0"';
  return [
    { name: "Tutti", command: tutti("run", ...HOSTS, BARRIER) },
    { name: "Tutti, --rsh ssh", command: tutti("run", ...HOSTS, "--rsh", "ssh", BARRIER) },
    { name: "Tutti, first time", command: ["sh", "-c", withFreshCache, BARRIER, ...tutti("run", ...HOSTS)] },
    { name: "mpirun, C", command: mpirunOnHosts(inC), needs: ["mpirun", "mpicc"] },
    {
      name: "mpirun, mpi4py",
      command: mpirunOnHosts("-x", "PATH", ...python("barrier.py")),
      needs: ["mpirun", "python:mpi4py"],
    },
  ];
}
