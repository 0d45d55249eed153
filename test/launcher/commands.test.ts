// The frame that all commands share, seen through `tutti intervals`.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commands } from "../../launcher/commands/index.ts";
import { parseCommandLine } from "../../launcher/commands/parser.ts";
import { command, startProcess, tutti, useFolder } from "../support/index.ts";

const folder = useFolder();
const TABLE = "start,end\n1,5\n2,6\n9,10\n";
const file = folder.write("in.csv", TABLE);
const optionsOf = async (line: string) => (await parseCommandLine(line.split(" "))).options;

describe("the command line", () => {
  test("has an example for every command", async () => {
    for (const [name, load] of Object.entries(commands)) {
      expect((await load()).examples.join("\n")).toContain(`tutti ${name}`);
    }
    expect(await tutti(["run", "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Examples:") });
  });

  test("gives typed values", async () => {
    expect(await optionsOf("intervals a -np 3 --no-header --missing x,y --by 1 --by 4-5 --timeout 0.5")).toMatchObject({
      file: "a",
      ranks: 3,
      header: false,
      missing: ["x", "y"],
      by: "1,4-5",
      timeout: 0.5,
    });
    expect(await optionsOf("intervals a")).not.toHaveProperty("header");
    expect(await optionsOf("run -x A=1 -x B a.ts -x C")).toEqual({
      env: ["A=1", "B"],
      program: "a.ts",
      args: ["-x", "C"],
    });
  });

  test.for([
    ["run -n 0 a.ts", "--ranks must be a whole number from 1, not 0"],
    ["run -n two a.ts", 'not "two"'],
    ["run --transport pigeon a.ts", 'one of "auto", "zeromq"'],
  ])("refuses %s", ([line, message]) => expect(optionsOf(line)).rejects.toThrow(message));

  test("exits with 2 on bad usage, and shows a placement without starting it", async () => {
    expect(await tutti(["interval"])).toMatchObject({ status: 2, stderr: expect.stringContaining("mean intervals?") });
    const { stdout } = await tutti(["run", "--dry-run", "-H", "a:2,b:2", "--map-by", "node", "absent.ts"]);
    expect(stdout).toBe("a: ranks 0, 2\nb: ranks 1, 3\n");
  });
});

describe.concurrent("a data command", () => {
  const shell = (line: string) =>
    startProcess("bash", ["-c", `tutti() { "$0" "${command}" "$@"; }; ${line}`, process.execPath], { cwd: folder.path })
      .result;

  test.for(["in.csv", "in.csv -n 2", "- < in.csv", "- -n 2 < <(cat in.csv)", "<(cat in.csv)"])(
    "reads %s",
    async (input) => {
      const { stdout, stderr } = await shell(`tutti intervals --json ${input}`);
      expect(stderr).toBe("");
      expect(JSON.parse(stdout)).toMatchObject({ intervals: 3, groups: 2, largest: 2 });
    },
  );

  test("starts no process for a small input", async () => {
    const forbid = folder.write("forbid.cjs", 'require("node:child_process").spawn = () => process.exit(77);');
    const env = { NODE_OPTIONS: `--require ${forbid}` };
    const statuses = [[], ["-n", "1"]].map(
      async (words) => (await tutti(["intervals", file, ...words], { env })).status,
    );
    expect(await Promise.all(statuses)).toEqual([0, 77]);
  });

  test("stores its bytecode, though a large kernel has changed V8's flags", async () => {
    const env = { XDG_CACHE_HOME: join(folder.path, "cache") };
    expect(await tutti(["capture", file, join(folder.path, "in.ptree")], { env })).toMatchObject({ status: 0 });
    expect(readdirSync(join(env.XDG_CACHE_HOME, "tutti/bytecode"))).toHaveLength(1);
  });

  test.for(["", "-n 3"])("says once what is wrong with its input, and exits with 2 (%s)", async (placement) => {
    const { status, stderr } = await shell(`tutti intervals in.csv --start nope ${placement}`);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^tutti: .*nope.*\n$/)]);
  });

  test.for(["in.csv", "- -n 2 < in.csv"])("never writes over its input %s", async (input) => {
    expect((await shell(`tutti intervals --output in.csv ${input}`)).status).toBe(2);
    expect(readFileSync(file, "utf8")).toBe(TABLE);
  });
});
