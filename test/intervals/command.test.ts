import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { soloWorld } from "../../src/comm/world.ts";
import { tutti, useFolder } from "../support/index.ts";
import { file } from "./cases.ts";

const folder = useFolder();
const { comm } = soloWorld();
const report = (text, options = {}) => file(comm, { path: folder.write("table.csv", text), ...options });

const bed = `track name=genes
# two chromosomes
chr1\t10\t20\ta\t0\t+
chr1\t20\t30\tb\t0\t+
chr2\t10\t25\tc\t0\t+
chr1\t15\t25\td\t0\t-
chr1\t22\t22\te\t0\t-
`;

describe("the command", () => {
  test("reads gzipped BED, prints a summary and writes JSON Lines", async () => {
    folder.write("genes.bed.gz", gzipSync(bed));
    const { stdout } = await tutti(["intervals", "genes.bed.gz", "-n", "3", "-o", "groups.jsonl"], {
      cwd: folder.path,
    });
    expect(stdout).toContain("1 interval of no length, in no group.\n3 maximal groups with 5 members in all.");
    expect(stdout).toMatch(/\| 2 +\| chr1 +\| 20 +\| 25 +\| 2 +\| 4, 2 \|/);
    const groups = readFileSync(join(folder.path, "groups.jsonl"), "utf8").trim().split("\n");
    expect(groups.map((line) => JSON.parse(line))).toEqual([
      { group: 1, chrom: "chr1", start: 15, end: 20, size: 2, members: [1, 4] },
      { group: 2, chrom: "chr1", start: 20, end: 25, size: 2, members: [4, 2] },
      { group: 3, chrom: "chr2", start: 10, end: 25, size: 1, members: [3] },
    ]);
  });

  test("names the file and line of a reversed interval, whichever rank reads it", async () => {
    folder.write("reversed.bed", `${bed}chr2\t9\t8\tf\t0\t+\n`);
    const { status, stderr } = await tutti(["intervals", "reversed.bed", "-n", "2"], { cwd: folder.path });
    expect(stderr).toMatch(/reversed.bed.* line 8.* ends at 8, before it starts at 9/);
    expect(status).toBe(2);
  });

  test("lists the intervals at a point", async () => {
    const { stdout } = await tutti(["intervals", folder.write("at.bed", bed), "--at", "chr1:20", "--id", "name"]);
    expect(stdout).toMatch(/2 intervals at chr1:20\.\n\n.*\n.*\n\| 2 +\| b .*\n\| 4 +\| d .*\n$/);
  });
});

test.each([
  ["1,2\n2,3", "closed", 1],
  ["0.5,2\n2,3.25", "closed", 1],
  ["2024-02-28,2024-02-29\n2024-02-29,2024-03-01", "closed", 1],
  ["2024-02-28,2024-02-29 08:00\n2024-02-29,2024-03-01 08:00", "half-open", 1],
  ["2024-02-28 09:00,2024-02-28 10:00\n2024-02-28 10:00,2024-02-28 11:00", "half-open", 2],
  ["09:00,10:00\n10:00,11:00", "half-open", 2],
  ["9007199254740989,9007199254740990\n9007199254740991,9007199254740991", "closed", 2],
])("%j is %s", async (rows, endpoints, groups) => {
  expect(await report(`start,end\n${rows}\n`)).toMatchObject({ endpoints, groups });
});

test.each([
  ["name,txStart,txEnd\na,1,2", "txStart", "txEnd"],
  ["start_station,ended_at,started_at\nx,2,1", "started_at", "ended_at"],
  ["1,2\n3,4", "1", "2"],
])("the columns of %j are found", async (text, start, end) => {
  expect((await report(`${text}\n`)).columns).toMatchObject({ start, end });
});

test.each([
  ["a,b,c\n1,2,3", /--start and --end; the columns are a, b, c/],
  ["start,end\n1,2\n3,", /line 3/],
  ["start,end\n1,2\n3,soon", /line 3.*soon/],
  ["start,end\n1,2\n3,9007199254740993", /line 3.*2\^53/],
  ["start,end\n1,2\n3,1e300", /line 3.*2\^53/],
  ["start,end\n23:00,01:00", /line 2.*midnight/],
  ["start,end\n5,2024-01-01", /start holds numbers but end holds dates/],
  ["start,end\n2024-01-01T09:00Z,2024-01-01T10:00", /--timezone/],
])("%j is refused", async (text, message) => {
  await expect(report(`${text}\n`)).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringMatching(message),
  });
});

test.each([
  ["chr1\t-1\t5", /line 8, column "start": a BED position is a whole number from 0, not -1/],
  ["chr1\t1\t5.5", /line 8, column "end": .* not 5.5/],
])("BED with %j is refused", async (row, message) => {
  await expect(file(comm, { path: folder.write("stray.bed", `${bed}${row}\tf\t0\t+\n`) })).rejects.toThrow(message);
});

test("--at counts BED's bases from 0, and takes a browser's commas", async () => {
  const path = folder.write("bases.bed", "chr1\t0\t1000\nchr1\t1000\t1001\nchr1\t1000\t1000\n");
  const rowsAt = async (at) => (await file(comm, { path, at })).at.intervals.map(({ row }) => row);
  expect([await rowsAt("chr1:0"), await rowsAt("chr1:1,000"), await rowsAt("1,001")]).toEqual([[1], [2], []]);
});

test("--by on BED keeps chromosomes apart too", async () => {
  const { columns, groups } = await file(comm, { path: folder.write("strands.bed", bed), by: "6" });
  expect({ by: columns.by, groups }).toEqual({ by: ["chrom", "strand"], groups: 4 });
});

test("--at tells a label's colons from a time's, and --output takes its rows", async () => {
  const text = "group,start,end\n10,10:00,11:00\nroom:a,10:15,10:45\nroom,10:00,12:00\n";
  const rowsAt = async (at) => (await report(text, { by: "group", at })).at.intervals.map(({ row }) => row);
  expect(await rowsAt("10:30")).toEqual([1, 2, 3]);
  expect(await rowsAt("room:a:10:30")).toEqual([2]);
  await expect(rowsAt("hall:10:30")).rejects.toThrow("--at hall:10:30 is not a point");
  const output = join(folder.path, "at.csv");
  await report(text, { by: "group", at: "11:00", output });
  expect(readFileSync(output, "utf8")).toBe("row,group,start,end\n3,room,10:00:00,12:00:00\n");
  await report(text, { by: "group", output });
  expect(readFileSync(output, "utf8")).toMatch(/^group,by_group,start,end,size,members\n/);
});

test("a table with no rows has no groups", async () => {
  expect(await report("start,end\n")).toMatchObject({ intervals: 0, groups: 0, largest: 0, first: [] });
});
