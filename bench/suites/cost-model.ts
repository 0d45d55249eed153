// Measures the cost model's parameters on two hosts, checks its predictions on more, and projects to 1,000 ranks.
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { sizeLabel } from "../../launcher/bench/sizes.ts";
import { TestCluster, whyNoCluster } from "../../test/support/cluster.ts";
import { type Bench, figure, RESULTS, runCommand, tutti } from "../frame/index.ts";
import { commandOf, JOBS, profileJob, recordJob } from "./cost-model/jobs.ts";
import { COLLECTIVES, type Collective, type Layout, Model, type Parameters } from "./cost-model/model.ts";
import { on } from "./network/two-hosts.ts";

/** On the slow links the cores can keep up with all hosts. */
const [SLOW, FAST] = ["100mbit", "1gbit"];
const sharedCores = availableParallelism();
const COLLECTIVES_CHECKS: [string, Layout][] = [
  [SLOW, { hosts: 8, perHost: 2, sharedCores }],
  [FAST, { hosts: 4, perHost: 1, sharedCores }],
];
const JOBS_CHECK: Layout = { hosts: 4, perHost: 2, sharedCores };
const PROJECTED: Layout[] = [2, 16, 125].map((hosts) => ({ hosts, perHost: 8 }));

const TAKES_PARTS = COLLECTIVES.slice(COLLECTIVES.indexOf("scatter"));
const largeFor = (operation: Collective): number => (TAKES_PARTS.includes(operation) ? 2 ** 16 : 2 ** 20);
const CELLS = COLLECTIVES.flatMap((operation) =>
  (operation === "barrier" ? [0] : [8, largeFor(operation)]).map((bytes) => ({ operation, bytes })),
);

const ranksOf = ({ hosts, perHost }: Layout): string => `${(hosts * perHost).toLocaleString("en")} ranks`;
const milliseconds = (microseconds: number): string => figure(microseconds / 1000);
const compared = (predicted: number, measured: number): string[] => [
  ...[predicted, measured].map(milliseconds),
  (measured / predicted).toFixed(2),
];
const COMPARED = ["Predicted ms", "Measured ms", "Measured / predicted"];

/** `use` gets the words that put a command on the cluster's desk, and the options that place it on the hosts. */
async function withCluster<Result>(
  { hosts, perHost }: Layout,
  rate: string,
  use: (desk: string[], placement: string[], folder: string) => Promise<Result>,
): Promise<Result> {
  const cluster = await TestCluster.start({ hosts, rate, sharedFiles: true, tidy: true });
  try {
    // The usual burst would let a whole segment through at once, which no wire does. The model's switch drops nothing.
    const shaping = `root tbf rate ${rate} burst ${rate === SLOW ? 8 : 32}k limit 4m`.split(" ");
    for (const host of [...cluster.hosts, "desk"]) {
      await runCommand(on(cluster, host, ["tc", "qdisc", "replace", "dev", "eth0", ...shaping]));
      await runCommand(on(cluster, "switch", ["tc", "qdisc", "replace", "dev", host, ...shaping]));
    }
    const slots = cluster.hosts.map((host) => `${host}:${perHost}`);
    return await use(on(cluster, "desk", []), ["-H", slots.join(",")], cluster.folder);
  } finally {
    await cluster.stop();
  }
}

function askRanks<Figures>(layout: Layout, rate: string, order: string): Promise<Figures> {
  const program = join(import.meta.dirname, "cost-model", "ranks.ts");
  return withCluster(layout, rate, async (desk, placement) =>
    JSON.parse((await runCommand([...desk, ...tutti("run", ...placement, program, order)])).stdout),
  );
}

/** Kept for later runs whose `--cases` leave the parameters out. */
const parametersFile = (rate: string): string => join(RESULTS, `cost-model-${rate}.json`);

async function measureParameters(bench: Bench, rate: string): Promise<void> {
  const parameters = await askRanks<Parameters>({ hosts: 2, perHost: 2 }, rate, "parameters");
  await writeFile(parametersFile(rate), JSON.stringify(parameters));
  const { far, near, work } = parameters;
  const rows = [
    ["Between hosts", figure(far.latency), figure(1 / far.perByte)],
    ["Within a host", figure(near.latency), figure(1 / near.perByte)],
    ["Reducing", "", figure(1 / work)],
  ];
  bench.table(`Parameters at ${rate}`, ["", "Latency µs", "MB/s"], rows);
}

