// Two hosts with two ranks each, on 1 Gbit/s links in network namespaces, beside Open MPI over TCP and bare zeromq.js.
import { join } from "node:path";
import { curveKeyPair } from "zeromq";
import { sizeLabel } from "../../launcher/bench/sizes.ts";
import { TestCluster, whyNoCluster } from "../../test/support/cluster.ts";
import { absent, type Bench, compiledPeer, figure, tutti } from "../frame/index.ts";
import { type Cell, Contender } from "./collectives/contender.ts";
import { race } from "./collectives/race.ts";
import { HOSTS, mpirunOnHosts, on } from "./network/two-hosts.ts";

const LARGE_TITLE = "Large messages between two hosts";
const SMALL_TITLE = "Small messages between two hosts";
const PING_TITLE = "One way between two hosts, beside bare zeromq.js";
const RANKS = 4;
const MEBIBYTE = 2 ** 20;
/** Enough for V8 to have compiled the path of a message. */
const WARM_UP_ROUNDS = 10_000;
const WARM_UP_LARGE_ROUNDS = 40;

/** At 1 Gbit/s, where a 1,514-byte Ethernet frame holds 1,448 bytes of a TCP stream. */
const linkMicroseconds = (bytes: number): number => ((bytes * 8) / 1000) * (1514 / 1448);

/** With the bytes that must cross the link in one direction. An alltoall's size is that of one part. */
const LARGE: (Cell & { crossing: number })[] = [
  { operation: "broadcast", bytes: 4 * MEBIBYTE, crossing: 4 * MEBIBYTE },
  { operation: "allreduce", bytes: 4 * MEBIBYTE, crossing: 4 * MEBIBYTE },
  { operation: "alltoall", bytes: MEBIBYTE, crossing: 4 * MEBIBYTE },
  { operation: "alltoall", bytes: 4 * MEBIBYTE, crossing: 16 * MEBIBYTE },
];
const SMALL: Cell[] = (["pingpong", "broadcast", "allreduce", "alltoall"] as const).map((operation) => ({
  operation,
  bytes: 8,
}));
const PINGS: Cell[] = [8, 1024].map((bytes) => ({ operation: "pingpong", bytes }));

export default async function (bench: Bench): Promise<void> {
  if (![LARGE_TITLE, SMALL_TITLE, PING_TITLE].some((title) => bench.wants(title))) return;
  const obstacle = whyNoCluster();
  if (obstacle !== undefined) return bench.note(`Two hosts are not measured: ${obstacle}.`);
  const cluster = await TestCluster.start({ hosts: 2, rate: "1gbit", sharedFiles: true, tidy: true });
  const started: Contender[] = [];
  // Nothing is timed while another contender is still starting or being compiled.
  const ready = async (contender: Contender): Promise<Contender> => {
    started.push(contender);
    await contender.time(PINGS[0], WARM_UP_ROUNDS);
    return contender;
  };
  try {
    const ours = [await ready(ourRanks(cluster, "CURVE")), await ready(ourRanks(cluster, "plaintext", "--plaintext"))];
    const missing = absent(["mpirun", "ompi_info", "mpicc"]);
    if (missing.length > 0) bench.note(`Open MPI is absent: ${missing.join(", ")}`);
    const all = missing.length > 0 ? ours : [await ready(openMpi(cluster, await compiledPeer("collectives"))), ...ours];
    if (bench.wants(LARGE_TITLE)) await large(bench, all);
    if (bench.wants(SMALL_TITLE)) await small(bench, all);
    if (bench.wants(PING_TITLE)) {
      await pings(bench, ours, [await ready(bareZeromq(cluster, true)), await ready(bareZeromq(cluster, false))]);
    }
  } finally {
    await Promise.all(started.map((contender) => contender.stop()));
    await cluster.stop();
  }
}

