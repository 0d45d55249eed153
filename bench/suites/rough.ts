import { type Bench, type Contender, dataFile, python, type Random, tutti } from "../frame/index.ts";
import { HEADER, Traffic } from "./rough/traffic.ts";

const SHAPES = {
  kdd: (traffic) => traffic.mixed(),
  distinct: (traffic) => traffic.varied(),
  /** The hardest for the search: no attribute tells much, and the decision is noise. */
  coins: (_, random) => HEADER.map(() => (random() < 0.5 ? 0 : 1)),
} satisfies Record<string, (traffic: Traffic, random: Random) => (string | number)[]>;

/** Only conditions go missing. */
function tableFile(shape: keyof typeof SHAPES, rows: number, percent: number): Promise<string> {
  return dataFile(`rough-${shape}-${rows}-${percent}.csv`, function* (random) {
    const traffic = new Traffic(random);
    yield HEADER.join(",");
    for (let row = 0; row < rows; row++) {
      const cells: (string | number)[] = SHAPES[shape](traffic, random);
      for (let i = 0; i < cells.length - 1; i++) if (100 * random() < percent) cells[i] = "?";
      yield cells.join(",");
    }
  });
}

function counts(stdout: string): unknown {
  const { certainPositive, possiblePositive, classes } = JSON.parse(stdout);
  return { certainPositive, possiblePositive, classes };
}

function approximating(file: string, name: string, ...options: (string | number)[]): Contender {
  return { name, command: tutti("rough", "approximate", file, "--json", ...options), answer: counts };
}

/** GROUP BY takes a gap for a value, which is an easier question with another answer. */
function besideGroupBy(file: string): Contender[] {
  return [
    approximating(file, "Tutti"),
    approximating(file, "Tutti, one rank", "-n", 1),
    {
      name: "DuckDB, classical GROUP BY",
      command: python("rough_duckdb.py", "classical", file),
      needs: ["python:duckdb"],
    },
  ];
}

export default async function rough(bench: Bench): Promise<void> {
  const cases = [
    ["kdd", 4_900_000, 1, "rows of KDD shape"],
    ["kdd", 4_900_000, 10, "rows of KDD shape"],
    ["distinct", 100_000, 1, "distinct rows"],
    ["distinct", 1_000_000, 1, "distinct rows"],
    ["coins", 100_000, 10, "rows of coin tosses"],
    ["coins", 1_000_000, 10, "rows of coin tosses"],
  ] as const;
  for (const [shape, size, percent, what] of cases) {
    const rows = bench.scaled(size);
    await bench.compare(`${rows.toLocaleString("en")} ${what}, ${percent}% missing`, async () =>
      besideGroupBy(await tableFile(shape, rows, percent)),
    );
  }

  const few = bench.scaled(50_000);
  await bench.compare(`The same approximations in SQL: ${few.toLocaleString("en")} rows`, async () => {
    const file = await tableFile("kdd", few, 1);
    const sql = python("rough_duckdb.py", "twofold", file);
    return [
      approximating(file, "Tutti"),
      { name: "DuckDB", command: sql, needs: ["python:duckdb"], answer: counts, slow: true },
    ];
  });

  const many = bench.scaled(4_900_000);
  await bench.compare(`The other commands: ${many.toLocaleString("en")} rows`, async () => {
    const file = await tableFile("kdd", many, 1);
    const commands = ["approximate", "approximate --discretize mdl", "explain --row 1", "reducts", "rules"];
    return commands.map((name) => ({ name, command: tutti("rough", ...name.split(" "), file), slow: true }));
  });
}
