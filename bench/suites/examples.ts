import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type Bench, type Contender, mpirun, python, ROOT, tutti } from "../frame/index.ts";

function contenders(example: string, ...args: number[]): Contender[] {
  const ranks = availableParallelism();
  const program = join(ROOT, "examples", `${example}.ts`);
  return [
    { name: "Tutti", command: tutti("run", "-n", ranks, program, ...args), answer: String },
    {
      name: "mpi4py with NumPy",
      command: mpirun(ranks, ...python(`${example}.py`, ...args)),
      needs: ["mpirun", "python:mpi4py", "python:numpy"],
      // The ranks already fill the cores.
      env: { OPENBLAS_NUM_THREADS: "1", OMP_NUM_THREADS: "1" },
      answer: String,
    },
  ];
}

export default async function examples(bench: Bench): Promise<void> {
  for (const [side, steps] of [
    [64, bench.scaled(50_000)],
    [1024, bench.scaled(500)],
  ]) {
    await bench.compare(`Heat, ${side} x ${side} cells, ${steps} steps`, () => contenders("heat", side, steps));
  }
  for (const [points, rounds] of [
    [10_000, bench.scaled(2000)],
    [2_000_000, bench.scaled(20)],
  ]) {
    await bench.compare(`k-means, ${points} points, 16 clusters, ${rounds} rounds`, () =>
      contenders("kmeans", points, 16, rounds),
    );
  }
}
