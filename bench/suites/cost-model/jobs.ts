// The jobs that the cost model is checked on, and how a job's profile is taken.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { RankProfile } from "../../../launcher/session/recording.ts";
import { TestCluster } from "../../../test/support/cluster.ts";
import { dataFile, median, runCommand, tutti } from "../../frame/index.ts";
import { on } from "../network/two-hosts.ts";
import type { JobProfile } from "./model.ts";

/** One shape serves every job: a key, a reference, an interval, six measures with gaps, and a class. */
function events(rows: number): Promise<string> {
  return dataFile(`cost-model-${rows}/events.csv`, function* (random) {
    const below = (limit: number): number => Math.floor(random() * limit);
    yield "id,parent,start,end,a,b,c,d,e,f,class";
    for (let row = 0; row < rows; row++) {
      const [start, kind] = [below(50 * rows), below(4)];
      const measures = Array.from({ length: 6 }, () => (random() < 0.02 ? "" : 2 * kind + below(8)));
      yield [row, below(rows), start, start + below(1000), ...measures, `c${kind}`].join(",");
    }
  });
}

const SELF_JOIN = "SELECT x.a, y.b FROM events x JOIN events y ON x.parent = y.id";
const UNUSED = ["--ignore", "1-4"];
const WORDS = {
  intervals: async (file: string) => ["intervals", file],
  rough: async (file: string) => ["rough", "approximate", file, ...UNUSED],
  tkd: async (file: string) => ["tkd", file, "--min", "a,b,c,d,e,f"],
  classify: async (file: string) => ["classify", file, await events(2000), "--label", "class", ...UNUSED],
  fuzzy: async (file: string) => ["fuzzy", "query", dirname(file), SELF_JOIN],
};
export const JOBS = Object.keys(WORDS) as (keyof typeof WORDS)[];

export async function commandOf(job: keyof typeof WORDS, rows: number): Promise<string[]> {
  return tutti(...(await WORDS[job](await events(rows))));
}

export interface JobRun {
  /** From the end of `init()` to that of the last rank, in µs. */
  time: number;
  /** By the average rank. */
  bytesReceived: number;
  calls: Record<string, number>;
}

export async function recordJob(command: string[], folder: string, repeats: number): Promise<JobRun> {
  const [profile, trace] = [join(folder, "profile.json"), join(folder, "trace.json")];
  const times: number[] = [];
  let ranks: RankProfile[] = [];
  do {
    await runCommand([...command, "--profile-json", profile, "--trace", trace]);
    ({ ranks } = JSON.parse(await readFile(profile, "utf8")));
    times.push(1e6 * Math.max(...ranks.map((rank) => rank.computeSeconds + rank.waitSeconds)));
  } while (times.length < repeats);

  const calls: Record<string, number> = {};
  for (const { ph, pid, name } of JSON.parse(await readFile(trace, "utf8")).traceEvents) {
    if (ph === "X" && pid === ranks.length) calls[name] = (calls[name] ?? 0) + 1;
  }
  const bytesReceived = ranks.reduce((total, rank) => total + rank.bytesReceived, 0) / ranks.length;
  return { time: median(times), bytesReceived, calls };
}

/** The bytes that the desk has sent so far. */
async function sentBy(desk: string[]): Promise<number> {
  const { stdout } = await runCommand([...desk, "ip", "-json", "-statistics", "link", "show", "eth0"]);
  return JSON.parse(stdout)[0].stats64.tx.bytes;
}

/**
 * On one core, n ranks take `divided + n * repeated`, and each receives (n - 1) / n of `shuffled / n + replicated`. On
 * another host they are sent `input + n * inputPerRank`. Runs on two and on four ranks give all six.
 */
export async function profileJob(command: string[], repeats: number): Promise<JobProfile> {
  const cluster = await TestCluster.start({ hosts: 1, sharedFiles: true, tidy: true });
  const desk = on(cluster, "desk", []);
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(await readFile("/proc/self/status", "utf8"))![1];
  const observe = async (ranks: number): Promise<JobRun & { sent: number }> => {
    const before = await sentBy(desk);
    await runCommand([...desk, ...command, "-H", `pc1:${ranks}`]);
    const pinned = [...desk, "taskset", "--cpu-list", core, ...command, "-n", `${ranks}`];
    return { sent: (await sentBy(desk)) - before, ...(await recordJob(pinned, cluster.folder, repeats)) };
  };
  try {
    // The first job also ships Tutti.
    await runCommand([...desk, ...tutti("intervals", await events(2000), "-H", "pc1")]);
    return solve(await observe(2), await observe(4));
  } finally {
    await cluster.stop();
  }
}

function solve(two: JobRun & { sent: number }, four: JobRun & { sent: number }): JobProfile {
  const within = (value: number, most: number): number => Math.min(Math.max(value, 0), most);
  const repeated = within((four.time - two.time) / 2, four.time / 4);
  const inputPerRank = within((four.sent - two.sent) / 2, four.sent / 4);
  const [atTwo, atFour] = [two.bytesReceived * 2, (four.bytesReceived * 4) / 3];
  const shuffled = within(4 * (atTwo - atFour), 4 * atFour);
  return {
    input: four.sent - 4 * inputPerRank,
    inputPerRank,
    divided: four.time - 4 * repeated,
    repeated,
    shuffled,
    replicated: atFour - shuffled / 4,
    calls: four.calls,
  };
}
