// Where the stress test's jobs run, and how their processes and files are found.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { HOME, type TestCluster } from "../support/cluster.ts";
import { command } from "../support/index.ts";

export interface Site {
  /** Where commands start. */
  folder: string;
  /** Ways to place ranks. The first is the plainest. */
  placements: string[];
  start(words: string[]): ChildProcessWithoutNullStreams;
  /** All that the jobs have started. */
  processes(): { pid: number; command: string }[];
  /** What is in the hosts' temporary folders. */
  temporaryFiles(): string[];
}

/** `farAway` places ranks under an agent of their own, as on another host. */
export function oneHost(folder: string, farAway: string): Site {
  const temporary = join(folder, "tmp");
  mkdirSync(temporary);
  const env = { ...process.env, TMPDIR: temporary, XDG_CACHE_HOME: join(folder, "cache") };
  return {
    folder,
    placements: ["-n 2", "-n 3", "-n 4", "-n 3 --transport zeromq", farAway],
    start: (words) => spawn(process.execPath, [command, ...words], { cwd: folder, env }),
    processes: () =>
      readdirSync("/proc").flatMap((pid) => {
        try {
          const [words, variables] = ["cmdline", "environ"].map((name) => readFileSync(`/proc/${pid}/${name}`, "utf8"));
          const isOurs = /^\d+$/.test(pid) && (words + variables).includes(temporary);
          return isOurs ? [{ pid: Number(pid), command: words.replaceAll("\0", " ") }] : [];
        } catch {
          return []; // It ended meanwhile.
        }
      }),
    temporaryFiles: () => readdirSync(temporary),
  };
}

export function threeHosts(cluster: TestCluster): Site {
  const machines = ["desk", ...cluster.hosts];
  const temporaryOf = (machine: string) => join(cluster.home(machine), "tmp");
  for (const machine of machines) mkdirSync(temporaryOf(machine));
  const placements = [
    "pc1,pc2,pc3",
    "pc1:2,pc2,pc3",
    "pc1,pc2:2,pc3 --plaintext",
    "desk,pc1,pc2",
    "pc1,pc2,pc3 --rsh ssh",
  ];
  return {
    folder: cluster.folder,
    placements: placements.map((hosts) => `-x TMPDIR -H ${hosts}`),
    start: (words) => cluster.spawn("desk", [process.execPath, command, ...words], { env: { TMPDIR: `${HOME}/tmp` } }),
    processes: () => machines.flatMap((machine) => cluster.processes(machine)),
    temporaryFiles: () => machines.flatMap((machine) => readdirSync(temporaryOf(machine))),
  };
}
