import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { openCluster } from "../../launcher/hosts/cluster.ts";
import { whyNoCluster } from "../support/cluster.ts";
import { skipping } from "../support/sshd.ts";

const hasOpenMpi = /Open MPI\) 5/.test(spawnSync("mpirun", ["--version"], { encoding: "utf8" }).stdout);
const skip = skipping("the comparison with mpirun", hasOpenMpi ? whyNoCluster() : "Open MPI 5 is not on PATH");

/** Each rank's host, "full", or "bug" where mpirun gives up on `--map-by node` over unequal hosts that have room. */
function askMpirun(words: string[]) {
  // It has no network, since the hosts do not exist.
  const isolated = ["--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-", "mpirun", "--allow-run-as-root"];
  const dry = ["--bind-to", "none", "--runtime-options", "donotlaunch", "--display", "map", "true"];
  const { stdout, stderr } = spawnSync("unshare", [...isolated, ...words, ...dry], { encoding: "utf8" });
  if (/not enough slots|more processes than/.test(stdout + stderr)) return "full";
  if (/Mapping policy: +BYNODE/.test(stderr) && /failed to map/.test(stderr)) return "bug";
  const hosts: string[] = [];
  for (const section of stdout.split("Data for node: ").slice(1)) {
    for (const [, rank] of section.matchAll(/Process rank: (\d+)/g)) hosts[Number(rank)] = section.split(/\s/)[0];
  }
  return hosts;
}

test.skipIf(skip)("random hostfiles and options are placed as Open MPI places them", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tutti-placement-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const hostfile = join(folder, "hosts");
  const job = fc.record({
    slots: fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 2, maxLength: 5 }),
    ranks: fc.option(fc.integer({ min: 1, max: 16 }), { nil: undefined }),
    way: fc.constantFrom("slot", "node", "slot:oversubscribe", "node:oversubscribe", "ppr:1:node", "ppr:2:node"),
    listed: fc.boolean(),
  });
  let compared = 0;
  for (const { slots, ranks, way, listed } of fc.sample(job, { seed: 3, numRuns: 150 })) {
    writeFileSync(hostfile, slots.map((count, index) => `h${index} slots=${count}\n`).join(""));
    const host = slots.map((count, index) => `h${index}:${count}`).join(",");
    const source = listed ? ["--host", host] : ["--hostfile", hostfile];
    const words = [...source, "--map-by", way, ...(ranks ? ["-n", String(ranks)] : [])];
    const theirs = askMpirun(words);
    if (theirs === "bug") continue;
    const options = {
      ...(listed ? { host } : { hostfile }),
      ranks,
      mapBy: way.startsWith("node") ? ("node" as const) : ("slot" as const),
      oversubscribe: way.endsWith("oversubscribe"),
      perHost: way.startsWith("ppr") ? Number(way[4]) : undefined,
      dryRun: true,
    };
    const ours = await openCluster(options, {}).then(
      (placed) => placed.flatMap(({ name, ranks }) => ranks.map((rank) => ({ name, rank }))),
      () => undefined,
    );
    const byRank = ours?.sort((a, b) => a.rank - b.rank).map(({ name }) => name) ?? "full";
    expect.soft(byRank, `${host} ${words.slice(2).join(" ")}`).toEqual(theirs);
    compared++;
  }
  expect(compared).toBeGreaterThan(120);
});
