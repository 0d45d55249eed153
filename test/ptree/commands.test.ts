import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeArrayBuffer } from "geotiff";
import Database from "libsql";
import { expect, test } from "vitest";
import { command, tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const run = (...args) => tutti(args, { cwd: folder.path });
const read = (name) => readFileSync(join(folder.path, name), "utf8");

async function json(...args) {
  const { status, stdout, stderr } = await run(...args, "--json");
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}

test("a table goes from a pipe to a dataset, and through counts and a job back to a table", async () => {
  const text = "start,end,kind\n1,4,=a\n2,9,b\n5,6,\n";
  const captured = await tutti(["capture", "-", "t.ptree"], { cwd: folder.path, input: text });
  expect(captured.stdout).toContain("t.ptree has 3 rows");
  expect((await run("count", "t.ptree", '"end" > 4')).stdout).toBe("2\n");
  expect(
    await json("count", "t.ptree", "start > 1", "--by", "kind", "-n", "2", "--output", "groups.csv"),
  ).toMatchObject({
    count: 2,
    groups: [
      { values: ["b"], count: 1 },
      { values: [null], count: 1 },
    ],
  });
  expect(read("groups.csv")).toBe("kind,count\nb,1\n,1\n");
  expect((await run("describe", "t.ptree", "--verify")).stdout).toMatch(/\| end +\| integer \| +0 \| +4 \| +9 \|/);
  expect(await json("intervals", "t.ptree")).toMatchObject({ intervals: 3, groups: 2 });
  await json("export", "t.ptree", "raw.csv", "--raw");
  await json("export", "t.ptree", "safe.csv");
  expect(read("raw.csv")).toBe(text);
  expect(read("safe.csv")).toContain("'=a");
  expect(await run("count", "raw.csv")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is not a dataset"),
  });
  expect(await run("count", "t.ptree", "start >")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("start >\n         ^"),
  });
});

test("an image becomes a row for each pixel in Z order, with no-data as gaps", async () => {
  const [width, height] = [5, 3];
  const pixels = Uint8Array.from({ length: 2 * width * height }, (_, at) => (at % 2 ? 200 : at / 2));
  const bytes = new Uint8Array(
    await writeArrayBuffer(pixels, { width, height, SamplesPerPixel: 2, GDAL_NODATA: "6\0" }),
  );
  folder.write("scene.tif", bytes);
  await json("capture", "scene.tif", "scene.ptree", "-n", "2");
  await json("export", "scene.ptree", "scene.csv");
  const lines = read("scene.csv").trim().split("\n");
  expect(lines.slice(0, 6)).toEqual([
    "x,y,band1,band2",
    "0,0,0,200",
    "1,0,1,200",
    "0,1,5,200",
    "1,1,,200",
    "2,0,2,200",
  ]);
  expect(lines.at(-1)).toBe("4,2,14,200");
  expect((await json("describe", "scene.ptree")).columns[3].rootCounts).toEqual([15, 15, 0, 0, 15, 0, 0, 0]);
  folder.write("cut.tif", bytes.subarray(0, -4));
  expect((await run("capture", "cut.tif", "cut.ptree")).stderr).toContain("cut.tif is cut short");
});

test("SQLite gives its rows exactly, those still in its log too, and is never written to", async () => {
  const database = new Database(join(folder.path, "shop.db"));
  database.exec(`PRAGMA journal_mode = WAL; CREATE TABLE t (id INTEGER, price REAL, note TEXT, day DATE, data BLOB);
    INSERT INTO t VALUES (9007199254740993, 0.1, '', '2024-02-29', x'00ff'), (NULL, 1e-7, 'NA', NULL, NULL), (1, NULL, NULL, NULL, NULL)`);
  await json("capture", "sqlite:shop.db", "shop.ptree", "--query", "SELECT * FROM t");
  await json("export", "shop.ptree", "shop.jsonl");
  expect(read("shop.jsonl").split("\n")).toEqual([
    '{"id":9007199254740993,"price":0.1,"note":"","day":"2024-02-29","data":"\\\\x00ff"}',
    '{"id":null,"price":1e-7,"note":"NA","day":null,"data":null}',
    '{"id":1,"price":null,"note":null,"day":null,"data":null}',
    "",
  ]);
  expect((await run("capture", "shop.db", "no.ptree", "--query", "DELETE FROM t RETURNING id")).status).toBe(2);
  expect(database.prepare("SELECT count(*) AS n FROM t").get()).toMatchObject({ n: 3 });
  expect((await run("capture", "shop.db", "no.ptree")).stderr).toContain("--query");
  database.close();
});

test("a missing driver is named, and a password never is", async () => {
  const bare = join(folder.path, "bare");
  cpSync(dirname(command), join(bare, "dist"), { recursive: true, filter: (path) => !path.endsWith("types") });
  const args = [
    join(bare, "dist", "tutti.cjs"),
    "capture",
    "postgres://ana:hunter2@127.0.0.1/shop",
    "x",
    "--query",
    "SELECT 1",
  ];
  const { stderr } = spawnSync(process.execPath, args, { cwd: bare, encoding: "utf8", env: {} });
  expect(stderr).toContain("npm install pg");
  const stray = await run("capture", "postgres://ana:12/hunter2@127.0.0.1/shop", "x", "--query", "SELECT 1");
  expect(stray.stderr).toContain("%2F");
  expect(stderr + stray.stderr).not.toContain("hunter2");
});
