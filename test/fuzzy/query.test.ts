import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  parseDistribution,
  parseSchema,
  printDistribution,
  printSchema,
  type Row,
} from "../../src/jobs/fuzzy/index.ts";
import { tutti, useFolder, useRanks } from "../support/index.ts";

const folder = useFolder();
const worlds = [1, 3].map((size) => useRanks(new URL("./cases.ts", import.meta.url), size));
let databases = 0;

function database(files: Record<string, string>) {
  const name = `db${databases++}`;
  for (const [file, text] of Object.entries(files)) folder.write(join(name, file), text);
  return join(folder.path, name);
}

async function answers(source: string, sql: string) {
  const results = [];
  for (const world of worlds) {
    const [[{ rows }]] = await world.run<{ rows: Row[] }[]>("ask", { folder: source, queries: [sql] });
    results.push(rows.map((row) => Object.values(row).join(" ")));
  }
  expect(results[1]).toEqual(results[0]);
  return results[0];
}

async function expectRefusal(source: string, sql: string, message: string) {
  for (const world of worlds)
    await expect(world.run("ask", { folder: source, queries: [sql] })).rejects.toThrow(message);
}

const tables = {
  "donor.csv": `did,dname,age,possibility
1,"{Peter/0.9, Pete/0.4}","{28/0.7, 23/0.1, 32/0.2}",0.8
2,Mary,40,1
3,Peter,,0.2
`,
  "donate.csv": "did,sid,date,possibility\n1,10,2016-03-01,0.5\n2,10,2016-04-01,1\n3,11,2016-05-01,0.4\n",
  "schema.sql": `CREATE TABLE donor (did INTEGER PRIMARY KEY, age INT);
CREATE TABLE donate (did INTEGER REFERENCES donor, sid INTEGER, PRIMARY KEY (did, sid));`,
};
const charity = database(tables);
const example =
  "SELECT donate.date FROM donate JOIN donor ON donor.did = donate.did WHERE donor.dname = 'Peter' WITH POSSIBILITY >= 0.1";

