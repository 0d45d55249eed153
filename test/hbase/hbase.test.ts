// The built command against a real HBase. A relay in front of the gateway watches requests, and makes things go wrong.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { soloWorld } from "../../src/comm/world.ts";
import { migrate } from "../../src/jobs/fuzzy/hbase/migrate.ts";
import { followManual } from "../docs/reader.ts";
import { DONATIONS, writeDatabase } from "../fuzzy/hbase-example.ts";
import { type Answer, type Asked, serveHttp } from "../support/http.ts";
import { startTutti, tutti, useFolder } from "../support/index.ts";
import { startHBase } from "./server.ts";

const folder = useFolder();
let hbase: Awaited<ReturnType<typeof startHBase>>;
beforeAll(async () => {
  hbase = await startHBase(folder.path);
});
afterAll(() => hbase?.stop());

const url = (table: string, port = hbase.plain.port) => `hbase://127.0.0.1:${port}/${table}`;
const secureUrl = (table: string) => `hbase+https://127.0.0.1:${hbase.secure.port}/${table}`;
const isPage = ({ method, path }: Asked) => method === "GET" && path.includes("/scanner/");
const decoded = (base64: string) => Buffer.from(base64, "base64").toString();

async function ask({ method, path, body }: Omit<Asked, "headers">): Promise<Answer> {
  const headers = { accept: "application/json", "content-type": "application/json" };
  const response = await fetch(`http://127.0.0.1:${hbase.plain.port}${path}`, {
    method,
    headers,
    body: body || undefined,
  });
  const location = response.headers.get("location") ?? "";
  return { status: response.status, headers: { location }, body: await response.text() };
}

async function succeed(...args: string[]) {
  const { status, stdout, stderr } = await tutti(["fuzzy", ...args, "--json"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}

async function refusal(...args: string[]) {
  const { status, stdout, stderr } = await tutti(["fuzzy", ...args]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  return stderr;
}

function tablesIn(path: string) {
  const names = readdirSync(path).filter((name) => name !== "schema.sql" && !name.startsWith("."));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(path, name), "utf8")]));
}

let restored = 0;
const newFolder = () => join(folder.path, `restored${restored++}`);

const donations = writeDatabase(folder, "donations", DONATIONS);
const BIG_ROWS = 30_000;
const bigRow = (_: unknown, row: number) =>
  `${(row * 7919) % BIG_ROWS},${row % 3 ? `name ${row}` : ""},${row % 50},0.${(row % 9) + 1}\n`;
const big = writeDatabase(folder, "big", {
  "schema.sql": "CREATE TABLE item (id INT PRIMARY KEY)",
  "item.csv": `id,name,size,possibility\n${Array.from({ length: BIG_ROWS }, bigRow).join("")}`,
});

beforeAll(async () => {
  await succeed("migrate", donations, url("donations"), "-n", "2");
  await succeed("migrate", big, url("big"), "-n", "2");
});

it.runIf(process.platform === "linux")("HBase listens on loopback only", () => {
  const sockets = execFileSync("ss", ["-Hltunp"], { encoding: "utf8" }).split("\n");
  const ours = sockets.filter((line) => hbase.pids.some((pid) => line.includes(`pid=${pid},`)));
  expect(new Set(ours.map((line) => line.split(/\s+/)[4].replace(/:\d+$/, "")))).toEqual(new Set(["127.0.0.1"]));
});

it("the manual's snippets work", () => {
  const rewrite = (text: string, page: string) =>
    text
      .replaceAll("hbase://localhost:8080/", url(`${page}-`))
      .replaceAll("hbase+https://gateway.example:8443/", secureUrl(`${page}-`));
  return followManual("hbase", { folder: newFolder(), rewrite, env: { NODE_EXTRA_CA_CERTS: hbase.certificate } });
});

