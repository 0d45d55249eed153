import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { command, startProcess, tutti, useFolder } from "../support/index.ts";
import { type Server, startServer } from "../support/server.ts";
import { hotels } from "./tables.ts";

const folder = useFolder();
const data = join(folder.path, ".it's data");
const { rows, csv } = hotels(300);
const dataset = "datasets/hotels";
let server: Server;

beforeAll(async () => {
  server = await startServer(data, ["-n", "2", "--max-upload", "1", "--allow-host", "Mining.test"]);
  await server.capture("hotels", csv);
});
afterAll(() => server?.stop());

const count = async (name: string, condition?: string) =>
  (await server.succeed("POST", `datasets/${name}/count`, { condition })).summary.count;

describe("jobs", () => {
  test.each([
    ["count", { dataset, condition: `-1 < price AND kind <> 'it''s $(false)'`, by: "kind,stars", output: "csv" }],
    ["classify", { dataset, label: "kind", attributes: "price,stars", folds: 3, scale: true, output: "jsonl" }],
    ["rough approximate", { file: dataset, attributes: "stars,rating", output: "csv" }],
    ["rough rules", { file: dataset, attributes: "stars,zone", minSupport: 2, output: "csv" }],
    ["tkd", { file: dataset, min: "price", max: "rating", id: "name", k: 4, missing: ["-", "x"], output: "csv" }],
    ["intervals", { file: dataset, start: "opens", end: "closes", header: false, output: "csv" }],
    ["export", { dataset, file: "jsonl" }],
  ])("%s gives what its own command line gives", async (name, options) => {
    const job = await server.run(name, options);
    expect(job).toMatchObject({ state: "done", subjects: ["hotels"], abridged: false });
    expect(job.load).toHaveLength(2);
    const script = `tutti() { "$NODE" "$TUTTI" "$@"; }; ${job.commandLine}`;
    const place = { cwd: folder.path, env: { NODE: process.execPath, TUTTI: command } };
    const { stdout, stderr } = await startProcess("sh", ["-c", script], place).result;
    expect(stderr).toBe("");
    expect(job.text).toBe(stdout.replaceAll(join(data, "datasets/hotels.ptree"), "hotels").trimEnd());
    const download = await fetch(server.url + job.result.url);
    expect(download.headers.get("Content-Disposition")).toContain(`attachment; filename="hotels ${name}.`);
    expect(await download.text()).toBe(readFileSync(join(folder.path, job.result.name), "utf8"));
  });

  test("bad input fails its job with file, line and cause, and keeps the ranks", async () => {
    const file = await server.upload("short row.csv", "a,b,c\n1,2,3\n4,5\n6,7,8\n");
    const job = await server.run("capture", { file, dataset: "datasets/short" });
    expect(job.state).toBe("failed");
    expect(job.error).toMatch(/^short row\.csv, line 3/);
    expect((await server.call("GET", "datasets/short")).status).toBe(404);
    expect(await server.get("cluster")).toMatchObject({ restarts: 0, busy: false });
  });

  test("a long list is cut in the summary and whole in the download", async () => {
    const many = await server.capture("many", `n\n${Array.from({ length: 10_500 }, (_, n) => n).join("\n")}\n`);
    const job = await server.run("count", { dataset: many, by: "n", output: "csv" });
    const { abridged, summary } = await server.succeed("POST", `${many}/count`, { by: "n" });
    expect([abridged, summary.groups.length, summary.groupCount]).toEqual([true, 10_000, 10_500]);
    expect((await server.get(`jobs/${job.id}/result`)).trim().split("\n")).toHaveLength(10_501);
    expect((await server.get("jobs?limit=1")).map(({ id }) => id)).toEqual([job.id]);
    expect((await server.get(`jobs?limit=1&before=${job.id}`))[0].command).toBe("capture");
    await server.succeed("DELETE", `jobs/${job.id}`);
    expect(readdirSync(join(data, "jobs")).filter((name) => name.startsWith(job.id))).toEqual([]);
  });

  test("twenty clients at once each get their own answers, and all their appends count", async () => {
    await server.capture("shared", "client,n\n-1,0\n");
    const clients = Array.from({ length: 20 }, async (_, client) => {
      const file = await server.upload("part.csv", `client,n\n${`${client},1\n`.repeat(client + 1)}`);
      const append = await server.submit("capture", { file, dataset: "datasets/shared", append: true }, `c${client}`);
      const limit = 60 + 5 * client;
      expect(await count("hotels", `price < ${limit}`)).toBe(rows.filter(({ price }) => price < limit).length);
      expect((await server.ended(append)).state).toBe("done");
      expect(await count("shared", `client = ${client}`)).toBe(client + 1);
    });
    await Promise.all(clients);
    expect(await count("shared")).toBe(1 + (20 * 21) / 2);
  });
});

