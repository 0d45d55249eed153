import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { link, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Bench, CACHE, type Contender, cached, dataFile, python, type Random, tutti } from "../frame/index.ts";

const SCHEMA = `CREATE TABLE donor (did INTEGER PRIMARY KEY);
CREATE TABLE donate (did INTEGER REFERENCES donor);
`;

const JOIN = "FROM donate JOIN donor ON donor.did = donate.did";
const PLAIN_JOIN = "FROM {donate} donate JOIN {donor} donor ON donor.did = donate.did";
const DEGREE = "round(donate.possibility * donor.possibility, 9)";

/** What to select, the condition, the least possibility, and the limit. */
const CASES: [title: string, columns: string, where: string, least: number, limit?: number][] = [
  ["Filtered join", "donor.did, date", "age >= 60 AND amount > 500", 0.5],
  ["Filtered join, few answers", "city", "age >= 60 AND amount > 500", 0.5],
  ["Wide join, top 100", "donor.did, date, amount", "amount > 0", 0.01, 100],
  ["Wide join, all answers", "donor.did, date, amount", "amount > 0", 0.25],
];

/** Crisp queries, which DuckDB answers as they stand. */
const CRISP_QUERIES = [
  "SELECT city, age FROM {donor} d WHERE age BETWEEN 30 AND 40 AND NOT (city LIKE '%1%' OR did < 20)",
  "SELECT city, date FROM {donate} g JOIN {donor} d USING (did) WHERE amount > 990 OR age IN (18, 19)",
  "SELECT a.did, b.age FROM {donor} a, {donor} b WHERE a.age < b.age AND a.city = b.city AND a.did <= 50",
  "SELECT did FROM {donor} d EXCEPT SELECT did FROM {donate} g WHERE amount < 100",
  "SELECT age FROM {donor} d WHERE city < 'City 2' INTERSECT SELECT sid FROM {donate} g WHERE date >= '2020-01-01'",
  "SELECT did, age FROM {donor} d WHERE age IS NULL UNION SELECT did, sid FROM {donate} g WHERE NOT amount >= 5",
];

function whole(random: Random, below: number): number {
  return Math.floor(random() * below);
}

/** A folder of donors and their gifts, both in no order. Without degrees, some ages are missing. */
async function charity(gifts: number, kind: "degrees" | "keys" | "crisp"): Promise<string> {
  const donors = Math.ceil(gifts / 10);
  const isCrisp = kind === "crisp";
  const size = `${gifts}${isCrisp ? "-crisp" : ""}`;
  const heading = isCrisp ? "" : ",possibility";
  const degree = (random: Random): string => (isCrisp ? "" : `,${(1 + whole(random, 100)) / 100}`);
  const donor = await dataFile(`fuzzy/donor-${size}.csv`, function* (random) {
    yield `did,city,age${heading}`;
    const ids = Array.from({ length: donors }, (_, index) => ({ id: index + 1, order: random() }));
    for (const { id } of ids.sort((a, b) => a.order - b.order)) {
      const age = isCrisp && random() < 0.05 ? "" : 18 + whole(random, 70);
      yield `${id},City ${whole(random, 500)},${age}${degree(random)}`;
    }
  });
  const donate = await dataFile(`fuzzy/donate-${size}.csv`, function* (random) {
    yield `did,sid,date,amount${heading}`;
    const days = Array.from({ length: 3650 }, (_, day) =>
      new Date(Date.UTC(2015, 0, 1 + day)).toISOString().slice(0, 10),
    );
    for (let row = 0; row < gifts; row++) {
      const gift = [1 + whole(random, donors), whole(random, 1000), days[whole(random, 3650)], 1 + whole(random, 1000)];
      yield `${gift.join()}${degree(random)}`;
    }
  });
  return cached(`fuzzy/charity-${gifts}-${kind}`, async (draft) => {
    await mkdir(draft);
    await link(donor, join(draft, "donor.csv"));
    await link(donate, join(draft, "donate.csv"));
    if (kind === "keys") await writeFile(join(draft, "schema.sql"), SCHEMA);
  });
}

/** Of the rows in their order. DuckDB writes the number 1 as 1.0. */
function digestOf(path: string): string {
  const text = readFileSync(path, "latin1").replaceAll("\r", "").replaceAll(".0\n", "\n");
  return createHash("sha256").update(text).digest("hex");
}

function duckdb(folder: string, sql: string, answer: Contender["answer"]): Contender {
  return { name: "DuckDB", command: python("fuzzy_duckdb.py", folder, sql), needs: ["python:duckdb"], answer };
}

async function timeJoins(bench: Bench): Promise<void> {
  const gifts = bench.scaled(5_000_000);
  for (const [title, columns, where, least, limit] of CASES) {
    await bench.compare(`${title}: ${gifts.toLocaleString("en")} gifts`, async () => {
      const folder = await charity(gifts, "degrees");
      const end = limit === undefined ? "" : ` LIMIT ${limit}`;
      const sql = `SELECT ${columns} ${JOIN} WHERE ${where} WITH POSSIBILITY >= ${least}${end}`;
      const ours = (name: string, source: string, ranks: number): Contender => {
        const output = join(CACHE, "fuzzy", `${name}.csv`);
        const command = tutti("fuzzy", "query", source, sql, "--output", output, "-n", ranks);
        return { name, command, answer: () => digestOf(output) };
      };
      // DuckDB is told what Tutti works out: each factor must reach the threshold too.
      const filter = `${where} AND donate.possibility >= ${least} AND donor.possibility >= ${least} AND ${DEGREE} >= ${least}`;
      const plain = `SELECT ${columns}, max(${DEGREE}) AS possibility ${PLAIN_JOIN} WHERE ${filter}
        GROUP BY ${columns} ORDER BY possibility DESC, ${columns}${end}`;
      const output = join(CACHE, "fuzzy", "DuckDB.csv");
      return [
        ours("Two ranks", folder, 2),
        ours("One rank", folder, 1),
        ...(title === CASES[0][0] ? [ours("Two ranks, checking keys", await charity(gifts, "keys"), 2)] : []),
        duckdb(folder, `COPY (${plain}) TO '${output.replaceAll("'", "''")}'`, () => digestOf(output)),
      ];
    });
  }
}

/** The frame fails the suite if the answers differ. */
async function checkCrispAnswers(bench: Bench): Promise<void> {
  const asSet = (rows: unknown[][]): string[] => rows.map((row) => JSON.stringify(row)).sort();
  for (const [index, sql] of CRISP_QUERIES.entries()) {
    await bench.compare(`Crisp query ${index + 1}`, async () => {
      const folder = await charity(20_000, "crisp");
      return [
        {
          name: "Three ranks",
          command: tutti("fuzzy", "query", folder, sql.replace(/[{}]/g, ""), "--json", "-n", 3),
          answer: (stdout) => asSet(JSON.parse(stdout).rows.map(Object.values)),
        },
        duckdb(folder, `SELECT DISTINCT *, 1 FROM (${sql})`, (stdout) => asSet(JSON.parse(stdout))),
      ];
    });
  }
}

export default async function fuzzy(bench: Bench): Promise<void> {
  await timeJoins(bench);
  await checkCrispAnswers(bench);
}
