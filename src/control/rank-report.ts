// The text that tells people what each rank of a stuck job is doing.
import type { Verdict } from "./census.ts";
import { TuttiError } from "./errors.ts";
import type { RankStatus } from "./status.ts";
import type { IdleReport } from "./supervisor.ts";

export function nameRank(rank: number, hosts: readonly string[]): string {
  return `rank ${rank} on ${hosts[rank]}`;
}

/** What a rank's runtime has found, with the rank's name unless the message starts with it. */
export function describeFault(rank: number, hosts: readonly string[], message: string): string {
  const name = nameRank(rank, hosts);
  return message.startsWith(`${name} `) ? message : `${name} cannot go on: ${message}`;
}

/** `0-2, 5` */
export function listRanks(ranks: readonly number[]): string {
  const runs: [number, number][] = [];
  for (const rank of ranks) {
    const run = runs.at(-1);
    if (run?.[1] === rank - 1) run[1] = rank;
    else runs.push([rank, rank]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}

export function nameRanks(ranks: readonly number[]): string {
  return `rank${ranks.length > 1 ? "s" : ""} ${listRanks(ranks)}`;
}

/** `otherwise` says what a rank with no pending call is doing. */
export function describeStatus({ pending, unmatched }: RankStatus, otherwise: string): string {
  const doing = pending.length > 0 ? `waits in ${pending.join("; ")}` : otherwise;
  return unmatched.length > 0 ? `${doing}\n      arrived but not received: ${unmatched.join("; ")}` : doing;
}

/** One line for the ranks of a host that do the same. */
export function tabulateRanks(activities: readonly string[], hosts: readonly string[]): string {
  const groups = new Map<string, number[]>();
  activities.forEach((activity, rank) => {
    const line = `on ${hosts[rank]}: ${activity}`;
    groups.set(line, [...(groups.get(line) ?? []), rank]);
  });
  return [...groups].map(([line, ranks]) => `  ${nameRanks(ranks)} ${line}`).join("\n");
}

export function describeIdle({ finished, status }: IdleReport): string {
  return describeStatus(status, finished ? "has finished" : "awaits a promise that nothing is left to settle");
}

/** The error for a verdict other than `finished`. */
export function stuckError(verdict: Verdict, activities: readonly string[], hosts: readonly string[]): TuttiError {
  const table = tabulateRanks(activities, hosts);
  if (verdict.kind !== "lostFrames") {
    return new TuttiError(
      "ERR_TUTTI_DEADLOCK",
      `deadlock: every rank is waiting, and no message is under way\n${table}`,
    );
  }
  const route = `from ${nameRank(verdict.from, hosts)} to ${nameRank(verdict.to, hosts)}`;
  return new TuttiError("ERR_TUTTI_LINK_LOST", `messages ${route} have stopped arriving\n${table}`);
}
