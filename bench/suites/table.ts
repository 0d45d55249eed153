import { createReadStream, createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import {
  absent,
  type Bench,
  CACHE,
  type Contender,
  cached,
  dataFile,
  python,
  type Random,
  runCommand,
  tutti,
} from "../frame/index.ts";

interface Shape {
  readonly ending: string;
  readonly rows: number;
  readonly header?: string;
  /** How Tutti is asked for the columns. */
  readonly as: string;
  line(random: Random, row: number): string;
}

const below = (random: Random, limit: number): number => Math.floor(random() * limit);
const WORDS = ["tcp", "udp", "http", "private", "netbios_dgm", "normal.", "SF", "REJ"];

function categoryCell(random: Random, column: number): string | number {
  if (random() < 0.01) return "";
  if (column % 10 === 1) return WORDS[below(random, WORDS.length * random())];
  if (column > 24) return (random() < 0.7 ? 0 : random()).toFixed(2);
  return below(random, (column % 6 === 4 ? 10_000 : 3) * random() ** 3);
}

function tripOf(random: Random, row: number): Record<string, string | number> {
  const start = new Date(1.6e12 + 1000 * below(random, 3e7)).toISOString().slice(0, 19);
  return { id: `T${row}`, start, fare: below(random, 9000) / 100, zone: `Street ${below(random, 250)}, North` };
}

const SHAPES: Record<string, Shape> = {
  intervals: {
    ending: "bed",
    rows: 5_000_000,
    as: "auto",
    line(random: Random): string {
      const start = below(random, 2e8);
      return `chr${1 + below(random, 24)}\t${start}\t${start + below(random, 5000)}`;
    },
  },
  categories: {
    ending: "csv",
    rows: 1_000_000,
    header: Array.from({ length: 42 }, (_, column) => `c${column}`).join(),
    as: "category",
    line: (random) => Array.from({ length: 42 }, (_, column) => categoryCell(random, column)).join(),
  },
  doubles: {
    ending: "csv",
    rows: 1_000_000,
    header: "a,b,c,d,e,f",
    as: "number",
    line: (random) => Array.from({ length: 6 }, () => random() / 0.7).join(),
  },
  "quoted trips": {
    ending: "csv",
    rows: 2_000_000,
    header: "id,start,fare,zone",
    as: "auto-text",
    line: (random, row) => JSON.stringify(Object.values(tripOf(random, row))).slice(1, -1),
  },
  "5,000 columns": {
    ending: "csv",
    rows: 4000,
    header: Array.from({ length: 5000 }, (_, column) => `g${column}`).join(),
    as: "auto",
    line: (random) => Array.from({ length: 5000 }, () => below(random, 10)).join(),
  },
  "JSON trips": {
    ending: "jsonl",
    rows: 1_000_000,
    as: "auto-text",
    line: (random, row) => JSON.stringify(tripOf(random, row)),
  },
};

function contenders(file: string, as: string, ...output: string[]): Contender[] {
  const program = join(import.meta.dirname, "table", "load.ts");
  const reported = {
    answer: (stdout: string): number => JSON.parse(stdout).rows,
    seconds: (stdout: string): number => JSON.parse(stdout).seconds,
  };
  return [
    { name: "Tutti", command: tutti("run", program, file, as, ...output), ...reported },
    { name: "Tutti, one rank", command: tutti("run", "-n", 1, program, file, as, ...output), ...reported },
    {
      name: "DuckDB",
      command: python("table_duckdb.py", file, ...output),
      needs: ["python:duckdb"],
      ...reported,
      slow: file.includes("columns"),
    },
  ];
}

export default async function table(bench: Bench): Promise<void> {
  const fileOf = (name: string): Promise<string> => {
    const { ending, header, line } = SHAPES[name];
    const rows = bench.scaled(SHAPES[name].rows);
    return dataFile(`table-${name.replace(/\W/g, "-")}-${rows}.${ending}`, function* (random) {
      if (header) yield header;
      for (let row = 0; row < rows; row++) yield line(random, row);
    });
  };
  const amountOf = (name: string): string => `${bench.scaled(SHAPES[name].rows).toLocaleString("en")} rows of ${name}`;

  for (const [name, { as }] of Object.entries(SHAPES)) {
    await bench.compare(`Read ${amountOf(name)}`, async () => contenders(await fileOf(name), as));
  }
  await bench.compare(`Read ${amountOf("intervals")}, gzipped`, async () => {
    const file = await fileOf("intervals");
    const compress = (draft: string): Promise<void> =>
      pipeline(createReadStream(file), createGzip({ level: 3 }), createWriteStream(draft));
    return contenders(await cached(`${basename(file)}.gz`, compress), "auto");
  });
  await bench.compare(`Read ${amountOf("quoted trips")} from Parquet`, async () => {
    if (absent(["python:duckdb"]).length > 0) return [];
    const file = await fileOf("quoted trips");
    const convert = async (draft: string): Promise<void> => {
      await runCommand(python("table_duckdb.py", file, `${draft}.parquet`));
      await rename(`${draft}.parquet`, draft);
    };
    return contenders(await cached(`${basename(file)}.parquet`, convert), "auto-text");
  });
  for (const [name, ending] of [
    ["intervals", "csv"],
    ["quoted trips", "jsonl"],
    ["doubles", "csv"],
  ]) {
    const output = join(CACHE, `table-output.${ending}`);
    await bench.compare(`Write ${amountOf(name)} as ${ending}`, async () =>
      contenders(await fileOf(name), SHAPES[name].as, output),
    );
    await rm(output, { force: true });
  }
}
