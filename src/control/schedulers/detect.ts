// What the environment says about how this process was started. Every `init()` loads this file, so it is small.
import { InputError } from "../errors.ts";

type Environment = NodeJS.ProcessEnv;

/** Says that the copies which another launcher has started are meant to be independent. */
export const ALONE = "TUTTI_ALONE";

const JOINABLE = "`tutti run`, MPICH's `mpiexec` or `srun --mpi=pmi2`";

/** Who has started this process as one of several, and what to use if it cannot be joined. */
function foreignLauncher(env: Environment): { name: string; instead: string } | undefined {
  if (env[ALONE]) return undefined;
  const several = (variable: string): boolean => Number(env[variable]) > 1;
  if (env.OMPI_COMM_WORLD_SIZE !== undefined) {
    return several("OMPI_COMM_WORLD_SIZE") ? { name: "Open MPI's mpirun", instead: JOINABLE } : undefined;
  }
  if (env.PMI_PORT !== undefined) return { name: "mpiexec -pmi-port", instead: "mpiexec without -pmi-port" };
  // `srun -n 4 --pty bash` counts four tasks, but what is typed into that shell runs once. An mpiexec typed there counts.
  if (env.SLURM_PTY_PORT !== undefined && env.MPI_LOCALNRANKS === undefined) return undefined;
  if (env.PMI_FD !== undefined) return several("PMI_SIZE") ? { name: "mpiexec or srun", instead: JOINABLE } : undefined;
  if (env.SLURM_STEP_NUM_TASKS !== undefined) {
    const name = env.PMIX_RANK === undefined ? "srun without PMI" : "srun with PMIx";
    const instead = "`srun --mpi=pmi2`, or `tutti run` inside the allocation";
    return several("SLURM_STEP_NUM_TASKS") ? { name, instead } : undefined;
  }
  return env.PMIX_RANK === undefined ? undefined : { name: "a launcher that speaks only PMIx", instead: JOINABLE };
}

/** Whether this process is a rank of a PMI job. Under any other launcher it throws, rather than run N worlds of one. */
export function startedThroughPmi(env: Environment): boolean {
  const launcher = foreignLauncher(env);
  if (launcher === undefined) return false;
  if (env.PMI_FD !== undefined && env.OMPI_COMM_WORLD_SIZE === undefined) return true;
  throw new InputError(
    `This program was started by ${launcher.name}, whose ranks Tutti cannot join. Use ${launcher.instead}. ` +
      `To run independent copies on purpose, set ${ALONE}=1.`,
  );
}

/** Keeps `mpiexec -n 4 tutti run ...` from running the whole job four times. */
export function refuseNestedLaunch(env: Environment): void {
  const launcher = foreignLauncher(env);
  if (launcher === undefined) return;
  throw new InputError(
    `tutti starts ranks itself, but ${launcher.name} has started several copies of it, and each would run the whole ` +
      `job. Run it once: inside an allocation it finds the hosts. To run independent jobs on purpose, set ${ALONE}=1.`,
  );
}

/** Whether a batch system has granted hosts to this process. */
export function inAllocation(env: Environment): boolean {
  return Boolean(env.SLURM_JOB_NODELIST || env.PBS_NODEFILE) && !env[ALONE];
}