describe("queries", () => {
  test.each<[string, string[]]>([
    [example, ["2016-03-01 0.36"]],
    [
      "select * from DONOR natural join donate where DATE < '2016-04-01';",
      ["1 {Peter/0.9, Pete/0.4} {28/0.7, 23/0.1, 32/0.2} 10 2016-03-01 0.4"],
    ],
    ["SELECT sid, possibility FROM donate JOIN donor USING (did)", ["10 1", "11 0.08"]],
    ["SELECT did FROM donor WHERE age BETWEEN 24 AND 27", []],
    ["SELECT did FROM donor WHERE age NOT IN (28, 40)", ["1 0.16"]],
    ["SELECT did FROM donor WHERE age NOT IN (28, NULL)", []],
    ["SELECT did FROM donor WHERE dname NOT LIKE 'P%r'", ["2 1", "1 0.32"]],
    ["SELECT did FROM donor WHERE age > 30 AND dname = 'Peter' THRESHOLD 0.5", []],
    ["SELECT did FROM donor WHERE age > 30 AND (dname = 'Peter' THRESHOLD 0.5)", ["1 0.16"]],
    ["SELECT did FROM donor WHERE age > 30 THRESHOLD 0.2 AND dname = 'Peter' THRESHOLD 0.5", ["1 0.16"]],
    ["SELECT did FROM donor WHERE dname = 'Peter' THRESHOLD 0.5 AND age > 30", ["1 0.16"]],
    ["SELECT did FROM donor WITH POSSIBILITY > 0.8", ["2 1"]],
    ["SELECT did FROM donor UNION SELECT sid FROM donate WITH POSSIBILITY >= 0.9", ["2 1", "10 1"]],
    ["SELECT did FROM donor EXCEPT SELECT did FROM donate WITH POSSIBILITY >= 0.5", ["1 0.5"]],
    ["SELECT did FROM donor WITH POSSIBILITY >= 0.5 UNION SELECT sid FROM donate", ["2 1", "10 1", "1 0.8", "11 0.4"]],
    [
      "SELECT sid FROM donate UNION SELECT did FROM donor INTERSECT SELECT did FROM donate LIMIT 3",
      ["2 1", "10 1", "1 0.5"],
    ],
  ])("%s", async (sql, expected) => expect(await answers(charity, sql)).toEqual(expected));

  test("degrees are rounded to nine decimals before they are compared", async () => {
    const source = database({ "a.csv": "x,possibility\n1,0.7\n", "b.csv": "y,ρ\n2,0.1\n" });
    expect(await answers(source, "SELECT x FROM a, b WITH POSSIBILITY >= 0.07")).toEqual(["1 0.07"]);
  });

  test("distributions are equal whatever their spelling, and a certain one is its value", async () => {
    const source = database({ "t.csv": 'v;possibility\n{1/0,5, 2/1};0,3\n"{2.0/1; 1/.5}";0,6\n{7/1};0,2\n7;\n9;0\n' });
    expect(await answers(source, "SELECT v FROM t")).toEqual(["7 1", "{1/0.5, 2/1} 0.6"]);
  });

  test("the first row is a header even if it looks like data, and a row of units is left out", async () => {
    const source = database({
      "a.csv": "who,likes\nAl,who\nwho,likes\n",
      "b.csv": "who,weight\n,kg\nAl,70\nBo,80\nCy,90\n",
    });
    expect(await answers(source, "SELECT weight FROM a JOIN b USING (who) WHERE weight > 9")).toEqual(["70 1"]);
  });

  test("dates inside distributions compare as dates", async () => {
    const source = database({ "t.csv": 'id,day\n1,"{31/01/2020/0.5, 01/03/2020/0.3}"\n2,15/02/2020\n' });
    expect(await answers(source, "SELECT id FROM t WHERE day > '2020-02-01'")).toEqual(["2 1", "1 0.3"]);
  });

  test("codes and long integers keep every digit", async () => {
    const source = database({
      "a.csv": "zip,id\n08123,9007199254740993\n12345,9007199254740992\n",
      "b.csv": "zip\n12345\n8123\n",
      "schema.sql": "CREATE TABLE b (zip VARCHAR(5))",
    });
    expect(await answers(source, "SELECT zip FROM a JOIN b USING (zip)")).toEqual(["12345 1"]);
    expect(await answers(source, "SELECT zip FROM a WHERE id = 9007199254740993")).toEqual(["08123 1"]);
  });

  test.each([
    ["= 9007199254740993", []],
    ["= 9007199254740992", ["2 1"]],
    ["< 9007199254740993", ["1 1", "2 1"]],
    ["> 9007199254740993", ["3 1"]],
    [">= 9007199254740995", []],
    ["IN (7, 9007199254740993)", ["1 1"]],
    ["NOT IN (7, 9007199254740993)", ["2 1", "3 1"]],
    ["<= 6.99999999999999999999", []],
  ])("a literal that no double holds is not rounded: %s", async (test, expected) => {
    const source = database({ "t.csv": "id,n\n1,7\n2,9007199254740992\n3,9007199254740994\n4,\n" });
    expect(await answers(source, `SELECT id FROM t WHERE n ${test}`)).toEqual(expected);
  });

  test.each([
    ["SELECT did FROM donors", 'has no table "donors"; its tables are'],
    ["SELECT did FROM donor, donate", "write donor.did or donate.did"],
    ["SELECT did FROM donor WHERE dname = Peter", "text goes in single quotes, at character 37"],
    ["SELECT did FROM donor WHERE dname = 3", 'donor.dname holds text, such as "Mary"'],
    ["SELECT did FROM donor WHERE age = 'old'", "donor.age holds numbers"],
    ["SELECT did FROM donor WHERE age = 1 THRESHOLD 2", "a possibility is from 0 to 1"],
    ["SELECT did FROM donor UNION SELECT date FROM donate", "donor.did holds numbers, and donate.date holds dates"],
    ["SELECT did FROM donor UNION SELECT * FROM donate", "this SELECT has 3 columns, and the first has 1"],
    ["SELECT did FROM donor ORDER BY did", "answers come most possible first"],
    ["SELECT sid FROM donor LEFT JOIN donate USING (did)", "no outer joins"],
    ["SELECT count(*) FROM donor", "no functions or aggregates"],
  ])("refuses %s", (sql, message) => expectRefusal(charity, sql, message));

  test("a product that is too large is refused before it is made", async () => {
    const source = database({ "t.csv": `x\n${[...Array(20_000).keys()].join("\n")}` });
    await expectRefusal(source, "SELECT * FROM t a, t b", "gives over 100,000,000 rows");
  });
});

