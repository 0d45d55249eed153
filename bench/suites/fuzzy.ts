import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Bench, CACHE, type Contender, python, tutti } from "../frame/index.ts";
import { charity, readings, wideTable } from "./fuzzy/data.ts";

const JOIN = "FROM donate JOIN donor ON donor.did = donate.did";
const PLAIN_JOIN = "FROM {donate} donate JOIN {donor} donor ON donor.did = donate.did";
const DEGREE = "round(donate.possibility * donor.possibility, 9)";

const FILTER = "age >= 60 AND amount > 500";

/** The tables, what to select, the condition, the least possibility, and the limit. */
const JOINS: [
  title: string,
  kind: "degrees" | "text",
  columns: string,
  where: string,
  least: number,
  limit?: number,
][] = [
  ["Filtered join", "degrees", "donor.did, date", FILTER, 0.5],
  ["Filtered join, few answers", "degrees", "city", FILTER, 0.5],
  ["Wide join, top 100", "degrees", "donor.did, date, amount", "amount > 0", 0.01, 100],
  ["Wide join, all answers", "degrees", "donor.did, date, amount", "amount > 0", 0.25],
  ["Long text keys", "text", "donor.did, date", FILTER, 0.5],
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

/** Of the rows in their order. DuckDB writes the number 1 as 1.0. */
function digestOf(path: string): string {
  const text = readFileSync(path, "latin1").replaceAll("\r", "").replaceAll(".0\n", "\n");
  return createHash("sha256").update(text).digest("hex");
}

function duckdb(folder: string, sql: string, answer: Contender["answer"]): Contender {
  return { name: "DuckDB", command: python("fuzzy_duckdb.py", folder, sql), needs: ["python:duckdb"], answer };
}

function ours(name: string, folder: string, sql: string, ranks: number): Contender {
  const output = join(CACHE, "fuzzy", `${name}.csv`);
  const command = tutti("fuzzy", "query", folder, sql, "--output", output, "-n", ranks);
  return { name, command, answer: () => digestOf(output) };
}

/** `plain` is the same query in ordinary SQL. */
function writing(folder: string, sql: string, plain: string): Contender[] {
  const output = join(CACHE, "fuzzy", "DuckDB.csv");
  return [
    ours("Two ranks", folder, sql, 2),
    ours("One rank", folder, sql, 1),
    duckdb(folder, `COPY (${plain}) TO '${output.replaceAll("'", "''")}'`, () => digestOf(output)),
  ];
}

async function timeJoins(bench: Bench): Promise<void> {
  const gifts = bench.scaled(5_000_000);
  for (const [title, kind, columns, where, least, limit] of JOINS) {
    await bench.compare(`${title}: ${gifts.toLocaleString("en")} gifts`, async () => {
      const end = limit === undefined ? "" : ` LIMIT ${limit}`;
      const sql = `SELECT ${columns} ${JOIN} WHERE ${where} WITH POSSIBILITY >= ${least}${end}`;
      // DuckDB is told what Tutti works out: each factor must reach the threshold too.
      const filter = `${where} AND donate.possibility >= ${least} AND donor.possibility >= ${least} AND ${DEGREE} >= ${least}`;
      const plain = `SELECT ${columns}, max(${DEGREE}) AS possibility ${PLAIN_JOIN} WHERE ${filter}
        GROUP BY ${columns} ORDER BY possibility DESC, ${columns}${end}`;
      const contenders = writing(await charity(gifts, kind), sql, plain);
      if (title !== JOINS[0][0]) return contenders;
      return [...contenders, ours("Two ranks, checking keys", await charity(gifts, "keys"), sql, 2)];
    });
  }
}

async function timeOtherShapes(bench: Bench): Promise<void> {
  const [gifts, rows, wideRows] = [5_000_000, 500_000, 100_000].map((size) => bench.scaled(size));
  await bench.compare(`EXCEPT: ${gifts.toLocaleString("en")} gifts`, async () => {
    const side = (where: string): string => `SELECT did, sid, max(possibility) AS p FROM g WHERE ${where} GROUP BY ALL`;
    return writing(
      await charity(gifts, "degrees"),
      "SELECT did, sid FROM donate WHERE amount > 300 EXCEPT SELECT did, sid FROM donate WHERE amount < 600",
      `WITH g AS MATERIALIZED (SELECT did, sid, amount, possibility FROM {donate})
      SELECT did, sid, round(least(r.p, 1 - coalesce(s.p, 0)), 9) AS possibility
      FROM (${side("amount > 300")}) r LEFT JOIN (${side("amount < 600")}) s USING (did, sid)
      WHERE possibility > 0 ORDER BY possibility DESC, did, sid`,
    );
  });
  await bench.compare(`Join on distributions: ${rows.toLocaleString("en")} rows each`, async () => {
    const items = (
      table: string,
    ): string => `(SELECT id, p, split_part(item, '/', 1)::INT AS v, split_part(item, '/', 2)::DOUBLE AS d
      FROM (SELECT id, possibility AS p, unnest(string_split(v[2:-2], ', ')) AS item FROM {${table}} WHERE possibility >= 0.2)
      WHERE p * d >= 0.199) ${table}`;
    return writing(
      await readings(rows),
      "SELECT a.id AS x, b.id AS y FROM a JOIN b ON a.v = b.v WITH POSSIBILITY >= 0.2",
      `SELECT a.id AS x, b.id AS y, max(round(a.p * b.p * least(a.d, b.d), 9)) AS possibility
      FROM ${items("a")} JOIN ${items("b")} USING (v) GROUP BY ALL HAVING possibility >= 0.2 ORDER BY possibility DESC, x, y`,
    );
  });
  await bench.compare(`Wide table: ${wideRows.toLocaleString("en")} x 200`, async () =>
    writing(
      await wideTable(wideRows, 200),
      "SELECT * FROM t WHERE c1 > 100",
      `SELECT * FROM (SELECT * EXCLUDE (possibility), max(possibility) AS possibility FROM {t} WHERE c1 > 100 GROUP BY ALL)
      ORDER BY possibility DESC, COLUMNS('^c')`,
    ),
  );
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
  await timeOtherShapes(bench);
  await checkCrispAnswers(bench);
}
