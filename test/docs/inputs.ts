// The small files that snippets name without showing them. Each is made when a snippet first mentions it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { writeArrayBuffer } from "geotiff";
import { DONATIONS } from "../fuzzy/hbase-example.ts";
import { CHECKOUT } from "./snippets.ts";

const pick = (row: number, ...values: string[]) => values[row % values.length];
const lines = (count: number, line: (row: number) => string) =>
  Array.from({ length: count }, (_, row) => `${line(row)}\n`).join("");
const csv = (header: string, count: number, cells: (row: number) => unknown[]) =>
  `${header}\n${lines(count, (row) => cells(row).join(","))}`;

const bed = lines(40, (row) => `chr${1 + (row % 2)}\t${1_199_000 + 70 * row}\t${1_199_400 + 75 * row}\texon${row}`);
const sales = (month: string) =>
  csv("day,region,product,price,age", 60, (row) => [
    `2024-${month}-${10 + (row % 19)}`,
    pick(row, "east", "west", "north"),
    pick(row, "tea", "cake"),
    5 + (row % 23),
    18 + ((7 * row) % 50),
  ]);
const flower = (row: number) => [(row % 3) + row / 100, 2 * (row % 3) + (row % 5) / 10];
const program = `import { init } from "tutti";
const comm = await init();
const total = await comm.allreduce(1, "sum");
if (comm.rank === 0) console.log(total === comm.size);
`;

export const INPUTS: Record<string, string | Uint8Array> = {
  hosts: "pc1\npc2\n",
  "program.ts": program,
  "program.js": program,
  "simulate.ts": program,
  "big.bed": bed,
  "genes.bed": bed,
  "reads.bed": bed,
  "exons.bed.gz": gzipSync(bed),
  "trips.csv": csv("pickup,dropoff,borough,zone,fare", 30, (row) => [
    `2024-03-01 08:${10 + row}`,
    `2024-03-01 08:${15 + row}`,
    pick(row, "Bronx", "Queens"),
    pick(row, "A", "B", "C"),
    7.5 + row,
  ]),
  "sales.csv": sales("02"),
  "march.csv": sales("03"),
  "umsatz.csv": Buffer.from(
    `Stadt;Größe;Preis\n${lines(90, (row) => `${pick(row, "Köln", "München", "Gießen")};${row % 10 || ""};${row},50`)}`,
    "latin1",
  ),
  "scene.tif": new Uint8Array(
    writeArrayBuffer(
      Uint8Array.from({ length: 64 }, (_, pixel) => 4 * pixel),
      { width: 8, height: 8 },
    ),
  ),
  "known.csv": csv("petal,sepal,species", 60, (row) => [...flower(row), pick(row, "setosa", "alba", "nigra")]),
  "new.csv": csv("petal,sepal", 6, flower),
  "loans.csv": csv("name,income,debt,repaid", 60, (row) => [`n${row}`, ...flower(row), pick(row, "yes", "yes", "no")]),
  "hotels.csv": csv("name,price,distance,rating,stars", 12, (row) => [
    `Hotel ${row}`,
    60 + ((37 * row) % 90),
    row % 4 || "",
    1 + (row % 5),
    1 + ((3 * row) % 5),
  ]),
  "ratings.csv": csv("movieId,userId,rating", 35, (row) => [855 + (row % 5), row % 7, 1 + ((row * row) % 9) / 2]),
  "votes.csv": csv("budget,water,party", 40, (row) => [
    pick(row, "y", "n"),
    pick(row, "y", "n", "?"),
    pick(row, "red", "blue"),
  ]),
  "traffic.csv": csv("bytes,seconds,kind", 60, (row) => [...flower(row), pick(row, "web", "mail", "scan")]),
  "patients.csv": csv("name,temperature,cough,flu", 12, (row) => [
    `p${row}`,
    row === 5 ? "" : 36.5 + 2 * (row % 2),
    pick(row, "yes", "no", "no"),
    pick(row, "no", "yes"),
  ]),
  "zoo.arff": `@relation zoo
@attribute animal string
@attribute feathers {no,yes}
@attribute milk {no,yes}
@attribute type {bird,mammal,fish}
@data
crow,yes,no,bird
goat,no,yes,mammal
carp,no,no,fish
`,
  "examples/festival.csv": readFileSync(join(CHECKOUT, "examples/festival.csv")),
  "examples/one-rule.ts": readFileSync(join(CHECKOUT, "examples/one-rule.ts")),
  ...Object.fromEntries(Object.entries(DONATIONS).map(([name, text]) => [`donations/${name}`, text])),
};