describe("a broken database", () => {
  test.each([
    ["donor.csv", "4,Al,1,1.5", 'donor.csv, line 5, column "possibility": the possibility 1.5 is not between 0 and 1'],
    ["donor.csv", "4,Al,1,high", 'donor.csv, line 5, column "possibility"'],
    ["donor.csv", "4,{Al/2},1,1", 'donor.csv, line 5, column "dname": the possibility 2 in "{Al/2}"'],
    ["donor.csv", "4,{Al/0.5,1,1", 'donor.csv, line 5, column "dname": "{Al/0.5" is not a distribution'],
    ["donor.csv", "4,Al,{1/1; 1.0/1},1", 'donor.csv, line 5, column "age": "{1/1; 1.0/1}" lists a value twice'],
    ["donor.csv", "4,Al,old,1", 'donor.csv, line 5, column "age": "old" is not of the type'],
    ["donor.csv", "\n1,Al,1,1", "donor.csv, line 6: the key did = 1 is repeated; line 2 has it too"],
    ["donor.csv", "3,Al,1,1", "donor.csv, line 5: the key did = 3 is repeated; line 4 has it too"],
    ["donor.csv", ",Al,1,1", 'donor.csv, line 5, column "did": a value is needed'],
    ["donor.csv", "{4/0.5},Al,1,1", 'donor.csv, line 5, column "did": a key cannot hold a distribution'],
    ["donate.csv", "2,10,2017-01-01,1", "donate.csv, line 5: the key did = 2, sid = 10 is repeated; line 3"],
    ["donate.csv", "9,10,2017-01-01,1", "donate.csv, line 5: the foreign key did = 9 is in no row of"],
    ["schema.sql", "\nCREATE TABLE t (x WITH POSSIBILITY 3)", "schema.sql, line 3: the possibility 3"],
    ["schema.sql", "\nCREATE TABLE t (x REFERENCES u)", 'schema.sql, line 3: "u" is not declared'],
    ["schema.sql", "\nCREATE TABLE t (x", "schema.sql, line 3: expected"],
    ["schema.sql", "\nCREATE TABLE t (x)", 'declares "t", and there is no file'],
  ])("%s with %j is refused", async (file, added, message) => {
    const source = database({ ...tables, [file]: tables[file as keyof typeof tables] + added });
    await expectRefusal(source, "SELECT * FROM donor JOIN donate USING (did)", message);
    await expect(worlds[1].run("check", source)).rejects.toThrow(message);
  });

  test("a column in which all distributions differ is read and checked as any other", async () => {
    const rows = Array.from({ length: 4200 }, (_, row) => `${row},"{${row}/0.5, ${row + 1}/1}"\n`).join("");
    const table = (last: string) => database({ "t.csv": `id,v\n${rows}-1,\n-2,7\n-3,"{7/1, 6/0.5}"\n${last}` });
    const sql = "SELECT v FROM t WHERE v = 7 OR v IS NULL";
    expect(await answers(table(""), sql)).toEqual(["7 1", " 1", "{6/0.5, 7/1} 1", "{7/0.5, 8/1} 0.5"]);
    await expectRefusal(table("-4,{7/2}"), sql, 't.csv, line 4205, column "v": the possibility 2');
  });

  test("every value of a fuzzy foreign key must exist", async () => {
    const schema = "CREATE TABLE p (id PRIMARY KEY); CREATE TABLE c (n, id REFERENCES p)";
    const source = database({
      "p.csv": "id\n1\n2\n",
      "c.csv": 'n,id\n1,\n2,"{1/1, 2/1}"\n3,"{1/1, x/0.1}"\n',
      "schema.sql": schema,
    });
    await expectRefusal(source, "SELECT n FROM c", 'c.csv, line 4: the foreign key id = "x"');
  });
});

