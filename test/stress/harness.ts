// Short jobs, each with a signal to one of its processes at a random moment. None may hang, give a wrong answer, fail
// without saying why, or leave a process or a file. Job N of a seed is always the same, but for the machine's timing.
//
//   STRESS_JOBS=250 STRESS_SEED=any npm run test:stress      (STRESS_FIRST=N starts at job N)
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { type Random, seededRandom } from "../../bench/frame/data.ts";
import { pick } from "../fuzz/mutate.ts";
import type { Site } from "./sites.ts";

const { STRESS_JOBS, STRESS_FIRST = 0, STRESS_SEED = "quick" } = process.env;
const HANG_MS = 60_000;
/** A cut-off host takes up to 15 s to clear itself. */
const CLEARING_MS = 20_000;
const ROUNDS = 12;
const EARLIER_RESULT = "an earlier result\n";
export const STRESS_TIMEOUT_MS = (Number(STRESS_JOBS ?? 0) + 5) * HANG_MS;

const WORKLOADS = {
  program: { words: `run PLACE collectives.ts ${ROUNDS} 0` },
  exitingProgram: { words: `run PLACE collectives.ts ${ROUNDS} 1` },
  intervals: { words: "intervals rows.csv --json --output out/groups.csv PLACE", output: "groups.csv" },
  tkd: { words: "tkd rows.csv --min start --max size -k 50 --json --output out/top.csv PLACE", output: "top.csv" },
  capture: { words: "capture rows.csv out/rows.ptree --json PLACE", output: "rows.ptree", makesNew: true },
};
type Workload = keyof typeof WORKLOADS;

const ROLES = {
  rank: /\/(?:preload|resident)\.cjs/,
  agent: /^tutti-agent|\/agent\.cjs/,
  launcher: /^\S*node \S*tutti\.cjs/,
};
type Role = keyof typeof ROLES;

interface Plan {
  workload: Workload;
  placement: string;
  victims: Role[];
  signal: NodeJS.Signals;
  /** A share of the job's usual time, or the moment at which its result begins to be written. */
  moment: number | "writing";
  hasEarlierResult: boolean;
}

function draw(random: Random, site: Site, workloads: readonly Workload[]): Plan {
  const workload: Workload = pick(random, workloads);
  const { output, makesNew } = WORKLOADS[workload];
  // Without a placement, a data command runs in its own process.
  const placement = pick(random, output ? [...site.placements, ""] : site.placements);
  const choices = [["launcher"]];
  if (placement !== "") choices.push(["rank"], ["rank"], ["rank", "launcher"], []);
  // Given two cores, the agent of two ranks is part of the launcher.
  if (placement !== "" && placement !== "-n 2") choices.push(["agent"], ["agent"], ["agent", "launcher"]);
  return {
    workload,
    placement,
    victims: pick(random, choices),
    signal: pick(random, ["SIGKILL", "SIGKILL", "SIGKILL", "SIGTERM", "SIGINT"]),
    moment: output && random() < 0.4 ? "writing" : random(),
    hasEarlierResult: output !== undefined && !makesNew && random() < 0.5,
  };
}

function writeInputs(folder: string) {
  fs.copyFileSync(new URL("collectives.ts", import.meta.url), join(folder, "collectives.ts"));
  const random = seededRandom("stress rows");
  const rows = Array.from({ length: 30_000 }, () => {
    const [start, size] = [3e6, 300].map((most) => Math.ceil(most * random()));
    return `${start},${start + size},${size}\n`;
  });
  fs.writeFileSync(join(folder, "rows.csv"), `start,end,size\n${rows.join("")}`);
}

/** Signals one process of each role, as soon as there is one and the time is `due`. Says whether it met any. */
async function strike(site: Site, { victims, signal }: Plan, random: Random, isOver: () => boolean, due: unknown) {
  for (; victims.length > 0 && !isOver(); await sleep(5)) {
    const running = site.processes();
    const holders = victims.map((role) => running.filter(({ command }) => ROLES[role].test(command)));
    if (holders.some((processes) => processes.length === 0)) continue;
    await due;
    if (isOver()) break;
    for (const processes of holders) {
      try {
        process.kill(pick(random, processes).pid, signal);
      } catch {
        // It has just ended.
      }
    }
    return true;
  }
  return false;
}

