import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { InputError, TuttiError } from "../../src/control/errors.ts";
import { runtimeFile } from "../paths.ts";
import type { RankProfile } from "../session/recording.ts";
import { median, spread } from "../statistics.ts";
import { firstDifference } from "./same-output.ts";

export interface Experiment {
  /** The words after `tutti` that run the command with some more options. */
  commandWith(...options: string[]): string[];
  /** Ascending. */
  readonly counts: readonly number[];
  readonly cores: number;
  readonly warmUp: number;
  readonly repeats: number;
  /** Absent if results are not to be compared. */
  readonly check?: {
    readonly tolerance: number;
    /** Lines to leave out, such as the program's own timings. */
    readonly ignore?: RegExp;
    /** A file that the command writes. */
    readonly output?: string;
  };
}

/** Means over the ranks. */
type Phases = Pick<RankProfile, "startSeconds" | "computeSeconds" | "waitSeconds">;

export interface Measurement extends Phases {
  ranks: number;
  /** The median time of the whole command. */
  seconds: number;
  fastest: number;
  slowest: number;
  /** Half the range, as a fraction of the median. One repeat has none. */
  spread: number | null;
  /** Against the fewest ranks. */
  speedup: number;
  efficiency: number;
  /** The Karp-Flatt estimate of the share of the work that does not divide. The fewest ranks have none. */
  serialFraction: number | null;
  aboveCores: boolean;
}

export interface Outcome {
  measurements: Measurement[];
  /** How the first run that disagreed with the very first did so. */
  difference?: string;
}

export function scaling(
  baseline: number,
  seconds: number,
  timesTheRanks: number,
): Pick<Measurement, "speedup" | "efficiency" | "serialFraction"> {
  const speedup = baseline / seconds;
  const serialFraction = timesTheRanks === 1 ? null : (1 / speedup - 1 / timesTheRanks) / (1 - 1 / timesTheRanks);
  return { speedup, efficiency: speedup / timesTheRanks, serialFraction };
}

async function runTutti(words: string[], signal: AbortSignal): Promise<{ seconds: number; stdout: string }> {
  const began = performance.now();
  const child = spawn(process.execPath, [runtimeFile("tutti"), ...words], {
    signal,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  if (status === 0) return { seconds: (performance.now() - began) / 1000, stdout };
  const message = `\`tutti ${words.join(" ")}\` ended with ${status === null ? child.signalCode : `status ${status}`}:\n${stderr.trimEnd()}`;
  throw status === 2 ? new InputError(message) : new TuttiError("ERR_TUTTI_BENCH", message);
}

async function resultLines(stdout: string, { ignore, output }: NonNullable<Experiment["check"]>): Promise<string[]> {
  const lines = stdout.split("\n").filter((line) => line !== "" && !ignore?.test(line));
  if (output === undefined) return lines;
  const hash = createHash("sha256");
  await pipeline(createReadStream(output), hash);
  return [...lines, `${output} has the SHA-256 ${hash.digest("base64")}`];
}

function describeDifference(counts: [number, number], lines: [string?, string?]): string {
  return counts
    .map((count, i) => `  on ${count} rank${count > 1 ? "s" : ""}: ${lines[i]?.slice(0, 300) ?? "(no such line)"}`)
    .join("\n");
}

/** Recording slows small calls a little, so it gets a run of its own. */
async function measurePhases({ commandWith }: Experiment, count: number, signal: AbortSignal): Promise<Phases> {
  const folder = await mkdtemp(join(tmpdir(), "tutti-profile-"));
  try {
    const path = join(folder, "profile.json");
    await runTutti(commandWith("-n", `${count}`, "--profile-json", path), signal);
    const { ranks }: { ranks: RankProfile[] } = JSON.parse(await readFile(path, "utf8"));
    const mean = (phase: keyof Phases): number => ranks.reduce((sum, rank) => sum + rank[phase] / ranks.length, 0);
    return {
      startSeconds: mean("startSeconds"),
      computeSeconds: mean("computeSeconds"),
      waitSeconds: mean("waitSeconds"),
    };
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The counts take turns, so that a change in the machine's speed hits them all. */
export async function measureSpeedup(
  experiment: Experiment,
  signal: AbortSignal,
  onProgress: (fraction: number) => void,
): Promise<Outcome> {
  const { counts, cores, warmUp, repeats, check } = experiment;
  const times = counts.map((): number[] => []);
  let expected: string[] | undefined;
  let difference: string | undefined;
  for (let round = 0; round < warmUp + repeats; round++) {
    for (const [index, count] of counts.entries()) {
      onProgress((round + index / counts.length) / (warmUp + repeats + 1));
      const { seconds, stdout } = await runTutti(experiment.commandWith("-n", `${count}`), signal);
      if (round >= warmUp) times[index].push(seconds);
      if (!check) continue;
      const result = await resultLines(stdout, check);
      expected ??= result;
      const lines = firstDifference(expected, result, check.tolerance);
      if (lines) difference ??= describeDifference([counts[0], count], lines);
    }
  }
  const phases: Phases[] = [];
  for (const count of counts) phases.push(await measurePhases(experiment, count, signal));
  const measurements = counts.map((ranks, index) => ({
    ranks,
    seconds: median(times[index]),
    fastest: Math.min(...times[index]),
    slowest: Math.max(...times[index]),
    spread: repeats > 1 ? spread(times[index]) : null,
    ...scaling(median(times[0]), median(times[index]), ranks / counts[0]),
    ...phases[index],
    aboveCores: ranks > cores,
  }));
  return { measurements, difference };
}
