import { join } from "node:path";
import { type Bench, type Contender, python, tutti } from "../frame/index.ts";
import { ratingsFile, type TableShape, tableFile } from "./tkd/data.ts";

const K = 16;
const PHASES = join(import.meta.dirname, "tkd", "phases.ts");

function leaders(stdout: string): number[][] {
  return JSON.parse(stdout).top.map(({ row, score }: Record<string, number>) => [row, score]);
}

function titleOf({ shape, rows, dimensions, gaps }: TableShape): string {
  return `${rows.toLocaleString("en")} x ${dimensions}, ${shape}, ${gaps}% gaps`;
}

function query(name: string, file: string, { dimensions }: TableShape, ...args: (string | number)[]): Contender {
  return { name, command: tutti("tkd", file, "--min", `1-${dimensions}`, "--json", ...args), answer: leaders };
}

async function besidePeers(bench: Bench): Promise<void> {
  const cases: [peer: string, TableShape][] = [
    ["DuckDB", { shape: "independent", rows: bench.scaled(20_000), dimensions: 6, gaps: 20 }],
    ["NumPy", { shape: "independent", rows: bench.scaled(100_000), dimensions: 10, gaps: 10 }],
    ["NumPy", { shape: "anti-correlated", rows: bench.scaled(100_000), dimensions: 10, gaps: 10 }],
    ["NumPy", { shape: "independent", rows: bench.scaled(20_000), dimensions: 100, gaps: 10 }],
  ];
  for (const [name, table] of cases) {
    await bench.compare(`Beside ${name}: ${titleOf(table)}`, async () => {
      const file = await tableFile(table);
      const module = name.toLowerCase();
      return [
        query("Tutti", file, table, "-k", K),
        query("Tutti, --all", file, table, "-k", K, "--all"),
        {
          name,
          command: python(`tkd_${module}.py`, file, K),
          needs: [`python:${module}`],
          answer: leaders,
          slow: name === "NumPy",
        },
      ];
    });
  }
}

async function besideReading(bench: Bench): Promise<void> {
  const usual: TableShape = { shape: "independent", rows: bench.scaled(1_000_000), dimensions: 6, gaps: 20 };
  const variants: (Partial<TableShape> & { k?: number })[] = [
    {},
    { gaps: 0 },
    { gaps: 40 },
    { k: 1000 },
    { shape: "correlated" },
    { shape: "anti-correlated" },
    { shape: "anti-correlated", gaps: 0 },
    { shape: "log-normal" },
    { shape: "five-valued" },
  ];
  for (const { k = K, ...variant } of variants) {
    const table = { ...usual, ...variant };
    await bench.compare(`Beside reading: ${titleOf(table)}, k = ${k}`, async () => {
      const file = await tableFile(table);
      return [
        { name: "Reading, without start-up", command: tutti("run", PHASES, file), seconds: Number },
        { name: "Reading and top k, without start-up", command: tutti("run", PHASES, file, k), seconds: Number },
        { name: "Reading, whole command", command: tutti("run", PHASES, file) },
        query("tutti tkd, whole command", file, table, "-k", k),
      ];
    });
  }
}

export default async function tkd(bench: Bench): Promise<void> {
  await besidePeers(bench);
  await besideReading(bench);

  const table: TableShape = { shape: "independent", rows: bench.scaled(600_000), dimensions: 6, gaps: 20 };
  await bench.compare(`Every score: ${titleOf(table)}`, async () => {
    const file = await tableFile(table);
    return [2, 1].map((ranks) => query(`-n ${ranks}`, file, table, "--all", "-n", ranks));
  });

  const [films, users] = [bench.scaled(20_000), bench.scaled(50_000)];
  await bench.compare(`Ratings: ${films.toLocaleString("en")} films, ${users.toLocaleString("en")} users`, async () => {
    const file = await ratingsFile(films, users);
    const ranking = (name: string, long: string): Contender => ({
      name,
      command: tutti("tkd", file, "--long", long, "--prefer", "max"),
    });
    return [ranking("Films as objects", "film,user,rating"), ranking("Users as objects", "user,film,rating")];
  });
}
