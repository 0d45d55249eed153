import { describe, expect, test } from "vitest";
import { readAllocation } from "../../launcher/hosts/allocation.ts";
import { inAllocation, refuseNestedLaunch, startedThroughPmi } from "../../src/control/schedulers/detect.ts";
import { useFolder } from "../support/index.ts";

describe("who started the process", () => {
  test.each([
    ["Hydra", { PMI_FD: "6", PMI_SIZE: "2" }],
    ["srun --mpi=pmi2", { PMI_FD: "11", PMI_SIZE: "2", SLURM_STEP_NUM_TASKS: "2" }],
  ])("%s can be joined, but not by the tutti command", (_, env) => {
    expect(startedThroughPmi(env)).toBe(true);
    expect(() => refuseNestedLaunch(env)).toThrow(/several copies/);
  });

  test.each([
    ["Open MPI's mpirun", { OMPI_COMM_WORLD_SIZE: "2", PMIX_RANK: "0", SLURM_STEP_NUM_TASKS: "1" }],
    ["srun with PMIx", { SLURM_STEP_NUM_TASKS: "2", PMIX_RANK: "0" }],
    ["srun without PMI", { SLURM_STEP_NUM_TASKS: "2" }],
    ["a launcher that speaks only PMIx", { PMIX_RANK: "0" }],
  ])("%s is refused by name", (name, env) => {
    expect(() => startedThroughPmi(env)).toThrow(`started by ${name},`);
    expect(startedThroughPmi({ ...env, TUTTI_ALONE: "1" })).toBe(false);
  });

  test.each([
    ["a plain shell", {}],
    ["a batch script", { SLURM_NTASKS: "8", SLURM_PROCID: "0" }],
    ["a step of one task", { SLURM_STEP_NUM_TASKS: "1", PMIX_RANK: "0" }],
    ["mpirun -n 1", { OMPI_COMM_WORLD_SIZE: "1", PMIX_RANK: "0" }],
    ["the shell of srun --pty", { SLURM_STEP_NUM_TASKS: "4", SLURM_PTY_PORT: "4000" }],
    ["that shell, with PMI", { SLURM_STEP_NUM_TASKS: "4", SLURM_PTY_PORT: "4000", PMI_FD: "11", PMI_SIZE: "4" }],
  ])("%s runs a program once", (_, env) => {
    expect(startedThroughPmi(env)).toBe(false);
    expect(() => refuseNestedLaunch(env)).not.toThrow();
  });
});

describe("an allocation", () => {
  const folder = useFolder();
  const slots = async (env) => (await readAllocation(env)).entries.map((entry) => `${entry.name}:${entry.slots}`);
  const slurm = { SLURM_JOB_NODELIST: "pc[08-10],gpu1", SLURM_JOB_CPUS_PER_NODE: "8(x3),4" };

  test("of Slurm has a slot for each task, and room for a rank on each CPU", async () => {
    const env = { ...slurm, SLURM_TASKS_PER_NODE: "2(x2),1(x2)" };
    expect(inAllocation(env)).toBe(true);
    expect(await slots(env)).toEqual(["pc08:2", "pc09:2", "pc10:1", "gpu1:1"]);
    expect((await readAllocation(env)).entries.map(({ maxSlots }) => maxSlots)).toEqual([8, 8, 8, 4]);
  });

  test("of Slurm is seen whole from a step on some of its hosts", async () => {
    const step = { SLURM_STEP_NUM_TASKS: "1", SLURM_STEP_NODELIST: "pc08", SLURM_TASKS_PER_NODE: "1" };
    expect(await slots({ ...slurm, ...step })).toEqual(["pc08:8", "pc09:8", "pc10:8", "gpu1:4"]);
  });

  test.each(["2(x3)", "2,two,2,2"])("is refused if its counts are %s for four hosts", async (counts) => {
    await expect(slots({ ...slurm, SLURM_TASKS_PER_NODE: counts })).rejects.toThrow(/SLURM_TASKS_PER_NODE=/);
  });

  test("of PBS has a slot for each line", async () => {
    expect(await slots({ PBS_NODEFILE: folder.write("nodes", "a\na\nb\n") })).toEqual(["a:1", "a:1", "b:1"]);
  });
});
