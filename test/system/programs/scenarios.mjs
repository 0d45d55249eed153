// A rank for the scheduler and network tests. Its first argument picks what it does.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { init } from "tutti";

const comm = await init();
const last = comm.rank === comm.size - 1;

const scenarios = {
  async hello() {
    const hosts = await comm.gather(comm.host);
    const values = Float64Array.from({ length: 700_001 }, (_, index) => comm.rank + 1 + index);
    const sums = (await comm.allreduce(values, "sum")).map((sum, index) => sum - comm.size * index);
    if (sums.some((sum) => sum !== sums[0])) throw new Error("a block of the sum is wrong or misplaced");
    if (comm.rank === 0) console.log(`${hosts.join(" ")}: ${sums[0]} ${sums.at(-1)}`);
  },

  async step() {
    const steps = await comm.gather(process.env.SLURM_STEP_NODELIST ?? "none");
    if (comm.rank === 0) console.log(steps.join(" "));
  },

  async throws() {
    if (last) throw new Error("out of cheese");
    await comm.barrier();
  },

  async aborts() {
    if (last) comm.abort(7);
    await comm.barrier();
  },

  async setsStatus() {
    if (last) process.exitCode = 3;
  },

  async isKilled() {
    await comm.barrier();
    if (last) process.kill(process.pid, "SIGKILL");
    await comm.recv(comm.size - 1);
  },

  async leavesEarly() {
    if (last) process.exit(0);
    await comm.recv(comm.size - 1);
  },

  async exitsAfterSending() {
    if (comm.rank !== 0) {
      await comm.send(new Uint8Array(1_000_000).fill(comm.rank), 0);
      process.exit(0);
    }
    await sleep(300);
    const bytes = [];
    for (let source = 1; source < comm.size; source++) bytes.push((await comm.recv(source)).at(-1));
    console.log(bytes.join(" "));
  },

  async deadlocks() {
    await comm.recv((comm.rank + 1) % comm.size, { tag: 5 });
  },

  async waitsLong() {
    if (last) await sleep(5000);
    await comm.barrier();
    if (comm.rank === 0) console.log("woke");
  },

  async disagrees() {
    await comm.broadcast(1, { root: comm.rank });
  },

  async chatters() {
    await comm.barrier();
    if (comm.rank === 0) console.log("started");
    for (;;) await sleep(50, await comm.barrier());
  },

  /** What each host's link carries in one call, as a multiple of the 4 MiB that the call is about. */
  async traffic() {
    const length = 2 ** 19;
    const values = new Float64Array(length).fill(1);
    const calls = {
      broadcast: () => comm.broadcast(values, { root: 1 }),
      reduce: () => comm.reduce(values, "sum", { root: 1 }),
      allreduce: () => comm.allreduce(values, "sum"),
      allgather: () => comm.allgather(values.subarray(0, length / comm.size)),
    };
    const counters = async () => {
      await comm.barrier();
      const fields = /eth0:(.*)/.exec(readFileSync("/proc/net/dev", "utf8"))[1].trim().split(/\s+/);
      await comm.barrier();
      return [fields[0], fields[8]].map((bytes) => bytes / values.byteLength);
    };
    const traffic = {};
    for (const [name, call] of Object.entries(calls)) {
      const before = await counters();
      await call();
      const after = await counters();
      traffic[name] = await comm.allreduce([after[0] - before[0], after[1] - before[1]], "max");
    }
    if (comm.rank === 0) console.log(JSON.stringify(traffic));
  },
};

await scenarios[process.argv[2]]();
