// The files exist only on the desk, and the ranks only on two other hosts.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command } from "../support/index.ts";
import { skipping } from "../support/sshd.ts";

const random = seededRandom("jobs on two hosts");
const below = (limit: number) => Math.floor(limit * random());
const orGap = (value: number) => (random() < 0.05 ? "" : value);
const table = (header: string, rows: number, row: (index: number) => unknown[]) =>
  `${[header, ...Array.from({ length: rows }, (_, index) => row(index))].join("\n")}\n`;

const FILES = {
  "cases.csv": table("a,b,c,d,sick", 5000, (row) => [
    orGap(row % 7),
    orGap(row % 5),
    below(300),
    below(9),
    row % 35 < 9,
  ]),
  "hotels.csv.gz": gzipSync(
    table("name,price,walk,stars", 20_000, (row) => [`h${row}`, ...[900, 900, 5].map(below).map(orGap)]),
  ),
  "ratings.csv": table("user,film,stars", 20_000, (row) => [row >> 3, `film ${(row & 7) * 50 + below(50)}`, below(5)]),
  "charity/donor.csv": table("did,age,possibility", 12_000, (row) => [
    `donor ${row}`,
    `"{${below(50)}/1, ${50 + below(50)}/0.5}"`,
    0.9,
  ]),
  "charity/donate.csv": table("did,amount", 30_000, () => [`donor ${below(12_000)}`, below(1000)]),
  "charity/schema.sql": "CREATE TABLE donor (did PRIMARY KEY); CREATE TABLE donate (did REFERENCES donor)",
};
const QUERY = "SELECT did, age FROM donor JOIN donate USING (did) EXCEPT SELECT did, age FROM donor WHERE age > 70";

describe.skipIf(skipping("the data jobs on several hosts", whyNoCluster()))("on two hosts as on one rank:", () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await TestCluster.start({ hosts: 2 });
    for (const [name, contents] of Object.entries(FILES)) {
      fs.mkdirSync(dirname(join(cluster.folder, name)), { recursive: true });
      fs.writeFileSync(join(cluster.folder, name), contents);
    }
  });
  afterAll(() => cluster?.stop());

  async function outcome(words: string[], output: string, ...placement: string[]) {
    const line = [process.execPath, command, ...words, "--json", "--output", output, ...placement];
    const { status, stdout, stderr } = await cluster.run("desk", line);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    return { summary: JSON.parse(stdout), lines: fs.readFileSync(join(cluster.folder, output), "utf8").split("\n") };
  }

  test.for([
    ["rough", "approximate", "cases.csv", "--discretize", "mdl"],
    ["rough", "reducts", "cases.csv", "--all"],
    ["rough", "rules", "cases.csv"],
    ["tkd", "hotels.csv.gz", "--min", "price,walk", "--max", "stars", "--id", "name"],
    ["tkd", "ratings.csv", "--long", "film,user,stars", "--prefer", "max", "--all"],
    ["fuzzy", "query", "charity", QUERY, "--explain"],
  ])("%s %s", async (words) => {
    const here = await outcome(words, "here.csv", "-n", "1");
    expect(here.lines.length).toBeGreaterThan(2);
    expect(await outcome(words, "there.csv", "-H", "pc1:2,pc2")).toEqual(here);
  });
});