async function parametersAt(bench: Bench, rate: string): Promise<Parameters> {
  if (!existsSync(parametersFile(rate))) await measureParameters(bench, rate);
  return JSON.parse(await readFile(parametersFile(rate), "utf8"));
}

async function checkCollectives(bench: Bench, rate: string, layout: Layout): Promise<void> {
  const title = `Collectives checked at ${rate}, ${ranksOf(layout)} on ${sharedCores} cores`;
  if (!bench.wants(title)) return;
  const model = new Model(await parametersAt(bench, rate), layout);
  const times = await askRanks<number[]>(layout, rate, JSON.stringify(CELLS));
  const rows = CELLS.map(({ operation, bytes }, index) => [
    operation,
    bytes > 0 ? sizeLabel(bytes) : "",
    ...compared(model.collective(operation, bytes), times[index]),
  ]);
  bench.table(title, ["Call", "Size", ...COMPARED], rows);
}

async function projectCollectives(bench: Bench): Promise<void> {
  const title = `Collectives projected at ${FAST}, in ms: not measured`;
  if (!bench.wants(title)) return;
  const parameters = await parametersAt(bench, FAST);
  const rows = CELLS.map(({ operation, bytes }) => [
    operation,
    bytes > 0 ? sizeLabel(bytes) : "",
    ...PROJECTED.map((layout) => milliseconds(new Model(parameters, layout).collective(operation, bytes))),
  ]);
  bench.table(title, ["Call", "Size", ...PROJECTED.map(ranksOf)], rows);
}

async function checkAndProjectJobs(bench: Bench): Promise<void> {
  const rows = bench.scaled(1_000_000);
  const [profiles, checks, projections]: string[][][] = [[], [], []];
  const total = (terms: number[]): number => terms.reduce((a, b) => a + b);
  for (const name of JOBS.filter((job) => bench.matches(`Job ${job}`))) {
    const command = await commandOf(name, rows);
    if (bench.settings.prepare) continue;
    const profile = await profileJob(command, bench.settings.repeats);
    const { input, inputPerRank, divided, repeated, shuffled, replicated, calls } = profile;
    profiles.push([
      name,
      ...[divided, repeated].map(milliseconds),
      ...[input, inputPerRank, shuffled, replicated].map((bytes) => (bytes / 1e6).toFixed(1)),
      `${total(Object.values(calls))}`,
    ]);
    const { time } = await withCluster(JOBS_CHECK, SLOW, (desk, placement, folder) =>
      recordJob([...desk, ...command, ...placement], folder, 1),
    );
    const terms = new Model(await parametersAt(bench, SLOW), JOBS_CHECK).job(profile);
    checks.push([name, terms.map(milliseconds).join(" + "), ...compared(total(terms), time)]);
    const fast = await parametersAt(bench, FAST);
    const projected = PROJECTED.map((layout) => new Model(fast, layout).job(profile).map(milliseconds).join(" + "));
    projections.push([name, ...projected]);
  }
  if (profiles.length === 0) return;
  const terms = ["Divided ms", "Repeated ms", "Input MB", "A rank's MB", "Shuffled MB", "Replicated MB", "Calls"];
  bench.table(`Jobs on ${rows.toLocaleString("en")} rows`, ["Job", ...terms], profiles);
  const where = `${SLOW}, ${ranksOf(JOBS_CHECK)} on ${sharedCores} cores`;
  bench.table(`Jobs checked at ${where}`, ["Job", "Reading + work + calls", ...COMPARED], checks);
  const title = `Jobs projected at ${FAST}, in ms of reading + work + calls: not measured`;
  bench.table(title, ["Job", ...PROJECTED.map(ranksOf)], projections);
}

export default async function costModel(bench: Bench): Promise<void> {
  const obstacle = whyNoCluster();
  if (obstacle !== undefined) return bench.note(`The cost model is not checked: ${obstacle}.`);
  if (bench.wants("Parameters")) for (const rate of [SLOW, FAST]) await measureParameters(bench, rate);
  for (const [rate, layout] of COLLECTIVES_CHECKS) await checkCollectives(bench, rate, layout);
  await projectCollectives(bench);
  await checkAndProjectJobs(bench);
}
