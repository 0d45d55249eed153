// Whole jobs through a real OpenSSH server on loopback.
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { tutti, useFolder } from "../support/index.ts";
import { jsonLines, writeProject } from "../support/projects.ts";
import { makeKey, skipping, startSshd, whyNoSshd } from "../support/sshd.ts";

describe.skipIf(skipping("the tests of jobs over ssh", whyNoSshd()))("a job over ssh", () => {
  const folder = useFolder();
  const { program, word } = writeProject(join(folder.path, "it's a project"));
  let sshd: Awaited<ReturnType<typeof startSshd>>;
  let config: string;
  const cache = () => join(sshd.home, ".cache/tutti/parcels-1");
  const parcels = () => fs.readdirSync(cache());
  const run = (words: string[], options = {}) =>
    tutti(["run", "--ssh-config", config, "-H", "far", ...words], { env: { XDG_CACHE_HOME: folder.path }, ...options });

  beforeAll(async () => {
    sshd = await startSshd(folder.path);
    fs.writeFileSync(sshd.authorizedKeys, makeKey(join(folder.path, "id")));
    const knownHosts = folder.write("known_hosts", `[127.0.0.1]:${sshd.port} ${sshd.hostKeys.ed25519}\n`);
    const settings = [`Port ${sshd.port}`, `IdentityFile ${folder.path}/id`, `UserKnownHostsFile ${knownHosts}`];
    config = folder.write("config", ["HostName 127.0.0.1", "IdentityAgent none", ...settings].join("\n"));
    folder.write("home/.bashrc", "printf 'Welcome!\\nno line break'; echo 'to stderr' >&2");
  });
  afterAll(() => sshd.stop());

  test("gets its arguments, variables and input intact, past a shell that prints", async () => {
    const odd = `it's "$HOME" \`id\` \\ ;\n* é`;
    const { status, stdout, stderr } = await run(["-n", "2", "-x", `ODD=${odd}`, program, odd, ""], { input: odd });
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(jsonLines(stdout)).toEqual([
      { host: "far", greeting: "hello 0", total: 3, args: [odd, ""], odd, input: odd },
      { host: "far", greeting: "hello 1", total: 3, args: [odd, ""], odd, input: "" },
    ]);
  });

  test("brings only what it imports, to a private folder", () => {
    const files = fs.readdirSync(cache(), { recursive: true, encoding: "utf8" });
    expect(files.some((path) => path.endsWith("hello.txt"))).toBe(true);
    expect(files.filter((path) => /secret|esbuild\/|ssh2\//.test(path))).toEqual([]);
    expect(files.filter((path) => /zeromq.*(musl|glibc).*addon\.node$/.test(path)).length).toBeGreaterThan(3);
    expect(fs.statSync(cache()).mode & 0o077).toBe(0);
  });

  test("after an edit sends the program alone, also under --rsh, and drops what is a month old", async () => {
    const before = parcels();
    const stale = join(cache(), "0".repeat(32));
    fs.mkdirSync(stale);
    fs.utimesSync(stale, 0, 0);
    fs.appendFileSync(program, "\n// edited");
    expect(await run(["--rsh", "ssh", program])).toMatchObject({ status: 0, stderr: "" });
    expect(parcels()).toEqual(expect.arrayContaining(before));
    expect(parcels()).toHaveLength(before.length + 1);
  });

  test("runs under any command that passes stdin and stdout through", async () => {
    const rsh = folder.write("rsh", `export XDG_CACHE_HOME=${sshd.home}/.cache\n"$2"\nexit $?`);
    const words = ["run", "--rsh", `sh ${rsh}`, "-H", "far:2", program];
    const { stdout } = await tutti(words, { env: { XDG_CACHE_HOME: folder.path }, input: "typed" });
    expect(jsonLines(stdout)).toMatchObject([{ input: "typed" }, { total: 3 }]);
  });

  test("replaces a parcel that a power cut has damaged", async () => {
    const copies = parcels().map((name) => join(cache(), name, word));
    const copy = fs.realpathSync(copies.find((path) => fs.existsSync(path)));
    fs.truncateSync(copy);
    fs.utimesSync(copy.slice(0, -word.length), 0, 0);
    expect(await run([program])).toMatchObject({ status: 0 });
    expect(fs.readFileSync(copy, "utf8")).toBe("hello");
  });

  test("says so when the host cannot store it", async () => {
    const { status, stderr } = await run(["--remote-cache", "/dev/null/cache", program]);
    expect(status).toBe(1);
    expect(stderr).toMatch(/cannot start on far: it cannot store the job's code.*--remote-cache/);
  });

  test("tutti doctor times the links of the good hosts, and names the bad one", async () => {
    const words = ["doctor", "--json", "--ssh-config", config, "-H", "localhost,far,nobody-here@bad"];
    const { status, stdout } = await tutti(words, { env: { XDG_CACHE_HOME: folder.path } });
    const { hosts, links, problems } = JSON.parse(stdout);
    expect(status).toBe(1);
    expect(problems).toEqual([expect.stringMatching(/^bad: it accepts none of your keys.*ssh-copy-id/s)]);
    expect(hosts.map(({ version }) => version)).toEqual([process.version, process.version, undefined]);
    expect(links.map(({ from, bytesPerSecond }) => [from, bytesPerSecond > 0])).toEqual([
      ["localhost", true],
      ["far", true],
    ]);
  });
});
