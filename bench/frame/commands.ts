import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { median, spread } from "../../launcher/statistics.ts";
import { watchMemory } from "./memory.ts";
import { absent, type Need } from "./peers.ts";

export interface Contender {
  name: string;
  command: readonly string[];
  needs?: readonly Need[];
  env?: Record<string, string>;
  /** Its result, out of what it printed. All contenders that have one must agree, or the benchmark fails. */
  answer?: (stdout: string) => unknown;
  /** The time that it reports for itself, where that counts in place of the whole command's. */
  seconds?: (stdout: string) => number;
  /** Run it only once, with no warm-up. */
  slow?: boolean;
}

export interface Timing {
  name: string;
  /** What it needs and this machine lacks. If anything, it did not run and its figures are NaN. */
  absent: Need[];
  /** The median. */
  seconds: number;
  spread: number;
  peakBytes: number;
  stdout: string;
}

export interface Run {
  seconds: number;
  peakBytes: number;
  stdout: string;
}

/** Runs a command to its end, and throws if it fails. */
export async function runCommand(
  [program, ...args]: readonly string[],
  { env, memory = false }: { env?: Record<string, string>; memory?: boolean } = {},
): Promise<Run> {
  const began = performance.now();
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const peak = memory && child.pid ? watchMemory(child.pid) : (): number => 0;
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const run = { seconds: (performance.now() - began) / 1000, peakBytes: peak(), stdout };
  if (status !== 0)
    throw new Error(`${[program, ...args].join(" ")} failed (${status ?? child.signalCode}):\n${stderr}`);
  return run;
}

function checkAnswers(warmUps: Map<Contender, Run>): void {
  const answers = [...warmUps].flatMap(([{ name, answer }, { stdout }]) =>
    answer ? { name, is: answer(stdout) } : [],
  );
  if (answers.every((answer) => isDeepStrictEqual(answer.is, answers[0].is))) return;
  throw new Error(`the answers differ:\n${answers.map(({ name, is }) => `${name}: ${JSON.stringify(is)}`).join("\n")}`);
}

/**
 * Times whole commands. A first round warms the file cache, checks the answers and measures memory, which would disturb
 * a timing. In the timed rounds the contenders take turns, so that a change in the machine's speed hits them all.
 */
export async function timeCommands(contenders: readonly Contender[], repeats: number): Promise<Timing[]> {
  const warmUps = new Map<Contender, Run>();
  for (const contender of contenders.filter(({ needs = [] }) => absent(needs).length === 0)) {
    warmUps.set(contender, await runCommand(contender.command, { env: contender.env, memory: true }));
  }
  checkAnswers(warmUps);

  const timed = new Map([...warmUps.keys()].map((contender) => [contender, [] as Run[]]));
  for (let round = 0; round < repeats; round++) {
    for (const [{ command, env, slow }, runs] of timed) if (!slow) runs.push(await runCommand(command, { env }));
  }
  return contenders.map((contender) => {
    const { name, needs = [] } = contender;
    const warmUp = warmUps.get(contender);
    if (!warmUp) return { name, absent: absent(needs), seconds: NaN, spread: NaN, peakBytes: NaN, stdout: "" };
    const runs = timed.get(contender)!;
    const times = (runs.length > 0 ? runs : [warmUp]).map((run) => contender.seconds?.(run.stdout) ?? run.seconds);
    return { ...warmUp, name, absent: [], seconds: median(times), spread: spread(times) };
  });
}