describe("a round trip", () => {
  it("gives back the same files and schema, whatever the number of ranks", async () => {
    const target = newFolder();
    expect((await succeed("migrate", url("donations"), target, "-n", "3")).rows).toBe(9);
    expect(tablesIn(target)).toEqual(tablesIn(donations));
    const schemaOf = async (path: string) => (await succeed("migrate", path, url("unused"), "--dry-run")).schema;
    expect(await schemaOf(target)).toBe(await schemaOf(donations));
    expect(await schemaOf(target)).toContain("WITH POSSIBILITY 0.9");
  });

  it("stores a linking row with the rows that it references", async () => {
    const { body } = await ask({ method: "GET", path: `/donations/${encodeURIComponent("donate|3|11")}`, body: "" });
    const cells = JSON.parse(body!).Row[0].Cell.map(({ column, $ }: Record<string, string>) => [
      decoded(column).replace(/^\w+:/, ""),
      decoded($),
    ]);
    expect(Object.fromEntries(cells)).toMatchObject({ "ρ.donate": "0.4", "ρ.donor": "0.2", "school.city": "Århus" });
  });

  it("keeps rows that span pages, in their order", async () => {
    const target = newFolder();
    await succeed("migrate", url("big"), target, "-n", "2");
    expect(tablesIn(target)).toEqual(tablesIn(big));
    for (const pageCells of [1, 3]) {
      const small = newFolder();
      await migrate(soloWorld().comm, url("donations"), small, { pageCells });
      expect(tablesIn(small)).toEqual(tablesIn(donations));
    }
  });

  it("keeps awkward keys, names and cells", async () => {
    const parts = [
      "1",
      "12",
      "23",
      "3",
      "a|b",
      "a",
      "b",
      "|",
      "\\",
      "a\\",
      "a+b",
      '"a,b"',
      "a*",
      "a/b",
      "%2F",
      "}",
      '" a"',
    ];
    parts.push("schema", "é", "\uffee", "😀", '"two\nlines"', "007", "k".repeat(15_000));
    const source = writeDatabase(folder, "awkward", {
      "schema.sql": 'CREATE TABLE "p|q" (a TEXT, b TEXT, PRIMARY KEY (a, b))',
      "p|q.csv": `a,b,c:d\n${parts.flatMap((a) => parts.map((b, index) => `${a},${b},${index}\n`)).join("")}`,
      "ρ.csv":
        "p.q,wide,when,zip\n1,9007199254740993,2020-01-31T09:05:00Z,08123\n1,9007199254740993,2020-01-31T09:05:00Z,08123\n",
      "empty.csv": "a,b\n",
      "long.csv": `id,text\n1,${"x".repeat(10 * 2 ** 20 - 2 ** 16)}\n2,y\n`,
      "typed.jsonl": '{"n":1,"text":""}\n{"n":null,"text":null}\n{"n":-2.5,"text":"?"}\n{"n":3,"text":"12"}\n',
    });
    const target = newFolder();
    await succeed("migrate", source, url("awkward"), "-n", "3");
    await succeed("migrate", url("awkward"), target, "-n", "2");
    const [before, after] = [tablesIn(source), tablesIn(target)];
    expect(Object.keys(after)).toEqual(Object.keys(before));
    for (const name of Object.keys(before))
      expect(after[name] === before[name], `${name}: ${after[name].slice(0, 300)}`).toBe(true);
    for (const sql of [
      "SELECT * FROM typed",
      'SELECT * FROM "ρ"',
      "SELECT * FROM empty",
      `SELECT "c:d" FROM "p|q" WHERE b = '007'`,
    ]) {
      const [stored, local] = [
        await succeed("query", url("awkward"), sql, "-n", "2"),
        await succeed("query", source, sql),
      ];
      expect(stored.rows).toEqual(local.rows);
    }
  });

  it.each(["version", "namespaces"])(
    "may use a table called %s, as one of the gateway's own paths is",
    async (name) => {
      await succeed("migrate", donations, url(name));
      expect((await succeed("query", url(name), "SELECT did FROM donor")).answers).toBe(4);
    },
  );

  it("neither alters a formula nor hands it to a spreadsheet", async () => {
    const source = writeDatabase(folder, "formulas", { "f.csv": "id;sum;price\n1;=1+1;1,5\n2;b;2,25\n" });
    await succeed("migrate", source, url("formulas"));
    const [safe, raw] = [newFolder(), newFolder()];
    await succeed("migrate", url("formulas"), safe, "-n", "1");
    await succeed("migrate", url("formulas"), raw, "-n", "1", "--raw");
    expect(tablesIn(safe)).toEqual({
      "f.jsonl": '{"id":1,"sum":"=1+1","price":1.5}\n{"id":2,"sum":"b","price":2.25}\n',
    });
    expect(tablesIn(raw)).toEqual({ "f.csv": "id,sum,price\n1,=1+1,1.5\n2,b,2.25\n" });
  });
});