/** The table's last columns: each other contender's time over the first's. */
const ratioTitles = ([first, ...others]: Contender[]): string[] => others.map(({ name }) => `${name} / ${first.name}`);
const twoPlaces = (ratio: number): string => ratio.toFixed(2);

async function large(bench: Bench, contenders: Contender[]): Promise<void> {
  const rows: string[][] = [];
  for (const cell of LARGE) {
    const warmUp = cell.operation === "alltoall" ? 2 : WARM_UP_LARGE_ROUNDS;
    for (const contender of contenders) await contender.time(cell, warmUp);
    // One round for each root.
    const rounds = cell.crossing > 4 * MEBIBYTE ? 2 : RANKS;
    const { microseconds, ratios } = await race(contenders, cell, bench.settings.repeats, rounds);
    const limit = linkMicroseconds(cell.crossing);
    const times = microseconds.map((time) => `${figure(time / 1000)} (${twoPlaces(time / limit)})`);
    rows.push([cell.operation, sizeLabel(cell.bytes), figure(limit / 1000), ...times, ...ratios.map(twoPlaces)]);
  }
  const header = ["Call", "Size", "Link ms", ...contenders.map(({ name }) => `${name} ms (/ link)`)];
  bench.table(LARGE_TITLE, [...header, ...ratioTitles(contenders)], rows);
}

async function small(bench: Bench, contenders: Contender[]): Promise<void> {
  const rows: string[][] = [];
  for (const cell of SMALL) {
    for (const contender of contenders) await contender.time(cell, 1000);
    const { microseconds, ratios } = await race(contenders, cell, 2 * bench.settings.repeats + 1, 200);
    rows.push([cell.operation, sizeLabel(cell.bytes), ...microseconds.map(figure), ...ratios.map(twoPlaces)]);
  }
  const header = ["Call", "Size", ...contenders.map(({ name }) => `${name} µs`), ...ratioTitles(contenders)];
  bench.table(SMALL_TITLE, header, rows);
}

async function pings(bench: Bench, ours: Contender[], bare: Contender[]): Promise<void> {
  const rows: string[][] = [];
  for (const [index, contender] of ours.entries()) {
    for (const cell of PINGS) {
      const { microseconds, ratios } = await race([bare[index], contender], cell, 2 * bench.settings.repeats + 1, 500);
      rows.push([contender.name, sizeLabel(cell.bytes), ...microseconds.map(figure), twoPlaces(ratios[0])]);
    }
  }
  bench.table(PING_TITLE, ["Wire", "Size", "zeromq.js µs", "Tutti µs", "Tutti / zeromq.js"], rows);
}

function ourRanks(cluster: TestCluster, name: string, ...options: string[]): Contender {
  const program = join(import.meta.dirname, "collectives", "ranks.ts");
  return new Contender(name, RANKS, (folder) =>
    on(cluster, "pc1", tutti("run", ...HOSTS, ...options, program, folder, "ordinary")),
  );
}

function openMpi(cluster: TestCluster, loops: string): Contender {
  return new Contender("Open MPI", RANKS, (folder) => on(cluster, "pc1", mpirunOnHosts(loops, folder)));
}

function bareZeromq(cluster: TestCluster, encrypted: boolean): Contender {
  const program = join(import.meta.dirname, "network", "bare-zeromq.mjs");
  const { publicKey, secretKey } = curveKeyPair();
  const wire = [
    `tcp://${cluster.address("pc1")}:${encrypted ? 5000 : 5001}`,
    ...(encrypted ? [publicKey, secretKey] : []),
  ];
  return new Contender("zeromq.js", 2, (folder) => {
    const [first, second] = cluster.hosts.map((host, rank) =>
      on(cluster, host, [process.execPath, program, folder, String(rank), ...wire]),
    );
    const both = `"\${@:1:${first.length}}" & "\${@:${first.length + 1}}"; wait`;
    return ["bash", "-c", both, "bash", ...first, ...second];
  });
}
