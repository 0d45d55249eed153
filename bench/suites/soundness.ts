// What no speed may cost: the same results as mpi4py, flat memory, and an idle core while waiting.
import { join } from "node:path";
import { absent, type Bench, dataFile, mpirun, python, ROOT, runCommand, tutti } from "../frame/index.ts";

const TRANSPORTS = ["auto", "zeromq"];
const FOOTPRINT = "bench/suites/soundness/footprint.ts";
/** Open MPI's vector code saturates sums of bytes, where its plain code wraps them as C does. */
const WRAPPING_SUMS = ["--mca", "op", "^avx"];
const STEPS = 300;

async function output(command: string[]): Promise<string> {
  return (await runCommand(command)).stdout.trim();
}

function runTutti(ranks: number, transport: string, program: string, ...args: (string | number)[]): Promise<string> {
  return output(tutti("run", "-n", ranks, "--transport", transport, join(ROOT, program), ...args));
}

async function stepsFile(ranks: number): Promise<string> {
  const steps = await runTutti(1, "auto", "test/comm/print-steps.ts", ranks, STEPS);
  return dataFile(`random-steps-${STEPS}-${ranks}.json`, () => [steps]);
}

async function agreement(bench: Bench, title: string): Promise<void> {
  const missing = absent(["mpirun", "ompi_info", "python:mpi4py", "python:numpy"]);
  if (missing.length > 0) return bench.note(`mpi4py is absent: ${missing.join(", ")}`);
  for (const ranks of [2, 3, 5]) {
    const file = await stepsFile(ranks);
    const wanted = await output(mpirun(ranks, ...WRAPPING_SUMS, ...python("random_programs.py", file)));
    for (const transport of TRANSPORTS) {
      const digests = await runTutti(ranks, transport, "test/comm/digest-program.ts", file);
      if (digests !== wanted)
        throw new Error(`${ranks} ranks over ${transport} gave ${digests}, but mpi4py gave ${wanted}`);
    }
  }
  bench.note(`${title}: ${STEPS} calls give the same bytes on 2, 3 and 5 ranks, over both transports.`);
}

export default async function (bench: Bench): Promise<void> {
  if (bench.wants("Agreement with mpi4py")) await agreement(bench, "Agreement with mpi4py");
  if (bench.wants("Resident MiB")) {
    const rows: string[][] = [];
    for (const [work, count] of [
      ["messages", 1e7],
      ["communicators", 1e3],
      ["communicators", 1e5],
    ] as const) {
      const figures = await runTutti(2, "auto", FOOTPRINT, work, bench.scaled(count));
      rows.push([`${bench.scaled(count).toLocaleString("en")} ${work}`, ...figures.split(" ")]);
    }
    bench.table("Resident MiB of a rank", ["After", "20%", "40%", "60%", "80%", "100%"], rows);
  }
  if (bench.wants("Waiting")) {
    const rows: string[][] = [];
    for (const transport of TRANSPORTS)
      rows.push([transport, await runTutti(2, transport, FOOTPRINT, "waiting", 3000)]);
    bench.table("Waiting three seconds", ["Transport", "% of a core"], rows);
  }
}