describe("a query", () => {
  it("answers as it does on the folder", async () => {
    const join = "SELECT donate.date FROM donate JOIN donor ON donor.did = donate.did";
    const example = `${join} WHERE donor.dname = 'Peter' WITH POSSIBILITY >= 0.1`;
    expect((await succeed("query", url("donations"), example)).rows).toEqual([
      { date: "2016-03-01", possibility: 0.36 },
    ]);
    for (const sql of [
      "SELECT * FROM donor",
      "SELECT city FROM school",
      "SELECT did FROM donor EXCEPT SELECT did FROM donate",
    ]) {
      expect((await succeed("query", url("donations"), sql, "-n", "3")).rows).toEqual(
        (await succeed("query", donations, sql)).rows,
      );
    }
  });

  it("scans a key range on each rank, for just the columns that it needs", async () => {
    const { port, log } = await serveHttp(ask);
    const sql = "SELECT size FROM item WHERE size < 7";
    expect((await succeed("query", url("big", port), sql, "-n", "3")).rows).toEqual(
      (await succeed("query", big, sql)).rows,
    );
    const scans = log.filter(({ method }) => method === "POST").map(({ body }) => JSON.parse(body));
    for (const { column } of scans)
      expect(column.map((name: string) => decoded(name).split(":")[1])).toEqual(["ρ.item", "item.size"]);
    const bounds = scans
      .map(({ startRow, endRow }) => [decoded(startRow), decoded(endRow)])
      .sort(([a], [b]) => (a < b ? -1 : 1));
    expect(bounds).toEqual([
      ["item|", bounds[1][0]],
      [bounds[0][1], bounds[2][0]],
      [bounds[1][1], "item}"],
    ]);
  });

  it("says that there is no such table", async () => {
    expect(await refusal("query", url("absent"), "SELECT * FROM donor", "-n", "2")).toContain("no such table");
  });
});

describe("nothing is overwritten unasked:", () => {
  it("not a table of somebody else's, nor a whole migration", async () => {
    await ask({ method: "PUT", path: "/theirs/schema", body: '{"ColumnSchema":[{"name":"f"}]}' });
    const { port, log } = await serveHttp(ask);
    for (const table of ["theirs", "big"])
      expect(await refusal("migrate", donations, url(table, port))).toContain("--replace");
    expect(new Set(log.map(({ method }) => method))).toEqual(new Set(["GET"]));
    expect(await refusal("migrate", url("theirs"), newFolder(), "-n", "1")).toContain("not written by tutti");
    await succeed("migrate", donations, url("theirs"), "--replace");
    expect((await succeed("migrate", url("theirs"), newFolder(), "--dry-run")).relations[1].sample).toHaveLength(2);
  });

  it("not the files of a folder", async () => {
    const target = writeDatabase(folder, "taken", { "donor.csv": "mine\n" });
    expect(await refusal("migrate", url("donations"), target, "-n", "1")).toContain("--replace");
    await succeed("migrate", url("donations"), target, "--replace", "--dry-run");
    expect(readdirSync(target)).toEqual(["donor.csv"]);
    expect(tablesIn(target)).toEqual({ "donor.csv": "mine\n" });
    expect(await refusal("migrate", url("big"), target, "--replace", "-n", "1")).toContain("no part of this database");
    await succeed("migrate", url("donations"), target, "--replace", "-n", "1");
    expect(tablesIn(target)).toEqual(tablesIn(donations));
  });
});

