// Real Hydra and real Slurm, on hosts in network namespaces.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { command } from "../support/index.ts";
import { startSlurm, whyNoSlurm } from "../support/slurm.ts";
import { skipping } from "../support/sshd.ts";

const PROGRAM = fileURLToPath(new URL("programs/scenarios.mjs", import.meta.url));
const NODE = process.execPath;
const TUTTI = [NODE, command];
const FOUR_RANKS = "pc1 pc1 pc2 pc2: 10 10\n";

const obstacle = whyNoSlurm() ?? (existsSync("/usr/bin/mpiexec.hydra") ? undefined : "Hydra is not installed");

describe.skipIf(skipping("the scheduler tests", obstacle))("schedulers", () => {
  let slurm: Awaited<ReturnType<typeof startSlurm>>;
  beforeAll(async () => {
    slurm = await startSlurm(2, 2);
  });
  afterAll(() => slurm?.cluster.stop());

  const leftRunning = () =>
    slurm.cluster.hosts.flatMap((host) => slurm.cluster.processes(host)).filter((p) => p.command.includes(NODE));
  const nothingIsLeft = () => vi.waitFor(() => expect(leftRunning()).toEqual([]), { timeout: 10_000 });

  describe.each([
    // srun gives the highest status: that of its own SIGKILL, unless every rank has failed by itself before that comes.
    { name: "Hydra", launcher: ["mpiexec.hydra", "-hosts", "pc1:2,pc2:2", "-n", "4"], failing: (code) => [code] },
    { name: "srun --mpi=pmi2", launcher: ["srun", "--mpi=pmi2", "-N2", "-n4"], failing: (code) => [137, code] },
  ])("under $name", ({ launcher, failing }) => {
    const run = (scenario: string, env = {}) => slurm.run([...launcher, NODE, PROGRAM, scenario], { env });

    test("the ranks form one world, and end cleanly", async () => {
      expect(await run("hello")).toEqual({ status: 0, stdout: FOUR_RANKS, stderr: "" });
    });

    test("network options come from the environment", async () => {
      const env = { TUTTI_TRANSPORT: "zeromq", TUTTI_PLAINTEXT: "1", TUTTI_PORT_RANGE: "5000-5001" };
      expect(await run("hello", { ...env, TUTTI_INTERFACE: "eth0" })).toMatchObject({ status: 0, stdout: FOUR_RANKS });
      const { status, stderr } = await run("hello", { TUTTI_PORT_RANGE: "5000" });
      expect(stderr).toMatch(/every port .*5000-5000 is taken/);
      expect(status).toBeOneOf(failing(2));
    });

    test("ranks may exit as soon as they have sent", async () => {
      expect(await run("exitsAfterSending")).toEqual({ status: 0, stdout: "1 2 3\n", stderr: "" });
    });

    test("a rank that waits on a timer is no deadlock", async () => {
      expect(await run("waitsLong")).toEqual({ status: 0, stdout: "woke\n", stderr: "" });
    });

    test.each([
      ["throws", 1, /rank 3 on pc2 threw Error: out of cheese\n.*scenarios\.mjs/],
      ["aborts", 7, /rank 3 on pc2 called abort\(7\)/],
      ["setsStatus", 3, /rank 3 on pc2 exited with status 3/],
      ["leavesEarly", 1, /rank 3/],
      ["disagrees", 1, /broadcast/],
      ["deadlocks", 1, /deadlock.*rank 0 on pc1: waits in recv from rank 1, tag 5.*rank 3 on pc2/s],
    ])("the job ends and says why when a rank %s", async (scenario, code, message) => {
      const { status, stderr } = await run(scenario);
      expect(stderr).toMatch(message);
      expect(status).toBeOneOf(failing(code));
      await nothingIsLeft();
    });

    test("a killed rank ends the job", async () => {
      expect((await run("isKilled")).status).not.toBe(0);
      await nothingIsLeft();
    });
  });

  test.each([
    ["a neighbour", ["-N1", "-n2"], /rank 1 on pc\d has died/],
    ["another host", ["-N2", "-n2"], /lost its connection to rank 1 on pc2.*that rank has ended/],
  ])("under srun, which lets the others wait, a killed rank is noticed by %s", async (_, placement, message) => {
    expect((await slurm.run(["srun", "--mpi=pmi2", ...placement, NODE, PROGRAM, "isKilled"])).stderr).toMatch(message);
  });

  test("machines that have the same name are told apart", async () => {
    const renamed = ["unshare", "--uts", "sh", "-c", 'hostname twin && exec "$@"', "sh"];
    const { stdout } = await slurm.run(["srun", "--mpi=pmi2", "-N2", "-n4", ...renamed, NODE, PROGRAM, "hello"]);
    expect(stdout).toBe("twin twin twin#2 twin#2: 10 10\n");
  });

  test.each([
    ["srun without PMI", ["srun", "-n2", NODE, PROGRAM], /srun without PMI.*--mpi=pmi2/],
    ["mpiexec -pmi-port", ["mpiexec.hydra", "-pmi-port", "-n", "2", NODE, PROGRAM], /without -pmi-port/],
    ["several copies of tutti run", ["srun", "-n2", ...TUTTI, "run", PROGRAM], /several copies/],
    [
      "a wrapper that closes the socket",
      ["mpiexec.hydra", "-n", "2", "bash", "-c", 'eval "exec $PMI_FD>&-"; exec "$@"', "bash", NODE, PROGRAM],
      /Start Node itself/,
    ],
  ])("%s is refused", async (_, words, message) => {
    const { status, stdout, stderr } = await slurm.run([...words, "hello"]);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^ +at /m);
    expect(stdout).not.toContain(": 1 1");
    expect(status).not.toBe(0);
  });

  test("independent copies run when asked for", async () => {
    const { stdout } = await slurm.run(["srun", "-N2", NODE, PROGRAM, "hello"], { env: { TUTTI_ALONE: "1" } });
    expect(stdout.split("\n").sort()).toEqual(["", "pc1: 1 1", "pc2: 1 1"]);
  });

  describe("tutti run", () => {
    const inside = (...words: string[]) => slurm.run(["salloc", "--quiet", "-N2", "-n4", ...TUTTI, "run", ...words]);

    test("takes its hosts from salloc, and starts an agent on each with srun", async () => {
      expect(await inside(PROGRAM, "hello")).toEqual({ status: 0, stdout: FOUR_RANKS, stderr: "" });
      expect((await inside(PROGRAM, "step")).stdout).toBe("pc1 pc1 pc2 pc2\n");
    });

    test("is not disturbed by variables that are meant for the user's own steps", async () => {
      const env = { SLURM_LABELIO: "1", SLURM_STDOUTMODE: "/dev/null" };
      const words = ["salloc", "--quiet", "-N2", "-n4", ...TUTTI, "run", PROGRAM, "hello"];
      expect(await slurm.run(words, { env })).toEqual({ status: 0, stdout: FOUR_RANKS, stderr: "" });
    });

    test("reports a failure inside an allocation, and leaves nothing running", async () => {
      const { status, stderr } = await inside(PROGRAM, "throws");
      expect(stderr).toMatch(/rank 3 on pc2.*out of cheese/s);
      expect(status).toBe(1);
      await nothingIsLeft();
    });

    test("refuses a host that the allocation does not hold", async () => {
      expect((await inside("-H", "pc1,pc9", PROGRAM, "hello")).stderr).toMatch(/pc9 is not in this Slurm allocation/);
    });

    test("runs from a batch script, on the script's own host too", async () => {
      const script = `#!/bin/sh\n${[...TUTTI, "run", PROGRAM, "hello"].join(" ")}\n`;
      const words = ["sbatch", "--wait", "-N2", "--ntasks-per-node=2", "--output=batch.txt"];
      expect((await slurm.run(words, { input: script })).status).toBe(0);
      expect(readFileSync(join(slurm.cluster.folder, "batch.txt"), "utf8")).toBe(FOUR_RANKS);
    });

    test("takes its hosts from a PBS node file, and reaches them by ssh", async () => {
      const nodeFile = join(slurm.cluster.folder, "nodes");
      writeFileSync(nodeFile, "pc1\npc1\npc2\npc2\n");
      const result = await slurm.run([...TUTTI, "run", PROGRAM, "hello"], { env: { PBS_NODEFILE: nodeFile } });
      expect(result).toEqual({ status: 0, stdout: FOUR_RANKS, stderr: "" });
    });
  });
});
