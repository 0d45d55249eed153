import { dirname, join } from "node:path";
import {
  absent,
  type Bench,
  CACHE,
  type Contender,
  compiledPeer,
  dataFile,
  figure,
  median,
  mpirun,
  python,
  ROOT,
  runCommand,
  tutti,
} from "../frame/index.ts";

const DISPATCH_TITLE = "A job on two resident ranks";
const own = (name: string): string => join(ROOT, "bench", "suites", "startup", name);
const node = { name: "Node, doing nothing", command: [process.execPath, "-e", ""] };
/** Without this, Open MPI first looks for every network library that it was built with. */
const OB1 = { OMPI_MCA_pml: "ob1" };

async function dispatch(bench: Bench): Promise<void> {
  const { launch }: typeof import("../../launcher/index.ts") = await import(join(ROOT, "dist", "launcher.js"));
  const ranks = await launch({ ranks: 2, module: own("jobs.ts") });
  const times: number[] = [];
  for (let job = 0; job < bench.scaled(3000); job++) {
    const began = performance.now();
    await ranks.run("count");
    times.push(performance.now() - began);
  }
  await ranks.close();
  bench.table(DISPATCH_TITLE, ["", "Milliseconds"], [["Call, one allreduce, results", figure(median(times))]]);
}

async function tinyJobs(): Promise<Contender[]> {
  const file = await dataFile("startup/rows.csv", function* () {
    yield "start,end,size,kind";
    for (let row = 0; row < 100; row++) yield `${row * 10},${row * 10 + 25},${row % 5},${"aab"[row % 3]}`;
  });
  const [dataset, output] = ["startup.ptree", "startup-output.csv"].map((name) => join(CACHE, name));
  const capture = ["capture", file, dataset, "--replace"];
  await runCommand(tutti(...capture));
  const commands: Record<string, string[]> = {
    intervals: ["intervals", file],
    "intervals --output": ["intervals", file, "--output", output],
    "intervals -n 2": ["intervals", file, "-n", "2"],
    tkd: ["tkd", file, "--min", "start", "--max", "size"],
    "rough approximate": ["rough", "approximate", file],
    "rough explain": ["rough", "explain", file, "--row", "3"],
    "rough reducts": ["rough", "reducts", file],
    "rough rules": ["rough", "rules", file],
    preview: ["preview", file],
    capture,
    describe: ["describe", dataset],
    export: ["export", dataset, output],
    count: ["count", dataset, "size = 3"],
    classify: ["classify", file, file, "--label", "kind"],
    "fuzzy query": ["fuzzy", "query", dirname(file), "SELECT * FROM rows WHERE size = 3"],
  };
  return [node, ...Object.entries(commands).map(([name, words]) => ({ name, command: tutti(...words) }))];
}

export default async function startup(bench: Bench): Promise<void> {
  await bench.compare("Start two ranks, one barrier, exit", async () => {
    const inC = mpirun(2, absent(["mpicc"]).length > 0 ? "" : await compiledPeer("barrier"));
    const inPython = mpirun(2, ...python("barrier.py"));
    return [
      { name: "Tutti", command: tutti("run", "-n", 2, own("barrier.ts")) },
      { name: "mpirun, C", command: inC, needs: ["mpirun", "mpicc"] },
      { name: "mpirun, mpi4py", command: inPython, needs: ["mpirun", "python:mpi4py"] },
      { name: "mpirun, C, pml ob1", command: inC, env: OB1, needs: ["mpirun", "mpicc"] },
      { name: "mpirun, mpi4py, pml ob1", command: inPython, env: OB1, needs: ["mpirun", "python:mpi4py"] },
      node,
    ];
  });
  await bench.compare("Each data command on 100 rows", tinyJobs);
  if (bench.wants(DISPATCH_TITLE)) await dispatch(bench);
}
