// Feeds mutated inputs to a parser on real ranks. Each must give a result or a short refusal, the same on every rank
// and for every rank count, within a cap on time and memory. For a long run: FUZZ_SECONDS=60 npx vitest run test/fuzz/
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { type Random, seededRandom } from "../../bench/frame/data.ts";
import { useFolder, useRanks } from "../support/index.ts";
import { mutate } from "./mutate.ts";

/** For each target. Without it, a fixed number of cases runs, on the first rank count alone. */
const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const SEED = process.env.FUZZ_SEED ?? (SECONDS > 0 ? String(Date.now()) : "quick");
// FUZZ_RANKS=1 tries several times as many inputs, with no rank counts to compare.
const HANG_SECONDS = 30;
const MAX_CPU_SECONDS = SECONDS > 0 ? 2 : HANG_SECONDS;
const MAX_MIB = 768;
const MAX_MESSAGE_LENGTH = 5000;
const MAX_FAULTS = 5;

export interface Target {
  /** An export of the module, made with `guarded`. */
  job: string;
  /** The name of the file that the job is given. */
  file: string;
  /** Valid inputs. */
  samples: readonly (string | Uint8Array)[] | (() => Promise<readonly Uint8Array[]>);
  words?: readonly string[];
  /** In place of `mutate`, for a format with lengths or checksums to keep right. */
  make?(random: Random, samples: readonly Buffer[]): Uint8Array;
  /** How many run in `npm test`. */
  cases: number;
}

function residentMib(pid: number) {
  try {
    return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1]) / 1024;
  } catch {
    return 0;
  }
}

/** Starts ranks that call the exports of `module`, which re-exports `processId`. `fuzz` declares a test. */
export function useFuzzer(module: URL, rankCounts: readonly number[] = [1]) {
  const folder = useFolder();
  const counts = process.env.FUZZ_RANKS?.split(",").map(Number) ?? rankCounts.slice(0, SECONDS > 0 ? undefined : 1);
  const worlds = counts.map((count) => useRanks(module, count));
  let pids: number[] | undefined;

  /** The outcome, or what is wrong. */
  async function attempt(job: string, path: string) {
    pids ??= (await Promise.all(worlds.map((world) => world.run<number>("processId")))).flat();
    const abort = new AbortController();
    const watch = setInterval(() => {
      if (pids?.some((pid) => residentMib(pid) > MAX_MIB)) abort.abort(new Error(`took over ${MAX_MIB} MiB`));
    }, 50);
    const options = { signal: abort.signal, timeout: HANG_SECONDS };
    const runs = await Promise.allSettled(worlds.map((world) => world.run(job, path, options)));
    clearInterval(watch);
    const failed = runs.find((run) => run.status === "rejected");
    if (failed) {
      pids = undefined;
      return { fault: String(failed.reason.message).slice(0, 1500) };
    }
    const reports = runs.flatMap((run) => run.value);
    const [{ outcome }] = reports;
    const other = reports.find((report) => !isDeepStrictEqual(report.outcome, outcome));
    const shown = (value) => JSON.stringify(value).slice(0, 500);
    if (other) return { fault: `the ranks disagree: ${shown(outcome)} and ${shown(other.outcome)}` };
    if (reports.some(({ seconds }) => seconds > MAX_CPU_SECONDS)) return { fault: `took over ${MAX_CPU_SECONDS} s` };
    return outcome.refusal?.length > MAX_MESSAGE_LENGTH ? { fault: `an endless message: ${shown(outcome)}` } : outcome;
  }

  function fuzz(title: string, { job, file, samples, words, make, cases }: Target) {
    test(title, { timeout: 1000 * (SECONDS + 10 * HANG_SECONDS) }, async () => {
      const valid = (typeof samples === "function" ? await samples() : samples).map((sample) => Buffer.from(sample));
      for (const sample of valid) expect(await attempt(job, folder.write(file, sample))).toHaveProperty("result");
      const deadline = performance.now() + 1000 * SECONDS;
      const faults = new Map<string, string>();
      let [tried, read] = [0, 0];
      for (; (SECONDS > 0 ? performance.now() < deadline : tried < cases) && faults.size < MAX_FAULTS; tried++) {
        const random = seededRandom(`${SEED} ${title} ${tried}`);
        const input = make ? make(random, valid) : mutate(random, valid, words);
        const { fault, refusal } = await attempt(job, folder.write(file, input));
        if (fault === undefined && refusal === undefined) read++;
        const kind = fault?.replace(/\d+/g, "");
        if (fault === undefined || faults.has(kind)) continue;
        const kept = join(mkdtempSync(join(tmpdir(), "tutti-fuzz-")), basename(file));
        writeFileSync(kept, input);
        faults.set(kind, `${kept}: ${fault}`);
      }
      if (SECONDS > 0) console.log(`${title}: ${tried} inputs from seed ${SEED}, of which ${read} were read`);
      if (faults.size > 0) expect.fail([...faults.values()].join("\n\n"));
    });
  }

  return { fuzz, write: folder.write };
}
