import { readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { Forest } from "tutti/ptree";
import { launch } from "../../launcher/index.ts";
import {
  absent,
  type Bench,
  CACHE,
  type Contender,
  cached,
  dataFile,
  figure,
  python,
  runCommand,
  seededRandom,
  tutti,
} from "../frame/index.ts";
import { type Measurement, measure, type Query } from "./ptree/resident.ts";
import { timeServedQueries } from "./ptree/served.ts";
import { decisionTable, QUERIES, salesTable, visitsTable } from "./ptree/tables.ts";

const SLICES = 8;

/** The chance that a row's bit is 1, in slice `slice`. */
const DENSITIES: Readonly<Record<string, (position: number, slice: number) => number>> = {
  "random, half ones": () => 0.5,
  "random, 90% ones": () => 0.9,
  sorted: (position, slice) => Number(position > slice / 20 && position < 1 - slice / 30),
  "sparse, 5% ones": () => 0.05,
  "sparse, 1% ones": () => 0.01,
  "sparse, 0.1% ones": () => 0.001,
};

function captured(file: string): Promise<string> {
  return cached(`${file.slice(CACHE.length + 1)}.ptree`, (draft) => runCommand(tutti("capture", file, draft)));
}

/** A row of times, and the peer's as a ratio to the first. All must have found the same. */
function row(name: string, ours: readonly Measurement[], peer: Measurement | undefined): string[] {
  const all = [...ours, ...(peer ? [peer] : [])];
  if (all.some(({ answer }) => answer !== ours[0].answer)) throw new Error(`${name}: ${JSON.stringify(all)}`);
  const [first, theirs] = [ours[0].seconds, peer?.seconds ?? Number.NaN];
  return [
    name,
    ...[...ours.map(({ seconds }) => seconds), theirs].map((time) => figure(1e6 * time)),
    figure(theirs / first),
  ];
}

async function peerTimes(module: string, command: string[]): Promise<Measurement[]> {
  return absent([`python:${module}`]).length > 0 ? [] : JSON.parse((await runCommand(command)).stdout);
}

async function residentCounts(bench: Bench, title: string, dataset: string, database: string): Promise<void> {
  const queries: Query[] = Object.values(QUERIES);
  const ours: Measurement[][] = [];
  for (const size of [2, 1]) {
    const module = new URL("./ptree/resident.ts", import.meta.url);
    const ranks = await launch<typeof import("./ptree/resident.ts")>({ ranks: size, module });
    ours.push((await ranks.run("timeQueries", { dataset, queries }).finally(() => ranks.close()))[0]);
  }
  const peer = await peerTimes("duckdb", python("ptree_duckdb.py", "resident", database, JSON.stringify(queries)));
  const rows = Object.keys(QUERIES).map((name, at) => row(name, [ours[0][at], ours[1][at]], peer[at]));
  bench.table(title, ["Microseconds", "2 ranks", "1 rank", "DuckDB", "Ratio"], rows);
}

async function servedCounts(bench: Bench, title: string, dataset: string, database: string): Promise<void> {
  const queries: Query[] = Object.values(QUERIES);
  const ours = await timeServedQueries(dataset, queries);
  const peer = await peerTimes("duckdb", python("ptree_duckdb.py", "resident", database, JSON.stringify(queries)));
  const rows = Object.keys(QUERIES).map((name, at) => row(name, [ours[at]], peer[at]));
  bench.table(title, ["Microseconds", "Over HTTP", "DuckDB's query alone", "Ratio"], rows);
}

function randomSlices(rows: number, kind: string): Promise<string> {
  return cached(`slices-${rows}-${kind.replace(/\W+/g, "-")}.bin`, async (draft) => {
    const random = seededRandom(kind);
    const length = Math.ceil(rows / 32);
    const words = new Uint32Array(SLICES * length);
    for (let slice = 0; slice < SLICES; slice++) {
      for (let at = 0; at < rows; at++) {
        if (random() < DENSITIES[kind](at / rows, slice)) words[slice * length + (at >>> 5)] |= 1 << (at & 31);
      }
    }
    await writeFile(draft, words);
  });
}

async function manyWayAnd(bench: Bench, title: string, rows: number, files: readonly string[]): Promise<void> {
  const peer = await peerTimes("pyroaring", python("ptree_roaring.py", SLICES, ...files));
  const lines: string[][] = [];
  for (const [at, kind] of Object.keys(DENSITIES).entries()) {
    const words = new Uint32Array((await readFile(files[at])).buffer);
    const forest = new Forest(rows);
    const length = words.length / SLICES;
    const trees = Array.from({ length: SLICES }, (_, slice) => forest.fromWords(words.subarray(slice * length)));
    lines.push(row(kind, [await measure(() => forest.rootCount(forest.all.and(...trees)))], peer[at]));
  }
  bench.table(title, ["Microseconds", "P-trees", "CRoaring", "Ratio"], lines);
}

export default async function (bench: Bench): Promise<void> {
  const rows = bench.scaled(10_000_000);
  const sales = (): Promise<string> => dataFile(`sales-${rows}.csv`, (random) => salesTable(random, rows));
  const duckdb = (...args: string[]): Contender => ({
    name: "DuckDB",
    command: python("ptree_duckdb.py", ...args),
    needs: ["python:duckdb"],
  });
  const loaded = async (file: string): Promise<string> =>
    absent(["python:duckdb"]).length > 0
      ? ""
      : cached(`${basename(file, ".csv")}.duckdb`, (draft) => runCommand(duckdb("load", draft, file).command));
  const database = async (): Promise<string> => loaded(await sales());

  for (const [title, time] of [
    [`Counts on ${rows} resident rows`, residentCounts],
    [`Counts on ${rows} rows through tutti serve`, servedCounts],
  ] as const) {
    if (!bench.matches(title)) continue;
    const inputs = [await captured(await sales()), await database()] as const;
    if (bench.wants(title)) await time(bench, title, ...inputs);
  }

  const and = `The AND of ${SLICES} slices of ${rows} bits, and its count`;
  if (bench.matches(and)) {
    const files = await Promise.all(Object.keys(DENSITIES).map((kind) => randomSlices(rows, kind)));
    if (bench.wants(and)) await manyWayAnd(bench, and, rows, files);
  }

  await bench.compare(`The whole count command, four columns of ${rows} rows`, async () => {
    const { condition } = QUERIES["four columns"];
    return [
      { name: "tutti count", command: tutti("count", await captured(await sales()), condition), answer: Number },
      { ...duckdb("count", await database(), condition), answer: Number },
    ];
  });

  await bench.compare(`Capture of ${rows} rows`, async () => [
    { name: "tutti capture", command: tutti("capture", await sales(), join(CACHE, "timed.ptree"), "--replace") },
    { name: "one rank", command: tutti("capture", await sales(), join(CACHE, "timed.ptree"), "--replace", "-n", 1) },
    duckdb("load", join(CACHE, "timed.duckdb"), await sales()),
  ]);

  const visitCount = bench.scaled(2_000_000);
  const visits = (): Promise<string> =>
    dataFile(`visits-${visitCount}.csv`, (random) => visitsTable(random, visitCount));
  await bench.compare(`Long keys: capture of ${visitCount} rows`, async () => [
    { name: "tutti capture", command: tutti("capture", await visits(), join(CACHE, "timed.ptree"), "--replace") },
    duckdb("load", join(CACHE, "timed.duckdb"), await visits()),
  ]);
  await bench.compare(
    `Long keys: the whole count command by them, in order to a file, on ${visitCount} rows`,
    async () => {
      const output = join(CACHE, "timed-groups.csv");
      return [
        { name: "tutti count", command: tutti("count", await captured(await visits()), "--by", "page", "-o", output) },
        duckdb("groups", await loaded(await visits()), output),
      ];
    },
  );

  const objects = bench.scaled(4_000_000);
  await bench.compare(`Rough approximations of ${objects} rows, from a dataset and from its CSV`, async () => {
    const file = await dataFile(`connections-${objects}.csv`, (random) => decisionTable(random, objects));
    const answer = (stdout: string): unknown => JSON.parse(stdout).classes;
    return [
      { name: "dataset", command: tutti("rough", "approximate", await captured(file), "--json"), answer },
      { name: "CSV", command: tutti("rough", "approximate", file, "--json"), answer },
    ];
  });
}