test("schemas and distributions read back as they are printed", () => {
  const schema = parseSchema(`/* gifts */ create table "a b" (x int not null, y varchar(9) possibility 0.5 unique,
    constraint k primary key (x, y)) with possibility 0.3;
    CREATE TABLE c (p, q DEFAULT 0, FOREIGN KEY (q, p) REFERENCES "a b" (y, x) ON DELETE CASCADE)`);
  expect(schema.relations[1].foreignKeys).toEqual([{ columns: ["p", "q"], relation: "a b" }]);
  expect(parseSchema(printSchema(schema))).toEqual(schema);
  const distribution = { values: ["a, b", "it's", "'{x}'", "1/2"], degrees: [1, 0.5, 1e-7, 0] };
  expect(parseDistribution(printDistribution(distribution))).toEqual(distribution);
});

test("plain items are read as those in any other spelling are", () => {
  const number = fc.stringMatching(/^[01]{0,2}(\.[05]{0,2})?$|^[0-9]{14,17}$|^0\.[0-9]{12,17}$/);
  const item = fc.tuple(number, fc.constantFrom("/", "/", "/", "//", ""), number).map((parts) => parts.join(""));
  const cell = fc.tuple(
    fc.array(item, { maxLength: 2 }),
    fc.constantFrom(", ", ","),
    fc.constantFrom("}", "}", "", ", "),
  );
  let sound = 0;
  for (const [items, separator, end] of fc.sample(cell, { seed: 1, numRuns: 3000 })) {
    // A space in front keeps the whole cell from the short cut.
    const [plain, spaced] = ["{", "{ "].map((open) => parseDistribution(open + items.join(separator) + end));
    if (typeof spaced === "string") expect(plain).toBeTypeOf("string");
    else expect(plain).toEqual(spaced);
    sound += Number(typeof spaced !== "string");
  }
  expect(sound).toBeGreaterThan(30);
});

describe("the command", () => {
  test("prints the rows as JSON, and writes them as a fuzzy relation", async () => {
    const output = join(folder.path, "answers.csv");
    const sql = "SELECT dname AS who, donor.did, donate.did FROM donor, donate WHERE donor.did = donate.did LIMIT 2";
    const { stdout } = await tutti(["fuzzy", "query", charity, sql, "--json", "--output", output, "-n", "2"]);
    expect(JSON.parse(stdout).rows[0]).toEqual({ who: "Mary", did: 2, "donate.did": 2, possibility: 1 });
    expect(readFileSync(output, "utf8").trim().split(/\r?\n/)).toEqual([
      "who,did,donate.did,possibility",
      "Mary,2,2,1",
      '"{Peter/0.9, Pete/0.4}",1,1,0.4',
    ]);
  });

  test("explains the plan", async () => {
    const { stdout } = await tutti(["fuzzy", "query", charity, example, "--explain"]);
    expect(stdout).toMatch(
      /map +\| relative filter +\| donor.dname = 'Peter'.*shuffle.*reduce +\| hash join.*2016-03-01 \| +0.36/s,
    );
  });

  test("ends with status 2 for a bad query", async () => {
    const { status, stderr } = await tutti(["fuzzy", "query", charity, "SELECT FROM donor"]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("at character 8")]);
  });
});