async function runJob(site: Site, plan: Plan, random: Random, usualMs = 0) {
  const { words, output } = WORKLOADS[plan.workload];
  const results = join(site.folder, "out");
  fs.rmSync(results, { recursive: true, force: true });
  fs.mkdirSync(results);
  if (plan.hasEarlierResult) fs.writeFileSync(join(results, output), EARLIER_RESULT);
  const watcher = fs.watch(results);
  const began = performance.now();
  const child = site.start(words.replace("PLACE", plan.placement).trim().split(" "));
  child.stdin.end();
  let milliseconds: number | undefined;
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]).finally(() => {
    milliseconds = performance.now() - began;
  });
  const over = Promise.race([ended, sleep(HANG_MS, undefined, { ref: false })]);
  // A job tries out its folder first. That is when to look for the victim, since the writing itself is brief.
  const writes = new Promise((resolve) => watcher.on("change", (event) => event === "change" && resolve(event)));
  await Promise.race([over, plan.moment === "writing" ? once(watcher, "change") : sleep(plan.moment * usualMs)]);
  const isOver = () => milliseconds !== undefined || performance.now() - began > HANG_MS;
  const struck = await strike(site, plan, random, isOver, plan.moment === "writing" && Promise.race([over, writes]));
  watcher.close();
  await over;
  expect(milliseconds, `it hangs: ${JSON.stringify(site.processes())}`).toBeDefined();

  const drafts = () => fs.readdirSync(results).filter((name) => name !== output);
  const leftovers = () => [...site.processes(), ...site.temporaryFiles(), ...drafts()];
  await vi.waitFor(() => expect(leftovers()).toEqual([]), { timeout: CLEARING_MS, interval: 20 });
  const [stdout, stderr, [status]] = await ended;
  const result = output && fs.existsSync(join(results, output)) ? fs.readFileSync(join(results, output)) : undefined;
  return { status, stdout, stderr, result: result?.toString("latin1"), struck, milliseconds };
}

type Outcome = Awaited<ReturnType<typeof runJob>>;

function judge(plan: Plan, { status, stdout, stderr, result, struck }: Outcome, right: Outcome) {
  if (status === 0 || !struck) {
    expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: right.stdout, stderr: "" });
    expect(result === right.result, "the result is right").toBe(true);
    return;
  }
  expect(stdout).toBe(right.stdout.slice(0, stdout.length));
  expect([right.result, plan.hasEarlierResult ? EARLIER_RESULT : undefined].includes(result), "all or nothing").toBe(
    true,
  );
  const causes = {
    rank: `^tutti: rank \\d on \\S+ was killed by ${plan.signal}`,
    agent: "^tutti: (lost \\S+, which ran rank|cannot start on)",
    launcher: "^$",
  };
  expect(stderr).toMatch(new RegExp(plan.victims.map((role) => causes[role]).join("|")));
}

/** `quick` is what runs unless STRESS_JOBS asks for more. */
export async function stress(site: Site, quick: { jobs: number; workloads?: Workload[] }) {
  const workloads = (STRESS_JOBS ? undefined : quick.workloads) ?? (Object.keys(WORKLOADS) as Workload[]);
  writeInputs(site.folder);
  const undisturbed = new Map<Workload, Outcome>();
  const tally = { jobs: 0, struck: 0, failed: 0 };
  for (let job = Number(STRESS_FIRST); tally.jobs < Number(STRESS_JOBS ?? quick.jobs); job++) {
    const random = seededRandom(`${STRESS_SEED} ${job}`);
    const plan = draw(random, site, workloads);
    try {
      if (!undisturbed.has(plan.workload)) {
        const calm = { ...plan, placement: site.placements[0], victims: [], hasEarlierResult: false };
        undisturbed.set(plan.workload, await runJob(site, calm, random));
        expect(undisturbed.get(plan.workload)).toMatchObject({ status: 0, stdout: expect.not.stringMatching(/wrong/) });
      }
      const right = undisturbed.get(plan.workload)!;
      const outcome = await runJob(site, plan, random, right.milliseconds);
      judge(plan, outcome, right);
      // The first run also filled the caches.
      if (outcome.status === 0) right.milliseconds = outcome.milliseconds;
      tally.jobs++;
      tally.struck += Number(outcome.struck);
      tally.failed += Number(outcome.status !== 0);
    } catch (error) {
      for (const { pid } of site.processes()) process.kill(pid, "SIGKILL");
      error.message = `job ${job} of seed ${STRESS_SEED}, ${JSON.stringify(plan)}: ${error.message}`;
      throw error;
    }
  }
  if (STRESS_JOBS) console.log(`${tally.jobs} jobs: ${tally.struck} got their signal, and ${tally.failed} ended by it`);
}
