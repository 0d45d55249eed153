// The network between real hosts. Each has the same docker0, and finds its own name at 127.0.1.1.
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { TestCluster, whyNoCluster } from "../support/cluster.ts";
import { command, useFolder } from "../support/index.ts";
import { skipping } from "../support/sshd.ts";

const PROGRAM = fileURLToPath(new URL("programs/scenarios.mjs", import.meta.url));
const HELLO = { status: 0, stdout: "pc1 pc1 pc2 pc2: 10 10\n", stderr: "" };

const obstacle = whyNoCluster();

// One cache for all hosts and tests, so that Tutti is shipped once.
const cache = useFolder();

async function startHosts(hosts = 2) {
  const cluster = await TestCluster.start({ hosts, sharedFiles: true });
  onTestFinished(() => cluster.stop());
  const hostList = cluster.hosts.map((host) => `${host}:2`).join();
  const tutti = (scenario: string, options: string[]) => [
    process.execPath,
    command,
    ...["run", "-H", hostList, "--remote-cache", cache.path, ...options, PROGRAM, scenario],
  ];
  return {
    cluster,
    run: (scenario: string, ...options: string[]) => cluster.run("desk", tutti(scenario, options)),
    /** Starts ranks that exchange messages until something stops them. */
    async chatter(...options: string[]) {
      const child = cluster.spawn("desk", tutti("chatters", options));
      const ended = Promise.all([text(child.stderr), once(child, "exit")]);
      await once(child.stdout, "data");
      return { ended };
    },
    /** Runs a script on each host, with `$N` for its number. */
    async onEach(script: string) {
      for (const [index, host] of cluster.hosts.entries()) {
        const env = { N: String(index + 1) };
        expect(await cluster.run(host, ["sh", "-ec", script], { env })).toMatchObject({ status: 0 });
      }
    },
    /** The local addresses of the TCP sockets that ranks hold on pc1. */
    async sockets(state: string) {
      const { stdout } = await cluster.run("pc1", ["ss", "-Htnp", "state", state]);
      const lines = stdout.split("\n").filter((line) => line !== "" && !line.includes('"sshd'));
      return lines.map((line) => line.split(/\s+/)[2].replace(/\[::ffff:(.*)\]/, "$1")).sort();
    },
  };
}

describe.skipIf(skipping("the network tests", obstacle))("the network", () => {
  test.each([[[]], [["--plaintext"]]])("is found with %j, despite docker0 and 127.0.1.1", async (options) => {
    const { run } = await startHosts();
    expect(await run("hello", ...options)).toEqual(HELLO);
  });

  test("that looks best but leads nowhere is passed over", async () => {
    const { run, onEach } = await startHosts();
    // The new subnet is listed first, and is as near and as fast as the real one.
    await onEach("ip address flush dev docker0; ip address add 10.5.0.$N/24 dev docker0");
    expect(await run("hello")).toEqual(HELLO);
  });

  test.each([
    ["10.88.0.0/16", /^10\.88\.0\.1:600[01]$/],
    ["fd00::/64", /^\[fd00::1\]:600[01]$/],
  ])("is confined to --interface %s and --port-range", async (subnet, address) => {
    const { chatter, onEach, sockets } = await startHosts();
    await onEach("ip address add 10.88.0.$N/24 dev eth0; ip address add fd00::$N/64 dev eth0 nodad");
    await chatter("--interface", subnet, "--port-range", "6000-6001");
    expect(await sockets("listening")).toEqual(Array(2).fill(expect.stringMatching(address)));
    expect((await sockets("established")).filter((local) => local.startsWith("10.77."))).toEqual([]);
  });

  test("is not touched by a job on one host", async () => {
    const { cluster, sockets } = await startHosts(1);
    const words = [process.execPath, command, "run", "-n", "3", "--transport", "zeromq", PROGRAM, "chatters"];
    await once(cluster.spawn("pc1", words).stdout, "data");
    expect(await sockets("all")).toEqual([]);
  });

  test("that keeps two hosts apart is reported, with each address and its cause", async () => {
    const { cluster, run } = await startHosts();
    await cluster.separate("pc1", "pc2");
    const { status, stderr } = await run("hello");
    expect(stderr).toMatch(/on pc\d cannot reach rank \d on pc\d.*10\.77\.0\.\d:\d+: no (route|answer).*--port-range/s);
    expect(status).toBe(1);
  });

  test.each([["10.77.0.0/24"], ["fd00::/64"]])(
    "%s, cut between two hosts while ssh goes on, ends the job",
    async (subnet) => {
      const { cluster, chatter, onEach } = await startHosts();
      await onEach("ip address add fd00::$N/64 dev eth0 nodad");
      const { ended } = await chatter("--interface", subnet);
      await cluster.separate("pc1", "pc2");
      const [stderr, [status]] = await ended;
      expect(stderr).toMatch(/lost its connection to rank \d on pc\d|have stopped arriving/);
      expect(status).toBe(1);
      await vi.waitFor(() => expect(cluster.hosts.flatMap((host) => cluster.processes(host))).toEqual([]), 10_000);
    },
  );

  // An allreduce has to send and take each byte once between two hosts, and 2 (n - 1) / n times among n.
  test.each([
    [2, "slot", 1],
    [2, "node", 1],
    [4, "slot", 1.5],
    [4, "node", 1.5],
  ])("of %i hosts mapped by %s carries a collective's bytes once a host", async (hosts, mapBy, allreduce) => {
    const { run } = await startHosts(hosts);
    const { stdout, stderr } = await run("traffic", "--map-by", mapBy);
    expect(stderr).toBe("");
    const least = { broadcast: 1, reduce: 1, allreduce, allgather: (hosts - 1) / hosts };
    const traffic = JSON.parse(stdout);
    for (const [call, share] of Object.entries(least)) {
      // The busiest link, coming and going. Headers add a little.
      expect.soft(Math.max(...traffic[call]) / share, call).toBeGreaterThanOrEqual(1);
      expect.soft(Math.max(...traffic[call]) / share, call).toBeLessThan(1.1);
    }
  });
});
