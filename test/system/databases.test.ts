// Real servers, each on a Unix socket in a folder of its own and on no network.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { followManual } from "../docs/reader.ts";
import { tutti, useFolder } from "../support/index.ts";

const PASSWORD = "s3cret/pass";
const IN_URL = encodeURIComponent(PASSWORD);
// Neither server runs as root.
const account = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

function useServer(start: (home: string) => { file: string; args: string[]; ready: string }) {
  const folder = useFolder();
  chmodSync(folder.path, 0o777);
  let server: ReturnType<typeof spawn>;
  beforeAll(async () => {
    const { file, args, ready } = start(folder.path);
    server = spawn(file, args, { ...account, cwd: folder.path, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    await new Promise((resolve, reject) => {
      server.on("exit", () => reject(new Error(log)));
      server.stderr.on("data", (text) => {
        log += text;
        if (log.includes(ready)) resolve(undefined);
      });
    });
  });
  afterAll(async () => {
    if (server.kill("SIGTERM")) await once(server, "exit");
  });
  return folder.path;
}

function behavesAsASource(home, url, expected, manyRows) {
  const run = (...args) => tutti(args, { cwd: home });

  test("gives every value exactly, and its password to nobody", async () => {
    const captured = await run("capture", url(IN_URL), "t.ptree", "--query", "SELECT * FROM t ORDER BY n;", "--json");
    expect(captured.stderr).toBe("");
    await run("export", "t.ptree", "t.jsonl");
    expect(readFileSync(join(home, "t.jsonl"), "utf8").trim().split("\n")).toEqual(expected);
    expect(captured.stdout + readFileSync(join(home, "t.ptree"), "latin1")).not.toContain("s3cret");
    expect((await run("count", "t.ptree", "money = 1234567890123456.78 AND day > '2024-01-01'")).stdout).toBe("1\n");
  });

  test("streams many rows to several ranks", async () => {
    expect((await run("capture", url(IN_URL), "many.ptree", "--query", manyRows, "-n", "2")).stderr).toBe("");
    expect((await run("count", "many.ptree", "n > 5000")).stdout).toBe("20000\n");
  });

  test("names what went wrong, and lets no query write", async () => {
    const refused = await run("capture", url("s3cret-but-wrong"), "no.ptree", "--query", "SELECT 1");
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringMatching(/authentication failed|Access denied/) });
    expect(refused.stderr).not.toContain("s3cret");
    expect((await run("capture", url(IN_URL), "no.ptree", "--query", "SELECT * FROM absent")).stderr).toContain(
      "absent",
    );
    for (const query of ["DELETE FROM t RETURNING n", "SELECT 1; COMMIT; DELETE FROM t"]) {
      expect((await run("capture", url(IN_URL), "no.ptree", "--query", query)).status).toBe(2);
    }
    expect((await run("capture", url(IN_URL), "n.ptree", "--query", "SELECT n FROM t")).stdout).toContain("has 2 rows");
    expect(readdirSync(home).filter((name) => name.includes("no.ptree"))).toEqual([]);
  });
}

const GAPS = '"big":null,"money":null,"ratio":null,"note":null,"day":null,"seen":null,"opens":null';

describe("PostgreSQL", () => {
  const home = useServer((home) => {
    const bin = join("/usr/lib/postgresql", readdirSync("/usr/lib/postgresql").at(-1), "bin");
    const options = { ...account, cwd: home };
    execFileSync(
      join(bin, "initdb"),
      ["-D", "data", "-U", "ana", "-E", "UTF8", "--no-sync", "--no-locale", "-A", "reject"],
      options,
    );
    const sql = `ALTER USER ana PASSWORD '${PASSWORD}'; CREATE TABLE t (n int, big bigint, money numeric(18, 2),
      ratio float8, note text, day date, seen timestamptz, opens time, paid boolean);
      INSERT INTO t VALUES (1, -9223372036854775808, 1234567890123456.78, 0.1::float8 + 0.2::float8, '', '2024-02-29',
        '2024-03-01 00:30:00.123456+01', '09:30', true); INSERT INTO t (n) VALUES (2);
      CREATE TABLE sales AS SELECT n FROM t`;
    const input = sql.replaceAll("\n", " ");
    execFileSync(join(bin, "postgres"), ["--single", "-D", "data", "postgres"], { ...options, input, stdio: "pipe" });
    execFileSync("sh", ["-c", "echo local all all scram-sha-256 > data/pg_hba.conf"], options);
    // Settings under which the server would print dates and doubles in ways that lose something.
    const settings = ["listen_addresses=", "DateStyle=SQL,DMY", "TimeZone=Asia/Kolkata", "extra_float_digits=0"];
    const args = ["-D", "data", "-k", home, ...settings.flatMap((setting) => ["-c", setting])];
    return { file: join(bin, "postgres"), args, ready: "ready to accept connections" };
  });
  behavesAsASource(
    home,
    (password) => `postgres://ana:${password}@localhost/postgres?host=${home}`,
    [
      '{"n":1,"big":-9223372036854775808,"money":1234567890123456.78,"ratio":0.30000000000000004,"note":"","day":"2024-02-29","seen":"2024-02-29T23:30:00.123456Z","opens":"09:30:00","paid":"true"}',
      `{"n":2,${GAPS},"paid":null}`,
    ],
    "SELECT n FROM generate_series(1, 25000) AS n",
  );

  test("the manual's snippets work", () =>
    followManual("postgres", {
      folder: join(home, "manual"),
      rewrite: (text) =>
        text.replaceAll("postgres://ana@db.example/shop", `'postgres://ana@127.0.0.1/postgres?host=${home}'`),
      env: { PGPASSWORD: PASSWORD },
    }));
});

describe("MariaDB", () => {
  const home = useServer((home) => {
    const options = { ...account, cwd: home };
    const common = ["--no-defaults", `--datadir=${home}/data`, "--innodb-log-file-size=4M"];
    execFileSync("mariadb-install-db", [...common, "--skip-test-db"], { ...options, stdio: "pipe" });
    const input = `CREATE DATABASE shop CHARACTER SET utf8mb4; CREATE USER ana@localhost IDENTIFIED BY '${PASSWORD}';
      GRANT ALL ON shop.* TO ana@localhost; CREATE TABLE shop.t (n int, big bigint, money decimal(18, 2), ratio double,
      note text, day date, seen datetime(6), opens time, data blob);
      INSERT INTO shop.t VALUES (1, -9223372036854775808, 1234567890123456.78, 0.1e0 + 0.2e0, 'NA', '2024-02-29',
        '2024-03-01 00:30:00.123456', '09:30', x'00ff'); INSERT INTO shop.t (n) VALUES (2);\n`;
    execFileSync("sh", ["-c", "cat > init.sql"], { ...options, input: input.replace(/; */g, ";\n") });
    const args = [...common, "--skip-networking", `--socket=${home}/socket`, `--init-file=${home}/init.sql`];
    return { file: "/usr/sbin/mariadbd", args, ready: "ready for connections" };
  });
  behavesAsASource(
    home,
    (password) => `mariadb://ana:${password}@localhost/shop?socketPath=${home}/socket`,
    [
      '{"n":1,"big":-9223372036854775808,"money":1234567890123456.78,"ratio":0.30000000000000004,"note":"NA","day":"2024-02-29","seen":"2024-03-01T00:30:00.123456","opens":"09:30:00","data":"\\\\x00ff"}',
      `{"n":2,${GAPS},"data":null}`,
    ],
    "SELECT seq AS n FROM seq_1_to_25000",
  );
});
