// Decides from the ranks' idle reports whether a job is over or stuck.
//
// An idle rank goes on only when a frame reaches it. So if all are idle, and each has taken as many frames from each
// other as that one sent, none ever goes on. The counts are kept for each pair, which makes this hold although the
// reports are made at different times: a rank that woke after its report was woken by a frame that some count shows.
// The transports' own receipts are not counted, which is why a deadlock must also last for a while.
import type { RankStatus } from "./status.ts";
import type { IdleReport } from "./supervisor.ts";

export const IDLE_REPORT_MS = 500;
/** How often every rank must repeat its report, on one host and on several. */
const CONFIRMATIONS = { local: 2, network: 5 };
/** A frame that has not arrived after this many reports from both of its ends never will. */
const LOST_FRAME_REPORTS = 20;

export type Verdict =
  | { readonly kind: "finished" | "deadlock" }
  | { readonly kind: "lostFrames"; readonly from: number; readonly to: number };

interface Entry extends IdleReport {
  /** Reports in a row that said the same. */
  repeats: number;
  /** `repeats` when the last change on any rank was seen. */
  repeatsAtChange: number;
  reportedAt: number;
}

/** In milliseconds. The first use of `performance` would take two. */
const now = (): number => 1000 * process.uptime();

function sameCounts(a: RankStatus, b: RankStatus): boolean {
  return a.sent.every((count, peer) => count === b.sent[peer] && a.received[peer] === b.received[peer]);
}

export class Census {
  readonly #entries: (Entry | undefined)[];
  readonly #exited = new Set<number>();
  readonly #confirmations: number;

  constructor(hosts: readonly string[]) {
    this.#entries = hosts.map(() => undefined);
    this.#confirmations = new Set(hosts).size > 1 ? CONFIRMATIONS.network : CONFIRMATIONS.local;
  }

  latest(rank: number): IdleReport | undefined {
    return this.#entries[rank];
  }

  /** Forgets all reports: something other than a frame has woken the ranks. */
  reset(): void {
    this.#entries.fill(undefined);
  }

  /** The rank's process has exited with status 0. What is sent to it will never be counted. */
  exited(rank: number, status: RankStatus): Verdict | undefined {
    this.#exited.add(rank);
    return this.idle(rank, { finished: true, status });
  }

  idle(rank: number, report: IdleReport): Verdict | undefined {
    const entry = this.#entries[rank];
    if (entry?.finished === report.finished && sameCounts(entry.status, report.status)) {
      this.#entries[rank] = { ...entry, ...report, repeats: entry.repeats + 1, reportedAt: now() };
    } else {
      for (const other of this.#entries) if (other) other.repeatsAtChange = other.repeats;
      this.#entries[rank] = { ...report, repeats: 0, repeatsAtChange: 0, reportedAt: now() };
    }
    return this.#lostFrames(rank) ?? this.#standstill();
  }

  #underWay(from: number, to: number): boolean {
    if (from === to || this.#exited.has(to)) return false;
    return this.#entries[from]!.status.sent[to] !== this.#entries[to]!.status.received[from];
  }

  #standstill(): Verdict | undefined {
    const entries = this.#entries;
    if (!entries.every((entry) => entry !== undefined)) return undefined;
    const finished = entries.every((entry) => entry.finished);
    const confirmed = (entry: Entry, rank: number): boolean =>
      this.#exited.has(rank) || entry.repeats - entry.repeatsAtChange >= this.#confirmations;
    if (!finished && !entries.every(confirmed)) return undefined;
    if (entries.some((_, from) => entries.some((_, to) => this.#underWay(from, to)))) return undefined;
    return { kind: finished ? "finished" : "deadlock" };
  }

  #longIdle(rank: number): boolean {
    const entry = this.#entries[rank];
    if (this.#exited.has(rank)) return true;
    if (!entry || entry.repeats < LOST_FRAME_REPORTS) return false;
    return now() - entry.reportedAt < 2 * IDLE_REPORT_MS;
  }

  #lostFrames(to: number): Verdict | undefined {
    if (!this.#longIdle(to)) return undefined;
    const from = this.#entries.findIndex((_, peer) => this.#longIdle(peer) && this.#underWay(peer, to));
    return from < 0 ? undefined : { kind: "lostFrames", from, to };
  }
}
