import { join } from "node:path";
import type { Arrays, Operation } from "../../launcher/bench/loops.ts";
import { sizeLabel } from "../../launcher/bench/sizes.ts";
import { absent, type Bench, compiledPeer, figure, mpirun, python, tutti } from "../frame/index.ts";
import { type Cell, Contender } from "./collectives/contender.ts";
import { type Outcome, race } from "./collectives/race.ts";

const WARM_UP_MILLISECONDS_PER_RANK = 1500;
const SIZES = [8, 2 ** 10, 2 ** 16, 2 ** 20, 2 ** 24];
const HEADLINE: Operation[] = ["pingpong", "broadcast", "allreduce", "alltoall"];
const OTHERS: Operation[] = ["reduce", "scatter", "gather", "allgather", "reduceScatter", "scan", "exscan"];

const cells = (operations: Operation[], sizes: number[] = SIZES): Cell[] =>
  operations.flatMap((operation) => sizes.map((bytes) => ({ operation, bytes })));

interface Case {
  title: string;
  ranks: number;
  arrays: Arrays;
  cells: Cell[];
  withoutC?: boolean;
}

const CASES: Case[] = [
  { title: "Two ranks, ordinary arrays", ranks: 2, arrays: "ordinary", cells: cells(HEADLINE) },
  { title: "Two ranks, comm.alloc", ranks: 2, arrays: "alloc", cells: cells(HEADLINE, SIZES.slice(2)) },
  { title: "A small object", ranks: 2, arrays: "ordinary", cells: cells(["object"], [8]), withoutC: true },
  { title: "Four ranks", ranks: 4, arrays: "ordinary", cells: cells(HEADLINE) },
  { title: "Three ranks", ranks: 3, arrays: "ordinary", cells: cells(HEADLINE) },
  {
    title: "The other collectives",
    ranks: 2,
    arrays: "ordinary",
    cells: [...cells(["barrier"], [8]), ...cells(OTHERS)],
  },
  { title: "Fresh results, without into", ranks: 2, arrays: "fresh", cells: cells(HEADLINE), withoutC: true },
];

async function startContenders(bench: Bench, { ranks, arrays, withoutC }: Case): Promise<Contender[]> {
  const program = join(import.meta.dirname, "collectives", "ranks.ts");
  const contenders = [new Contender("Tutti", ranks, (folder) => tutti("run", "-n", ranks, program, folder, arrays))];
  const available = (name: string, needs: string[]): boolean => {
    const missing = absent(["mpirun", "ompi_info", ...needs]);
    if (missing.length > 0) bench.note(`${name} is absent: ${missing.join(", ")}`);
    return missing.length === 0 && (bench.settings.only?.test(name) ?? true);
  };
  if (available("mpi4py", ["python:mpi4py", "python:numpy"])) {
    contenders.push(
      new Contender("mpi4py", ranks, (folder) => mpirun(ranks, ...python("collectives.py", folder, arrays))),
    );
  }
  if (!withoutC && available("C", ["mpicc"])) {
    const loops = await compiledPeer("collectives");
    contenders.push(new Contender("C", ranks, (folder) => mpirun(ranks, loops, folder)));
  }
  return contenders;
}

const geometricMean = (values: number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Lets V8 compile every path first. Its threads would otherwise slow Tutti's turns, and the peers' too. */
async function warmUp(contender: Contender, { cells, ranks }: Case): Promise<void> {
  const end = performance.now() + WARM_UP_MILLISECONDS_PER_RANK * ranks;
  while (performance.now() < end) {
    for (const cell of cells) if (cell.bytes <= 2 ** 20) await contender.calibrate(cell);
  }
}

async function runCase(bench: Bench, benchCase: Case): Promise<void> {
  const contenders = await startContenders(bench, benchCase);
  try {
    // Nothing is timed while another contender is still starting.
    await Promise.all(contenders.map((contender) => contender.time({ operation: "barrier", bytes: 8 }, 2)));
    await warmUp(contenders[0], benchCase);
    const outcomes: Outcome[] = [];
    for (const cell of benchCase.cells) outcomes.push(await race(contenders, cell, 2 * bench.settings.repeats + 1));

    const peers = contenders.slice(1);
    const header = [
      "Call",
      "Size",
      ...contenders.map(({ name }) => `${name} µs`),
      ...peers.map(({ name }) => `${name} / Tutti`),
    ];
    const rows = benchCase.cells.map(({ operation, bytes }, index) => [
      operation,
      operation === "object" || operation === "barrier" ? "" : sizeLabel(bytes),
      ...outcomes[index].microseconds.map(figure),
      ...outcomes[index].ratios.map((ratio) => ratio.toFixed(2)),
    ]);
    const means = peers.map((_, index) => geometricMean(outcomes.map(({ ratios }) => ratios[index])).toFixed(2));
    bench.table(benchCase.title, header, [...rows, ["geometric mean", "", ...contenders.map(() => ""), ...means]]);
  } finally {
    await Promise.all(contenders.map((contender) => contender.stop()));
  }
}

export default async function (bench: Bench): Promise<void> {
  for (const benchCase of CASES) if (bench.wants(benchCase.title)) await runCase(bench, benchCase);
}
