// Command lines for two ranks on each of the test cluster's two hosts.
import { HOME, type TestCluster } from "../../../test/support/cluster.ts";

export const HOSTS = ["-H", "pc1:2,pc2:2"];

/** Runs a command without this shell's variables, which a login to another host would not get either. */
export function on(cluster: TestCluster, machine: string, command: string[]): string[] {
  return [...cluster.enter(machine), "env", "-i", `PATH=${process.env.PATH}`, `HOME=${HOME}`, ...command];
}

/** Open MPI, over TCP between the hosts and shared memory within them. */
export function mpirunOnHosts(...program: string[]): string[] {
  return [
    // Called by its full path, mpirun finds its daemon on the other host.
    ...["sh", "-c", 'exec "$(command -v mpirun)" "$@"', "sh", "--allow-run-as-root", ...HOSTS],
    ...["--mca", "pml", "ob1", "--mca", "btl", "self,sm,tcp"],
    // Each host believes that it has the cores to itself, and ranks that spun there would keep each other waiting.
    ...["--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"],
    ...program,
  ];
}