describe("an interrupted migration is not taken for whole, and can be run again:", () => {
  /** Kills the command when it sends the `count`th request of some kind. */
  async function interrupt(args: (port: number) => string[], matches: (asked: Asked) => boolean, count: number) {
    let seen = 0;
    const { port } = await serveHttp((asked) => {
      if (!matches(asked) || ++seen < count) return ask(asked);
      running.child.kill("SIGKILL");
      return new Promise(() => {});
    });
    const running = startTutti(["fuzzy", "migrate", ...args(port)]);
    expect((await running.result).status).toBeNull();
  }

  it("to HBase", async () => {
    await interrupt(
      (port) => [big, url("again", port)],
      ({ method }) => method === "PUT",
      3,
    );
    expect(await refusal("query", url("again"), "SELECT id FROM item", "-n", "1")).toContain("unfinished");
    expect(await refusal("migrate", url("again"), newFolder(), "-n", "1")).toContain("unfinished");
    const fewer = writeDatabase(folder, "fewer", { "item.csv": "id,name\n1,a\n" });
    const target = newFolder();
    await succeed("migrate", fewer, url("again"));
    await succeed("migrate", url("again"), target, "-n", "1");
    expect(tablesIn(target)).toEqual(tablesIn(fewer));
  });

  it("in place of a whole one, which stays", async () => {
    const stored = async () => {
      const target = newFolder();
      await succeed("migrate", url("replaced"), target, "-n", "1");
      return tablesIn(target);
    };
    const replacing = (port: number) => [big, url("replaced", port), "--replace"];
    await succeed("migrate", donations, url("replaced"));
    await interrupt(replacing, ({ method }) => method === "PUT", 3);
    expect(await stored()).toEqual(tablesIn(donations));
    await interrupt(replacing, ({ method, path }) => method === "PUT" && path.endsWith("/schema"), 1);
    expect(await stored()).toEqual(tablesIn(donations));
    await succeed("migrate", ...replacing(hbase.plain.port));
    expect(await stored()).toEqual(tablesIn(big));
    const { body } = await ask({ method: "GET", path: "/replaced/schema", body: "" });
    expect(JSON.parse(body!).ColumnSchema).toHaveLength(1);
  });

  it("to a folder, whose files stay", async () => {
    const old = { "donor.csv": "did\n7\n", "schema.sql": "CREATE TABLE donor (did PRIMARY KEY) -- mine" };
    const target = writeDatabase(folder, "kept", old);
    const replacing = (port: number) => [url("donations", port), target, "--replace", "-n", "1"];
    await interrupt(replacing, ({ method }) => method === "POST", 2);
    expect({ ...tablesIn(target), "schema.sql": readFileSync(join(target, "schema.sql"), "utf8") }).toEqual(old);
    await succeed("migrate", ...replacing(hbase.plain.port));
    expect(tablesIn(target)).toEqual(tablesIn(donations));
  });

  it("when another takes the table over", async () => {
    let takeover: Promise<unknown> | undefined;
    const { port } = await serveHttp(async (asked) => {
      if (asked.method === "PUT") takeover ??= succeed("migrate", donations, url("contested"));
      await takeover;
      return ask(asked);
    });
    expect(await refusal("migrate", big, url("contested", port))).toContain("answered PUT");
    const target = newFolder();
    await succeed("migrate", url("contested"), target, "-n", "1");
    expect(tablesIn(target)).toEqual(tablesIn(donations));
  });

  it("after writes that were acknowledged and lost", async () => {
    let puts = 0;
    const { port } = await serveHttp((asked) =>
      asked.method === "PUT" && ++puts === 2 ? { status: 200 } : ask(asked),
    );
    expect(await refusal("migrate", donations, url("lossy", port))).toContain("gave fewer than the 2 rows");
    expect(await refusal("migrate", url("lossy"), newFolder(), "-n", "1")).toContain("unfinished");
  });
});

describe("a scan", () => {
  it("recovers from a lost page and from a false end", async () => {
    let pages = 0;
    const { port } = await serveHttp(async (asked) => {
      const answer = await ask(asked);
      if (isPage(asked) && ++pages === 2) throw new Error("cut");
      return isPage(asked) && pages === 5 ? { status: 204 } : answer;
    });
    const target = newFolder();
    await succeed("migrate", url("big", port), target, "-n", "1");
    expect(pages).toBeGreaterThan(5);
    expect(tablesIn(target)).toEqual(tablesIn(big));
  });

  it("goes over HTTPS, if the certificate is trusted", async () => {
    const target = newFolder();
    expect(await refusal("migrate", secureUrl("donations"), target, "-n", "1")).toContain("NODE_EXTRA_CA_CERTS");
    const env = { NODE_EXTRA_CA_CERTS: hbase.certificate };
    for (const ends of [
      [donations, secureUrl("secure")],
      [secureUrl("secure"), target],
    ]) {
      expect(await tutti(["fuzzy", "migrate", ...ends, "-n", "2"], { env })).toMatchObject({ status: 0, stderr: "" });
    }
    expect(tablesIn(target)).toEqual(tablesIn(donations));
  });

  // Last, since the gateway stays dead.
  it("fails, and gives no partial answer, when the gateway dies under it", async () => {
    let pages = 0;
    const { port } = await serveHttp(async (asked) => {
      if (isPage(asked) && ++pages === 3) await hbase.plain.kill();
      return ask(asked);
    });
    const message = await refusal("query", url("big", port), "SELECT * FROM item", "-n", "2");
    expect(message).toContain(`no answer from the gateway of ${url("big", port)}`);
    expect(pages).toBeGreaterThanOrEqual(3);
  });
});
