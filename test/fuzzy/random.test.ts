import { join } from "node:path";
import { expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import type { Row, Step } from "../../src/jobs/fuzzy/index.ts";
import { useFolder, useRanks } from "../support/index.ts";
import {
  type Cell,
  type Column,
  type Condition,
  evaluate,
  printCell,
  printQuery,
  type Query,
  type Table,
} from "./oracle.ts";

const folder = useFolder();
const world = useRanks(new URL("./cases.ts", import.meta.url), 4);
/** Each database is queried on one rank, and on two, three or four. */
const DATABASES = 3;

async function askBoth(name: string, queries: string[], size: number) {
  const results = [];
  for (const ranks of [1, size]) {
    results.push(
      (
        await world.run<{ rows: Row[]; plan: Step[] }[]>("askOn", { folder: join(folder.path, name), queries, ranks })
      )[0],
    );
  }
  expect(results[1]).toEqual(results[0]);
  return results[0];
}

/** The columns of each kind: crisp, then fuzzy. */
const KINDS = { number: ["n", "fn"], text: ["s", "fs"] };
const VALUES = { number: [-1, 0, 1, 2, 2.5], text: ["ab", "b", "c d", "é"] };
type Kind = keyof typeof KINDS;

function generator(seed: string) {
  const random = seededRandom(seed);
  const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)];
  const many = <T>(count: number, make: () => T) => Array.from({ length: count }, make);
  // Products of these have at most nine decimals or are far from a tie, so rounding does not depend on their order.
  const degree = () => pick([0.2, 0.4, 0.6, 0.8, 1, 1]);
  const kind = () => pick(["number", "text"] as const);

  function cell(of: Kind, fuzzy: boolean): Cell {
    if (random() < 0.1) return null;
    const values = VALUES[of].filter(() => random() < 0.5);
    if (!fuzzy || values.length === 0 || random() < 0.3) return pick<Cell>(VALUES[of]);
    return values.map((value) => [value, values.length === 1 ? 0.6 : degree()]);
  }

  function table(rows: number): Table {
    const cells = () => ({
      n: cell("number", false),
      fn: cell("number", true),
      s: cell("text", false),
      fs: cell("text", true),
    });
    return {
      possibility: pick([1, 1, 0.8]),
      columns: { n: pick([1, 1, 0.8]), fn: 1, s: 1, fs: pick([1, 1, 0.6]) },
      rows: many(rows, () => ({ cells: cells(), possibility: degree() })),
    };
  }

  function query(kinds: Kind[], depth: number): Query {
    const least = pick([0, 0, 0, 0.08, 0.16, 0.48]);
    if (depth > 0 && random() < 0.35) {
      const [left, right] = many(2, () => query(kinds, depth - 1));
      return { operation: pick(["UNION", "INTERSECT", "EXCEPT"]), left, right, least };
    }
    const from = many(pick([1, 2, 2, 3]), () => pick(["a", "a", "b", "b", "c"]));
    const column = (of: Kind, item = pick([...from.keys()])): Column => ({ item, name: pick(KINDS[of]) });
    const condition = (levels: number): Condition => {
      const shape = pick(levels > 0 ? ["and", "or", "not", "leaf"] : ["leaf"]);
      if (shape === "not") return { not: condition(levels - 1) };
      if (shape !== "leaf") return { [shape]: many(2, () => condition(levels - 1)) } as Condition;
      const of = kind();
      if (random() < 0.1) return { isNull: column(of) };
      const right = random() < 0.4 ? column(of) : pick<string | number>([...VALUES[of], of === "text" ? "bb" : 1.5]);
      return { left: column(of), operator: pick(["=", "<>", "<", "<=", ">", ">="]), right };
    };
    const links = from.slice(1).flatMap((_, item) =>
      many(pick([0, 1, 1, 2]), kind).map((of) => ({
        left: column(of, item),
        operator: "=",
        right: column(of, item + 1),
      })),
    );
    const where = { and: [...links, ...many(pick([1, 1, 2]), () => condition(2))] };
    return { from, columns: kinds.map((of) => column(of)), where, threshold: pick([0, 0, 0.4, 0.7]), least };
  }

  const tables = { a: table(12), b: table(8), c: table(pick([0, 1, 3])) };
  return { tables, queries: many(18, () => query(many(pick([1, 2]), kind), 2)) };
}

function save(name: string, tables: Record<string, Table>) {
  const statements = Object.entries(tables).map(([table, { possibility, columns, rows }]) => {
    const lines = rows.map((row) => [
      ...Object.values(row.cells).map((cell) => `"${printCell(cell) ?? ""}"`),
      row.possibility,
    ]);
    folder.write(`${name}/${table}.csv`, [[...Object.keys(columns), "ρ"], ...lines].join("\n"));
    const declared = Object.entries(columns).map(([column, degree]) => `${column} WITH POSSIBILITY ${degree}`);
    return `CREATE TABLE ${table} (${declared}) WITH POSSIBILITY ${possibility};`;
  });
  folder.write(`${name}/schema.sql`, statements.join("\n"));
}

test.each([...Array(DATABASES).keys()])("random queries on database %i agree with nested loops", async (seed) => {
  const { tables, queries } = generator(`fuzzy ${seed}`);
  save(`random${seed}`, tables);
  const texts = queries.map(printQuery);
  const limited = texts.slice(0, 4).map((sql, index) => `${sql} LIMIT ${index}`);
  const results = await askBoth(`random${seed}`, [...texts, ...limited], 2 + (seed % 3));
  for (const [index, query] of queries.entries()) {
    const { rows } = results[index];
    const found = rows.map(({ possibility, ...cells }) => [JSON.stringify(Object.values(cells)), possibility]);
    expect(found.toSorted(), texts[index]).toEqual([...evaluate(tables, query)].sort());
    const degrees = rows.map((row) => row.possibility);
    expect(degrees).toEqual(degrees.toSorted((a, b) => b - a));
    if (index < limited.length) expect(results[texts.length + index].rows).toEqual(rows.slice(0, index));
  }
  expect(results.filter(({ rows }) => rows.length > 0).length).toBeGreaterThan(3);
});

test("large tables are shuffled by key, and a fuzzy key meets only its equals", async () => {
  const rows = 12_000;
  const key = (row: number) => row * 1000.5;
  const degree = (row: number) => (1 + ((row * 7) % 100)) / 100;
  const lines = (line: (row: number) => string) => Array.from({ length: rows }, (_, row) => line(row)).join("\n");
  folder.write("large/l.csv", `id,k\n${lines((row) => `${row},"{${key(row)}/0.5, ${key(row + 1)}/1}"`)}`);
  folder.write("large/r.csv", `k,possibility\n${lines((row) => `${key(rows - 1 - row)},${degree(rows - 1 - row)}`)}`);
  folder.write("large/schema.sql", "CREATE TABLE r (k PRIMARY KEY)");
  const sql = "SELECT id FROM l JOIN r ON l.k = r.k";
  const [all, best] = await askBoth("large", [sql, `${sql} LIMIT 150`], 3);
  const expected = Array.from({ length: rows }, (_, id) => ({
    id,
    possibility: Math.max(degree(id) / 2, id + 1 < rows ? degree(id + 1) : 0),
  })).sort((a, b) => b.possibility - a.possibility);
  expect(all.rows).toEqual(expected);
  expect(best.rows).toEqual(expected.slice(0, 150));
  expect(all.plan.map(({ operator, detail }) => `${operator}: ${detail}`)).toEqual(
    expect.arrayContaining(["exchange: r and l by key", "hash join: l.k = r.k"]),
  );
});
