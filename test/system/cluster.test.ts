// Jobs on hosts that have only sshd and Node, and that see none of the desk's files.
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command } from "../support/index.ts";
import { jsonLines, writeProject } from "../support/projects.ts";
import { makeKey, skipping } from "../support/sshd.ts";

describe.skipIf(skipping("the tests on several hosts", whyNoCluster()))("on a cluster", () => {
  let cluster: TestCluster;
  let project: ReturnType<typeof writeProject>;
  const tutti = (...words: string[]) => cluster.run("desk", [process.execPath, command, ...words]);
  const shell = (machine: string, script: string) => cluster.run(machine, ["bash", "-c", script]);
  const isClear = (host: string) => expect.poll(() => cluster.processes(host), { timeout: 30_000 }).toEqual([]);
  const write = (name: string, contents: string) => fs.writeFileSync(join(cluster.folder, name), contents);

  beforeAll(async () => {
    cluster = await TestCluster.start({ hosts: 3 });
    project = writeProject(cluster.folder);
    write("hosts", "pc[1-2]:2\npc3 slots=1\n");
  });
  afterAll(() => cluster.stop());

  test("two jobs with an npm dependency start at once on a cold cache", async () => {
    expect(await shell("pc1", `test -e ${command} || test -e ${project.program}`)).toMatchObject({ status: 1 });
    const jobs = await Promise.all(
      ["slot", "node"].map((way) => tutti("run", "-f", "hosts", "--map-by", way, "main.ts")),
    );
    expect(jobs).toMatchObject([1, 2].map(() => ({ status: 0, stderr: "" })));
    const placed = (hosts: string) =>
      hosts.split(" ").map((host, rank) => ({ host, greeting: `hello ${rank}`, total: 30 }));
    expect(jsonLines(jobs[0].stdout)).toMatchObject(placed("pc1 pc1 pc2 pc2 pc3"));
    expect(jsonLines(jobs[1].stdout)).toMatchObject(placed("pc1 pc2 pc3 pc1 pc2"));
    for (const host of cluster.hosts) {
      const cached = fs.readdirSync(join(cluster.home(host), ".cache/tutti/parcels-1"));
      expect(cached).toEqual([1, 2, 3].map(() => expect.stringMatching(/^[\da-f]{32}$/)));
      await isClear(host);
    }
  });

  test("a changed dependency reaches the hosts, beside ranks on the desk", async () => {
    fs.writeFileSync(project.word, "howdy");
    const { stdout } = await tutti("run", "-H", `desk,${cluster.address("pc2")}`, "main.ts");
    expect(jsonLines(stdout).map(({ greeting }) => greeting)).toEqual(["howdy 0", "howdy 1"]);
  });

  test("a data job reads and writes files that exist only on the desk", async () => {
    const rows = Array.from({ length: 200_000 }, (_, row) => [`chr${row % 3}`, (row * 7919) % 9e6, row % 90]);
    write("peaks.bed", rows.map(([name, start, length]) => `${name}\t${start}\t${+start + +length + 1}\n`).join(""));
    const here = await tutti("intervals", "peaks.bed", "-n", "1", "--json", "--output", "here.csv");
    const there = await tutti("intervals", "peaks.bed", "-f", "hosts", "-n", "5", "--json", "--output", "there.csv");
    expect(JSON.parse(here.stdout).intervals).toBe(rows.length);
    expect(there).toEqual(here);
    expect(await shell("desk", "test -s here.csv && cmp here.csv there.csv")).toMatchObject({ status: 0 });
  });

  test("a host behind a jump host needs no route from the desk", async () => {
    fs.writeFileSync(join(cluster.home("desk"), ".ssh/config"), "Host hidden\nHostName pc3\nProxyJump pc1\n");
    await cluster.separate("desk", "pc3");
    const { stdout } = await tutti("run", "-H", "pc2,hidden", "main.ts").finally(() => cluster.mend());
    expect(jsonLines(stdout)).toMatchObject([{ host: "pc2" }, { host: "hidden" }]);
  });

  test("unknown and changed host keys are refused together, until the given commands have run", async () => {
    const file = join(cluster.home("desk"), ".ssh/known_hosts");
    const [first] = fs.readFileSync(file, "utf8").split("\n");
    fs.writeFileSync(file, `${first}\npc3 ${makeKey(join(cluster.folder, "old_key"))}\n`);
    const { status, stdout, stderr } = await tutti("run", "-f", "hosts", "main.ts");
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toMatch(/pc2: its host key is not known.*pc3: its host key has changed/s);
    await isClear("pc1");

    fs.writeFileSync(join(cluster.folder, "say-yes"), "#!/bin/sh\necho yes\n", { mode: 0o755 });
    const cures = stderr.match(/^ {2}ssh.*/gm)!.join("\n");
    await shell("desk", `export SSH_ASKPASS=$PWD/say-yes SSH_ASKPASS_REQUIRE=force\n${cures}`);
    expect(await tutti("run", "-f", "hosts", "main.ts")).toMatchObject({ status: 0, stderr: "" });
  });

  test("the doctor times every link, and finds a slow one, a pair that is cut off and a wrong clock", async () => {
    await shell("pc2", "tc qdisc add dev eth0 root tbf rate 4mbit burst 16k latency 50ms");
    const healthy = await tutti("doctor", "-f", "hosts");
    await shell("pc2", "tc qdisc delete dev eth0 root");
    expect(healthy.stdout).toMatch(/Warning: pc2: its link is \d+ times slower/);
    expect(healthy.stdout).toMatch(/\| pc3 +\| pc1 +\| 10\.77\.0\.1 +\| +\d+ µs \| +[\d.]+ MB\/s \|/);
    expect(healthy).toMatchObject({ status: 0, stdout: expect.stringContaining("Ready to run jobs.") });

    const home = cluster.home("pc1");
    fs.writeFileSync(join(home, "late.cjs"), "const { now } = Date; Date.now = () => now() - 90_000;");
    fs.writeFileSync(join(home, ".bashrc"), "export NODE_OPTIONS=--require=$HOME/late.cjs");
    await cluster.separate("pc2", "pc3");
    const { status, stdout } = await tutti("doctor", "-f", "hosts", "--json");
    await Promise.all([cluster.mend(), fs.promises.rm(join(home, ".bashrc"))]);
    const { links, problems, warnings } = JSON.parse(stdout);
    expect(status).toBe(1);
    expect(links.filter(({ address }) => !address).map(({ from, to }) => from + to)).toEqual(["pc2pc3", "pc3pc2"]);
    expect(problems).toEqual([
      expect.stringMatching(/^pc2: it cannot be reached from pc3.*--port-range/s),
      expect.stringMatching(/^pc3: it cannot be reached from pc2/),
    ]);
    expect(warnings).toContainEqual(expect.stringMatching(/^pc1: its clock is (89|90)\.\d s behind/));
  });

  test("Node is found under nvm, behind an old one, and where --remote-node says", async () => {
    const install = (path: string) => `mkdir -p ${path} && touch ${path}/node && mount --bind "$node" ${path}/node`;
    await shell(
      "pc2",
      `node=${process.execPath}; ${install("~/.nvm/versions/node/v99.0.0/bin")}; ${install("~/odd")}
      printf '#!/bin/sh\\necho v12.22.9\\n' >~/old && chmod +x ~/old && mount --bind ~/old "$node"`,
    );
    write("which.js", "console.log(process.execPath)");
    expect((await tutti("run", "-H", "pc2", "which.js")).stdout).toContain(".nvm/versions/node/v99.0.0/bin/node");
    expect((await tutti("run", "-H", "pc2", "--remote-node", "~/odd/node", "which.js")).stdout).toContain("/odd/node");
  });
});
