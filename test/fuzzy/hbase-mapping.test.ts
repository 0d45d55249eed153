import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { soloWorld } from "../../src/comm/world.ts";
import { parseAddress } from "../../src/jobs/fuzzy/hbase/address.ts";
import { bytesOf } from "../../src/jobs/fuzzy/hbase/gateway.ts";
import { CATALOG_ROW, keyRange, numberQualifier, qualifiersOf, rowKey } from "../../src/jobs/fuzzy/hbase/mapping.ts";
import { migrate } from "../../src/jobs/fuzzy/hbase/migrate.ts";
import { serveHttp } from "../support/http.ts";
import { tutti, useFolder } from "../support/index.ts";
import { DONATIONS, writeDatabase } from "./hbase-example.ts";

const folder = useFolder();
const awkward = (units: string[], minLength: number) =>
  fc.string({ unit: fc.constantFrom(...units), minLength, maxLength: 3 });

describe("the mapping", () => {
  it("gives each row its own key, within its own relation's range alone", () => {
    const [name, part] = [1, 0].map((least) => awkward([..."a|\\}é"], least));
    const rows = fc.sample(fc.tuple(name, fc.array(part, { minLength: 1, maxLength: 2 })), { seed: 1, numRuns: 3000 });
    const keys = rows.map(([relation, parts]) => bytesOf(rowKey(relation, parts)));
    expect(new Set(keys).size).toBe(new Set(rows.map((row) => JSON.stringify(row))).size);
    for (const relation of new Set([CATALOG_ROW, "t", ...rows.map(([relation]) => relation)])) {
      const { start, end } = keyRange(relation);
      const isInside = (key: string) => start <= key && key < end;
      expect(rows.filter(([owner], index) => isInside(keys[index]) !== (owner === relation))).toEqual([]);
      expect(isInside(CATALOG_ROW)).toBe(false);
    }
    expect([rowKey("r", ["1", "23"]), rowKey("r", ["12", "3"])]).toEqual(["r|1|23", "r|12|3"]);
  });

  it("gives each attribute, degree and row number its own qualifier", () => {
    const names = [...new Set(fc.sample(awkward([..."a.\\ρ#("], 1), { seed: 2, numRuns: 2000 }))];
    const columns = names.map((name) => ({ name }));
    const all = names.flatMap((name) => [...qualifiersOf(name, columns), numberQualifier(name)]);
    expect(new Set(all).size).toBe(all.length);
  });
});

describe("an address", () => {
  it("names a table behind a gateway, and keeps its password out of messages", () => {
    expect(parseAddress("hbase://localhost/ns:t/").resource).toBe("http://localhost:8080/ns:t");
    expect(parseAddress("hbase+https://ana:p%40ss@[::1]:443/knox/hbase/t")).toEqual({
      name: "hbase+https://[::1]:443/knox/hbase/t",
      resource: "https://[::1]:443/knox/hbase/t",
      login: "ana:p@ss",
    });
  });

  it.each([
    ["hbase://localhost:8080", "names no table"],
    ["hbase://localhost/a%2Fschema", "a table's name"],
    ["hbase://ana:secret@localhost/t", "unencrypted"],
    ["hbase+https://ana:12/secret@localhost/t", "not the URL"],
    ["http://ana:secret@localhost/t", "hbase://HOST:PORT/TABLE"],
  ])("%s is refused", (url, message) => {
    expect(() => parseAddress(url)).toThrow(message);
    expect(() => parseAddress(url)).not.toThrow("secret");
  });
});

describe("before HBase is touched", () => {
  let made = 0;
  async function attempt(files: Record<string, string>, dryRun: boolean) {
    const { port, log } = await serveHttp(() => ({ status: 400 }));
    const source = writeDatabase(folder, `db${made++}`, files);
    const running = migrate(soloWorld().comm, source, `hbase://127.0.0.1:${port}/t`, { dryRun, replace: true });
    return running.finally(() => expect(log).toEqual([]));
  }

  it("a dry run shows that a linking row carries the rows that it references", async () => {
    const { relations, rows } = await attempt(DONATIONS, true);
    expect(rows).toBe(9);
    expect(relations[2].sample![0]).toEqual({
      key: "donate|1|10",
      cells: {
        "donate.did": "1",
        "donate.sid": "10",
        "donate.date": "2016-03-01",
        "ρ.donate": "0.5",
        "#.donate": "1",
        "donor.did": "1",
        "donor.dname": "{Peter/0.9, Pete/0.4}",
        "ρ.donor": "0.8",
        "school.sid": "10",
        "school.city": "Oslo",
        "ρ.school": "1",
      },
    });
  });

  it("a row that references its own table keeps its own cells apart", async () => {
    const schema = "CREATE TABLE staff (id INT PRIMARY KEY, boss INT REFERENCES staff)";
    const { relations } = await attempt({ "schema.sql": schema, "staff.csv": "id,boss\n1,\n2,1\n" }, true);
    expect(relations[0].sample!.map(({ cells }) => cells)).toEqual([
      { "staff.id": "1", "ρ.staff": "1", "#.staff": "1" },
      {
        "staff.id": "2",
        "staff.boss": "1",
        "ρ.staff": "1",
        "#.staff": "2",
        "staff(boss).id": "1",
        "ρ.staff(boss)": "1",
      },
    ]);
  });

  it.each([
    ["a repeated key", { "school.csv": "sid,city\n10,a\n11,b\n10,c\n" }, /school.csv, line 4/],
    ["a dangling reference", { "school.csv": "sid,city\n10,a\n" }, /donate.csv, line 4/],
    [
      "too long a cell",
      { "note.csv": `id,text\n1,a\n2,${"x".repeat(10 * 2 ** 20)}\n` },
      /line 3, column "text": the cell/,
    ],
    [
      "too long a key",
      { "schema.sql": "CREATE TABLE k (id TEXT PRIMARY KEY)", "k.csv": `id,n\na,1\n${"é".repeat(16_000)},2\n` },
      /k.csv, line 3: the key has 32,002 bytes/,
    ],
  ])("%s is refused", async (_, files, message) => {
    await expect(attempt({ ...DONATIONS, ...files }, false)).rejects.toThrow(message);
  });

  it("the command prints the same dry run on any number of ranks", async () => {
    const { port, log } = await serveHttp(() => ({ status: 400 }));
    const args = [
      "fuzzy",
      "migrate",
      writeDatabase(folder, "shown", DONATIONS),
      `hbase://127.0.0.1:${port}/t`,
      "--dry-run",
    ];
    const [alone, three] = await Promise.all([tutti(args), tutti([...args, "-n", "3"])]);
    expect(alone).toMatchObject({ status: 0, stderr: "" });
    expect(alone.stdout).toContain("row key  donate|<did>|<sid>");
    expect(alone.stdout).toContain('school.city = "Århus"');
    expect(three).toEqual(alone);
    expect(log).toEqual([]);
  });
});

it("a query gives up on a silent gateway, and says so", async () => {
  const { port } = await serveHttp(() => new Promise(() => {}));
  const url = `hbase://127.0.0.1:${port}/t`;
  const { status, stderr } = await tutti([
    "fuzzy",
    "query",
    url,
    "SELECT * FROM t",
    "-n",
    "2",
    "--gateway-timeout",
    "0.2",
  ]);
  expect({ status, stderr }).toEqual({
    status: 2,
    stderr: `tutti: no answer from the gateway of ${url}: it was silent for 0.2 s\n`,
  });
});
