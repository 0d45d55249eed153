// The hosts that Slurm or PBS has granted, and how to start an agent on them.
import { InputError } from "../../src/control/errors.ts";
import { commandShell, type OpenShell } from "../remote/shell.ts";
import { expandRanges, splitHostList } from "./host-names.ts";
import { type HostEntry, readHostfile } from "./hostfile.ts";

export interface Allocation {
  readonly entries: readonly HostEntry[];
  /** The scheduler's own way to its hosts. Without one, they are reached by ssh. */
  readonly openShell?: OpenShell;
}

/** srun takes these as options. They are meant for the user's own steps, and would garble or divert the agent's streams. */
const DISTURBING_VARIABLES = ["SLURM_LABELIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE"];

/** Call it where `inAllocation` holds. */
export async function readAllocation(env: NodeJS.ProcessEnv): Promise<Allocation> {
  if (env.SLURM_JOB_NODELIST) return slurmAllocation(env);
  // PBS writes a host's name once for each slot.
  const lines = await readHostfile(env.PBS_NODEFILE!);
  return { entries: lines.map((entry) => ({ ...entry, slots: entry.slots ?? 1 })) };
}

function slurmAllocation(env: NodeJS.ProcessEnv): Allocation {
  const names = splitHostList(env.SLURM_JOB_NODELIST!).flatMap(expandRanges);
  const cpus = countsOf("SLURM_JOB_CPUS_PER_NODE", env, names.length);
  // Inside a step, this variable describes the step, which may cover fewer hosts than the job.
  const inStep = env.SLURM_STEP_NUM_TASKS !== undefined && env.SLURM_STEP_NODELIST !== env.SLURM_JOB_NODELIST;
  const tasks = inStep || !env.SLURM_TASKS_PER_NODE ? cpus : countsOf("SLURM_TASKS_PER_NODE", env, names.length);
  const entries = names.map((name, index) => ({
    name,
    slots: tasks[index]!,
    maxSlots: Math.max(tasks[index]!, cpus[index]!),
  }));
  const openShell: OpenShell = async ({ name }, signal) => {
    if (!names.includes(name)) {
      throw new InputError(`${name} is not in this Slurm allocation (${env.SLURM_JOB_NODELIST}).`);
    }
    const harmless = Object.entries(env).filter(([variable]) => !DISTURBING_VARIABLES.includes(variable));
    return commandShell([...srun(name, cpus[names.indexOf(name)]!), "sh"], signal, Object.fromEntries(harmless));
  };
  return { entries, openShell };
}

/** Reads Slurm's counts for each host: `2(x3),1` is 2, 2, 2, 1. */
function countsOf(variable: string, env: NodeJS.ProcessEnv, hosts: number): number[] {
  const text = env[variable] ?? "";
  const counts = text.split(",").flatMap((item) => {
    const [, count, repeats = "1"] = /^(\d+)(?:\(x(\d{1,6})\))?$/.exec(item) ?? [];
    return Array<number>(Number(repeats)).fill(Number(count));
  });
  if (counts.length === hosts && !counts.some(Number.isNaN)) return counts;
  throw new InputError(`${variable}="${text}" does not give one count for each host of ${env.SLURM_JOB_NODELIST}.`);
}

/** A step of one task, the agent, that holds all of the job's CPUs on a host, for its ranks to share. */
function srun(host: string, cpus: number): string[] {
  return [
    "srun",
    `--nodelist=${host}`,
    "--nodes=1",
    "--ntasks=1",
    "--ntasks-per-node=1",
    `--cpus-per-task=${cpus}`,
    "--cpu-bind=none",
    "--overlap",
    "--mpi=none",
    "--export=ALL",
    "--job-name=tutti",
    // The agent's protocol is not made of lines, and Slurm would hold back an unfinished one.
    "--unbuffered",
    "--quiet",
  ];
}