describe("datasets", () => {
  test("a preview guesses the types, and a capture takes corrections", async () => {
    const file = await server.upload("Größe <b>.csv", "zone;size\n101;1,5\n102;\n");
    const { summary } = await server.succeed("POST", `${file}/preview`);
    expect(summary.columns).toEqual([
      { name: "zone", type: "integer" },
      { name: "size", type: "decimal" },
    ]);
    expect((await server.succeed("POST", `${file}/preview`, { header: false })).summary.rows).toHaveLength(3);
    await server.run("capture", { file, dataset: "datasets/Größe 1", text: "zone" });
    expect((await server.get("datasets/Größe 1")).columns).toEqual([
      { name: "zone", type: "text", missing: 0 },
      { name: "size", type: "decimal", missing: 1 },
    ]);
  });

  test("a histogram accounts for every row", async () => {
    const { summary } = await server.succeed("POST", "datasets/hotels/describe", { histogram: "rating,kind" });
    const [rating, kind] = summary.histograms;
    expect(rating.missing).toBe(rows.filter((row) => row.rating === "").length);
    expect(rating.bins.reduce((sum, bin) => sum + bin.count, rating.missing)).toBe(rows.length);
    expect(kind.values).toContainEqual({ value: "luxury", count: rows.filter((row) => row.kind === "luxury").length });
  });

  test("a resident dataset follows a command's append, a deletion and a new one of its name", async () => {
    await server.capture("moving", "n\n1\n2\n");
    expect(await count("moving")).toBe(2);
    await tutti(["capture", folder.write("more.csv", "n\n3\n"), join(data, "datasets/moving.ptree"), "--append"]);
    expect(await count("moving")).toBe(3);
    await server.succeed("DELETE", "datasets/moving");
    expect((await server.call("POST", "datasets/moving/count")).status).toBe(404);
    await server.capture("moving", "n\n7\n");
    expect(await count("moving", "n = 7")).toBe(1);
  });

  test("more datasets than stay resident are all counted right, and a damaged one is listed by its problem", async () => {
    const names = ["a", "b", "c", "d", "e", "f"];
    for (const name of names) copyFileSync(join(data, "datasets/hotels.ptree"), join(data, `datasets/${name}.ptree`));
    for (const name of [...names, "a"]) expect(await count(name, "stars > 0")).toBe(rows.length);
    writeFileSync(join(data, "datasets/f.ptree"), readFileSync(join(data, "datasets/f.ptree")).subarray(0, 100));
    const listed = await server.get("datasets");
    expect(listed).toContainEqual({ name: "f", problem: expect.stringMatching(/^f is damaged/) });
    expect(listed).toContainEqual({ name: "a", rows: rows.length, columnCount: 10, bytes: expect.any(Number) });
  });
});

