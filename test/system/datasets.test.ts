import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { SEGMENT_ROWS } from "../../src/ptree/slice.ts";
import { countOf, randomTable } from "../ptree/oracle.ts";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command, startProcess, startTutti, tutti, useFolder, useRanks } from "../support/index.ts";

const folder = useFolder();
const hasDuckDb = spawnSync("python3", ["-c", "import duckdb"]).status === 0;
const worlds = [1, 2, 3, 4, 5].map((size) => useRanks(new URL("../ptree/cases.ts", import.meta.url), size));

const ROWS = SEGMENT_ROWS + 1000;
const table = randomTable("system", ROWS, ["small", "signed", "word"]);
const source = folder.write("table.csv", table.csv());
const sound = join(folder.path, "sound.ptree");
beforeAll(async () => expect((await tutti(["capture", source, sound])).stderr).toBe(""));

async function rowsIn(path) {
  const { stdout, stderr } = await tutti(["describe", path, "--verify", "--json"]);
  expect(stderr).toBe("");
  return JSON.parse(stdout).rows;
}

const IN_DUCKDB = `
import duckdb, json, sys
path, columns, conditions = json.load(sys.stdin)
duckdb.execute("CREATE TABLE t AS FROM read_csv($1, header = true, auto_detect = false, columns = $2)", [path, columns])
print(json.dumps([duckdb.execute("SELECT count(*) FROM t WHERE " + each).fetchone()[0] for each in conditions]))`;

test.skipIf(!hasDuckDb)("random conditions count what DuckDB counts, on 1 to 5 ranks", async () => {
  const { columns, csv, condition } = randomTable("duckdb", 9000);
  const [path, dataset] = [folder.write("duck.csv", csv()), join(folder.path, "duck.ptree")];
  const conditions = Array.from({ length: 200 }, () => condition().sql);
  const input = JSON.stringify([path, Object.fromEntries(columns.map(({ name, type }) => [name, type])), conditions]);
  const expected = JSON.parse(execFileSync("python3", ["-c", IN_DUCKDB], { input, encoding: "utf8" }));
  await worlds[1].run("captured", { source: path, dataset });
  for (const ranks of worlds) {
    const [counts] = await ranks.run("counted", { dataset, conditions });
    for (const [at, sql] of conditions.entries()) expect(counts[at], sql).toBe(expected[at]);
  }
});

test("an append on two ranks that is killed at random moments happens whole or not at all", async () => {
  const path = join(folder.path, "killed.ptree");
  const args = ["capture", source, path, "--append", "-n", "2"];
  copyFileSync(sound, path);
  const start = performance.now();
  await tutti(args);
  const duration = performance.now() - start;
  const random = seededRandom("kill");
  for (let round = 0, rows = 2 * ROWS; round < 8; round++) {
    const { child, result } = startTutti(args);
    // The writing comes last.
    await setTimeout(duration * (1.05 - 0.6 * random() ** 2));
    child.kill("SIGKILL");
    await result;
    const now = await rowsIn(path);
    expect([rows, rows + ROWS]).toContain(now);
    rows = now;
  }
});

test.skipIf(whyNoCluster()).each([
  ["while the draft is written", "--replace", 1.5],
  ["while the new rows are put in place", "--append", 2.5],
])("a disk that fills %s keeps the dataset as it was", async (_, flag, room) => {
  const disk = join(folder.path, `disk${flag}`);
  mkdirSync(disk);
  // The mount lasts as long as this shell, and only it sees it.
  const script = `mount -t tmpfs -o size=$1 none "$2" && cp "$3" "$2/d.ptree" && cd "$2" || exit
    "$4" "$5" capture "$6" d.ptree $7 -n 2; echo "status $?"; cmp d.ptree "$3"; ls -A`;
  const args = [String(Math.round(room * statSync(sound).size)), disk, sound, process.execPath, command, source, flag];
  const { stdout, stderr } = await startProcess("unshare", ["--mount", "sh", "-c", script, "sh", ...args]).result;
  expect(stderr).toMatch(/cannot write .*d\.ptree: no space left on device/);
  expect(stdout).toBe("status 2\nd.ptree\n");
});

test.skipIf(whyNoCluster())(
  "hosts that cannot see a dataset capture it, fetch their slices once, and classify by it",
  async () => {
    const cluster = await TestCluster.start({ hosts: 2 });
    try {
      const [file, path] = ["table.csv", "far.ptree"].map((name) => join(cluster.folder, name));
      copyFileSync(source, file);
      const sent = async () => {
        const { stdout } = await cluster.run("desk", ["cat", "/proc/net/dev"]);
        const links = stdout.split("\n").filter((line) => line.includes(":") && !line.includes("lo:"));
        return links.reduce((sum, line) => sum + Number(line.split(":")[1].trim().split(/\s+/)[8]), 0);
      };
      const run = async (...args) => {
        const before = await sent();
        const { stdout, stderr } = await cluster.run("desk", [process.execPath, command, ...args, "-H", "pc1:1,pc2:2"]);
        expect(stderr).toBe("");
        return { stdout, bytes: (await sent()) - before };
      };
      await run("capture", file, path);
      expect(readFileSync(path).equals(readFileSync(sound))).toBe(true);
      const cells = table.columns.map((column) => column.cells);
      const truth = cells[0].map((small, row) => Number(small === 3 && cells[1][row] === 45));
      const count = () => run("count", path, "small = 3 AND signed = 45");
      const [first, second] = [await count(), await count()];
      expect([first.stdout, second.stdout]).toEqual(Array(2).fill(`${countOf(truth)}\n`));
      expect(first.bytes).toBeGreaterThan((14 * ROWS) / 8);
      expect(second.bytes).toBeLessThan(first.bytes / 10);
      await run("capture", file, path, "--append");
      expect((await count()).stdout).toBe(`${2 * countOf(truth)}\n`);

      const cases = join(cluster.folder, "cases.csv");
      writeFileSync(cases, readFileSync(source, "utf8").split("\n", 200).join("\n"));
      for (const method of ["knn", "bayes"]) {
        const args = ["classify", path, cases, "--label", "small", "--method", method, "--json", "--output"];
        const [far, near] = ["far.csv", "near.csv"].map((name) => join(cluster.folder, name));
        expect((await run(...args, far)).stdout).toBe((await tutti([...args, near, "-n", "1"])).stdout);
        expect(readFileSync(far, "utf8")).toBe(readFileSync(near, "utf8"));
      }
      expect(readdirSync(cluster.folder).filter((name) => name.endsWith(".part"))).toEqual([]);
    } finally {
      await cluster.stop();
    }
  },
);
