// The jobs that the cost model is checked on, and how a job's profile is taken.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { RankProfile } from "../../../launcher/session/recording.ts";
import { type Bench, dataFile, median, runCommand, tutti } from "../../frame/index.ts";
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

/** Each job's name, with its rows and its command. */
export function jobsFor(bench: Bench): [name: string, rows: number, words: (file: string) => Promise<string[]>][] {
  const selfJoin = "SELECT x.a, y.b FROM events x JOIN events y ON x.parent = y.id";
  const [rows, fewRows] = [bench.scaled(3_000_000), bench.scaled(1_000_000)];
  const unused = ["--ignore", "1-4"];
  return [
    ["intervals", rows, async (file) => ["intervals", file]],
    ["rough", fewRows, async (file) => ["rough", "approximate", file, ...unused]],
    ["tkd", rows, async (file) => ["tkd", file, "--min", "a,b,c,d,e,f"]],
    ["classify", fewRows, async (file) => ["classify", file, await events(2000), "--label", "class", ...unused]],
    ["fuzzy", fewRows, async (file) => ["fuzzy", "query", dirname(file), selfJoin]],
  ];
}

export async function commandOf([, rows, words]: ReturnType<typeof jobsFor>[number]): Promise<string[]> {
  return tutti(...(await words(await events(rows))));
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

/**
 * On one core, n ranks take `divided + n * repeated`, and each receives (n - 1) / n of `shuffled / n + replicated`.
 * Runs on two and on four ranks give all four.
 */
export async function profileJob(command: string[], folder: string, repeats: number): Promise<JobProfile> {
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(await readFile("/proc/self/status", "utf8"))![1];
  const on = (ranks: string): Promise<JobRun> =>
    recordJob(["taskset", "--cpu-list", core, ...command, "-n", ranks], folder, repeats);
  const [two, four] = [await on("2"), await on("4")];
  const within = (value: number, most: number): number => Math.min(Math.max(value, 0), most);
  const repeated = within((four.time - two.time) / 2, four.time / 4);
  const [atTwo, atFour] = [two.bytesReceived * 2, (four.bytesReceived * 4) / 3];
  const shuffled = within(4 * (atTwo - atFour), 4 * atFour);
  return {
    divided: four.time - 4 * repeated,
    repeated,
    shuffled,
    replicated: atFour - shuffled / 4,
    calls: four.calls,
  };
}