describe("refusals", () => {
  /** Unlike fetch, this sends any Host, and a body of unknown length. */
  async function send(path: string, headers: object, body?: Buffer) {
    const options = { method: body ? "POST" : "GET", headers: { Authorization: `Bearer ${server.token}`, ...headers } };
    // The server hangs up on a body that it has refused.
    const sent = request(`${server.url}/api/${path}`, options).on("error", () => {});
    if (body) sent.write(body);
    const [response] = await once(sent.end(), "response");
    return { status: response.statusCode, body: await json(response) };
  }

  test.each([
    [{ Authorization: "" }, 401],
    [{ Authorization: "Bearer 0123456789abcdef" }, 401],
    [{ Host: "elsewhere.test" }, 403],
    [{ Host: "localhost.elsewhere.test:80" }, 403],
    [{ Origin: "http://elsewhere.test" }, 403],
    [{ Origin: "http://127.0.0.1:1" }, 403],
    [{ Origin: "null" }, 403],
    [{ Host: "localhost:9000", Origin: "http://localhost:9000" }, 200],
    [{ Host: "mining.test", Origin: "https://mining.test" }, 200],
  ])("the headers %j get %i", async (headers, status) => {
    expect((await send("datasets", headers)).status).toBe(status);
  });

  test("a result's link opens that result alone", async () => {
    const [one, other] = await Promise.all([1, 2].map(() => server.run("count", { dataset, output: "csv" })));
    const statusOf = async (path: string) => (await fetch(server.url + path)).status;
    expect(await statusOf(one.result.url)).toBe(200);
    expect(await statusOf(one.result.url.replace(one.id, other.id))).toBe(401);
    expect(await statusOf(one.result.url.replace("/result", ""))).toBe(401);
  });

  test.each([
    ["export", { dataset: folder.write("outside.csv", "a\n1\n"), file: "csv" }, /must be written as datasets\/NAME/],
    ["tkd", { file: "datasets/../../outside" }, /cannot name a dataset/],
    ["tkd", { file: "uploads/../../outside.csv" }, /there is no upload/],
    ["tkd", { file: "-" }, /must be written as/],
    ["count", { dataset, output: "../out.csv" }, /named by its format: csv or jsonl/],
    ["count", { dataset, by: ["kind"] }, /--by must be text/],
    ["count", { dataset, hostfile: "hosts" }, /count has no option "hostfile"/],
    ["capture", { file: dataset, dataset: "uploads/x" }, /must be written as datasets\/NAME/],
    ["capture", { file: dataset, dataset: "datasets/x", query: "SELECT 1" }, /no option "query"/],
    ["fuzzy query", {}, /must be one of/],
    ["run", {}, /must be one of/],
    ["constructor", {}, /must be one of/],
  ])("%s with %j is not queued", async (name, options, message) => {
    const { status, body } = await server.call("POST", "jobs", { command: name, options });
    expect(body.error).toMatch(message);
    expect(status).toBeOneOf([400, 404]);
  });

  test("a bad upload leaves nothing", async () => {
    const before = readdirSync(join(data, "uploads"));
    const upload = (query: string, headers = {}, body = Buffer.from("a\n1\n")) =>
      send(`uploads?${query}`, headers, body);
    expect((await upload(`name=a.csv&sha256=${"0".repeat(64)}`)).body.error).toMatch(/a\.csv arrived with the SHA-256/);
    for (const query of ["", "name=..", "name=..%2Fa.csv", "name=a%0A.csv", "name=a&name=b", "name=a&sha256=1"]) {
      expect((await upload(query)).status, query).toBe(400);
    }
    const tooLarge = { status: 413, body: { error: expect.stringMatching(/limit of 1.0 MB/) } };
    expect(await upload("name=a.csv", { "Content-Length": 2e6 })).toEqual(tooLarge);
    expect(await upload("name=a.csv", {}, Buffer.alloc(1e6 + 1))).toEqual(tooLarge);
    expect(readdirSync(join(data, "uploads"))).toEqual(before);
  });

  test("what is no JSON, no route or no condition is told so", async () => {
    expect((await server.call("POST", "jobs", Buffer.from("{"))).status).toBe(400);
    expect((await server.call("GET", "jobs/%E0")).status).toBe(400);
    expect((await server.call("GET", "jobs/1?wait=soon")).status).toBe(400);
    expect((await server.call("GET", "nothing")).body.error).toBe("this server has no GET /api/nothing");
    const { status, body } = await server.call("POST", "datasets/hotels/count", { condition: "cost > 1" });
    expect([status, body.error]).toEqual([400, expect.stringMatching(/hotels has no column "cost"/)]);
  });

  test.each([
    [["--data", data], /another server is using/],
    [["--data", join(folder.write("mine/jobs/thesis.txt", ""), "../..")], /jobs was not made by tutti serve/],
    [["--data", join(folder.write("newer/tutti-serve.json", '{"format":2}'), "..")], /format 2, of a newer release/],
    [["--listen", "0.0.0.0"], /give --tls-cert and --tls-key, or --allow-http/],
    [["--tls-cert", "cert.pem"], /go together/],
  ])("the command refuses %j", async (args, message) => {
    const { status, stderr } = await tutti(["serve", "--port", "0", ...args], { cwd: folder.path });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test("other users cannot read the data folder", () => {
    expect(statSync(data).mode & 0o077).toBe(0);
  });
});
