// Real Slurm on the test cluster: slurmctld on the desk, slurmd on each host, and munged on all.
// The daemons live in the cluster's namespaces and end with it.
import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type RunOptions, TestCluster, whyNoCluster } from "./cluster.ts";

export function whyNoSlurm() {
  const missing = ["slurmctld", "slurmd", "munged"].filter((daemon) => !existsSync(`/usr/sbin/${daemon}`));
  return whyNoCluster() ?? (missing.length > 0 ? `${missing.join(", ")} not installed` : undefined);
}

/** Starts a cluster whose hosts have `cpus` CPUs each, as far as Slurm knows. */
export async function startSlurm(hosts: number, cpus: number) {
  const cluster = await TestCluster.start({ hosts, sharedFiles: true });
  const config = join(cluster.folder, "slurm.conf");
  const key = join(cluster.folder, "munge.key");
  const run = (command: string[], options: RunOptions = {}) =>
    cluster.run("desk", command, { ...options, env: { SLURM_CONF: config, ...options.env } });
  const boot = async (machine: string, daemon: string) => {
    const munge = `--key-file=${key} --pid-file=/run/munge/pid --log-file=/run/munge/log --seed-file=/run/munge/seed`;
    const script = `mkdir /run/munge /run/slurm && /usr/sbin/munged --force ${munge} && /usr/sbin/${daemon}`;
    const { status, stderr } = await cluster.run(machine, ["sh", "-c", script], { env: { SLURM_CONF: config } });
    if (status !== 0) throw new Error(`${daemon} did not start on ${machine}: ${stderr}`);
  };

  try {
    writeFileSync(key, randomBytes(128), { mode: 0o600 });
    writeFileSync(config, settings(cluster, cpus).join("\n"));
    writeFileSync(join(cluster.folder, "cgroup.conf"), "CgroupPlugin=cgroup/v1\n");
    await boot("desk", "slurmctld");
    await Promise.all(cluster.hosts.map((host) => boot(host, "slurmd")));
    const deadline = Date.now() + 60_000;
    while ((await run(["sinfo", "--noheader", "--format=%t %D"])).stdout.trim() !== `idle ${hosts}`) {
      if (Date.now() > deadline) throw new Error("Slurm's hosts did not come up");
      await sleep(200);
    }
    return { cluster, run, config };
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

function settings(cluster: TestCluster, cpus: number) {
  return [
    "ClusterName=test",
    `SlurmctldHost=desk(${cluster.address("desk")})`,
    "SlurmUser=root",
    "StateSaveLocation=/run/slurm",
    "SlurmdSpoolDir=/run/slurm",
    `SlurmctldLogFile=${cluster.folder}/slurmctld.log`,
    `SlurmdLogFile=${cluster.folder}/slurmd-%h.log`,
    "ProctrackType=proctrack/linuxproc",
    "TaskPlugin=task/none",
    "MpiDefault=none",
    "MailProg=/bin/true",
    "SelectType=select/cons_tres",
    "SelectTypeParameters=CR_CPU",
    "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0",
    "SlurmdParameters=config_overrides",
    ...cluster.hosts.map((host) => `NodeName=${host} NodeAddr=${cluster.address(host)} CPUs=${cpus}`),
    "PartitionName=all Nodes=ALL Default=YES State=UP",
    "",
  ];
}
