import { Census, type Verdict } from "../../src/control/census.ts";
import type { Order, Report } from "../../src/control/protocol.ts";
import { describeIdle, describeStatus, stuckError, tabulateRanks } from "../../src/control/rank-report.ts";
import type { RankStatus } from "../../src/control/status.ts";
import { Blame, JobError } from "./job-error.ts";

/** A rank that sets a failing status often leaves the explaining to another, which gets this long to print it. */
const LAST_WORDS_MS = 200;
/** A broken connection is often the first sign of a death, whose own news gets this long to come. */
const NEWS_OF_DEATH_MS = 1000;
/** A rank that takes longer to tell its status is not getting back to its event loop. */
const STATUS_WAIT_MS = 500;

export interface RefereeActions {
  deliver(ranks: readonly number[], order: Order): void;
  /** The first call counts. Without an error, all ranks have ended well. */
  end(error?: Error): void;
}

interface RankState {
  /** Its cards in exchanges that are not complete yet. */
  readonly cards: unknown[];
  /** The others have been told that it sends no more. */
  announced?: true;
  lastStatus?: RankStatus;
  exited?: true;
  /** It is resident, and done with the current job. */
  returned?: boolean;
}

/** Follows the ranks from `init()` to their exit, and decides when the job is over and how. */
export class Referee {
  readonly blame: Blame;
  readonly #hosts: readonly string[];
  readonly #actions: RefereeActions;
  readonly #ranks: RankState[];
  readonly #all: readonly number[];
  readonly #census: Census;
  readonly #timers = new Set<NodeJS.Timeout>();
  #wakes = 0;
  #closed = false;
  /** The outcome is settled, though the job runs a moment longer. */
  #doom: (() => Error) | undefined;
  /** The doom is a broken connection, which gives way to any other failure. */
  #doomIsSymptom = false;
  #onStatus: ((rank: number, status: RankStatus | undefined) => void) | undefined;

  constructor(hosts: readonly string[], actions: RefereeActions) {
    this.blame = new Blame(hosts);
    this.#hosts = hosts;
    this.#actions = actions;
    this.#ranks = hosts.map(() => ({ cards: [] }));
    this.#all = hosts.map((_, rank) => rank);
    this.#census = new Census(hosts);
  }

  /** The job has failed, and ends in a moment. */
  get isDoomed(): boolean {
    return this.#doom !== undefined;
  }

  hear(rank: number, report: Report): void {
    const state = this.#ranks[rank];
    switch (report.type) {
      case "card":
        state.cards.push(report.card);
        this.#completeExchange();
        break;
      case "idle":
        if (report.wakes !== this.#wakes) break;
        this.#judge(this.#census.idle(rank, report.report));
        if (report.report.finished) this.#announce(rank, report.report.status);
        break;
      case "status":
        this.#onStatus?.(rank, report.status);
        break;
      case "exiting":
        state.lastStatus = report.status;
        break;
      case "threw":
        this.fail(this.blame.threw(rank, report.error));
        break;
      case "fault":
        if (report.error.code === "ERR_TUTTI_NETWORK") this.#suspect(this.blame.fault(rank, report.error));
        else this.fail(this.blame.fault(rank, report.error));
        break;
      case "abort":
        this.fail(this.blame.aborted(rank, report.code));
        break;
      case "result":
      case "jobFailed":
        state.returned = true;
        break;
    }
  }

  ended(rank: number, code: number | null, signal: string | null): void {
    const state = this.#ranks[rank];
    state.exited = true;
    if (signal !== null) this.fail(this.blame.killed(rank, signal));
    else if (code !== 0) this.#failAfter(LAST_WORDS_MS, () => this.blame.exited(rank, code!));
    else if (state.lastStatus) {
      this.#judge(this.#census.exited(rank, state.lastStatus));
      this.#announce(rank, state.lastStatus);
    } else this.#completeExchange();
    if (this.#ranks.every(({ exited }) => exited)) this.#actions.end(this.#doom?.());
  }

  /** Resident ranks are about to get a job, or to be let go. Idle reports from before may still be on their way. */
  wake(): void {
    this.#wakes++;
    this.#census.reset();
    for (const state of this.#ranks) state.returned = false;
  }

  fail(error: Error): void {
    this.#actions.end(this.#doom && !this.#doomIsSymptom ? this.#doom() : error);
  }

  /** Starts the clock of `--timeout`, and gives the function that stops it. */
  limit(seconds: number | undefined): () => void {
    return seconds === undefined ? () => {} : this.#after(seconds * 1000, () => this.#timeOut(seconds));
  }

  dispose(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  #after(milliseconds: number, action: () => void): () => void {
    const timer = setTimeout(action, milliseconds);
    this.#timers.add(timer);
    return () => {
      clearTimeout(timer);
      this.#timers.delete(timer);
    };
  }

  #failAfter(milliseconds: number, error: () => Error): void {
    if (this.#doom) return;
    this.#doom = error;
    this.#after(milliseconds, () => this.#actions.end(error()));
  }

  #suspect(error: Error): void {
    if (!this.#doom) this.#doomIsSymptom = true;
    this.#failAfter(NEWS_OF_DEATH_MS, () => error);
  }

  #completeExchange(): void {
    const missing = this.#all.filter((rank) => this.#ranks[rank].cards.length === 0);
    if (missing.length === 0) {
      this.#actions.deliver(this.#all, { type: "cards", cards: this.#ranks.map(({ cards }) => cards.shift()) });
      return;
    }
    const gone = missing.find((rank) => this.#ranks[rank].exited);
    if (gone === undefined || missing.length === this.#all.length || this.#doom) return;
    this.fail(this.blame.leftEarly(gone, "before init() had settled, and other ranks wait for it there"));
  }

  #announce(rank: number, { sent, received }: RankStatus): void {
    const { announced, exited } = this.#ranks[rank];
    if (this.#closed || (announced && !exited)) return;
    this.#ranks[rank].announced = true;
    for (const peer of this.#all) {
      if (this.#ranks[peer].announced) continue;
      const taken = exited ? received[peer] : undefined;
      this.#actions.deliver([peer], { type: "peerEnded", rank, sent: sent[peer], taken });
    }
  }

  #judge(verdict: Verdict | undefined): void {
    if (verdict === undefined || this.#closed) return;
    if (verdict.kind === "finished") {
      this.#closed = true;
      this.#actions.deliver(this.#all, { type: "close" });
    } else if (!this.#ranks.every(({ returned }) => returned)) {
      const activities = this.#all.map((rank) => {
        const report = this.#census.latest(rank);
        return this.#plainActivity(rank) ?? (report ? describeIdle(report) : "is running");
      });
      const { code, message } = stuckError(verdict, activities, this.#hosts);
      this.fail(new JobError(code, message));
    }
  }

  #plainActivity(rank: number): string | undefined {
    const { exited, announced, returned } = this.#ranks[rank];
    if (exited) return "has exited";
    return announced || returned ? "has finished" : undefined;
  }

  #timeOut(seconds: number): void {
    const activities = this.#all.map((rank) => this.#plainActivity(rank));
    this.#failAfter(STATUS_WAIT_MS, () => {
      const known = activities.map((activity) => activity ?? "is computing, and does not return to the event loop");
      const message = `timed out after ${seconds} s\n${tabulateRanks(known, this.#hosts)}`;
      return new JobError("ERR_TUTTI_TIMEOUT", message, { status: 124 });
    });
    this.#onStatus = (rank, status): void => {
      const outside = this.#ranks[rank].cards.length > 0 ? "waits in init()" : "has not got through init()";
      activities[rank] ??= status
        ? describeStatus(status, "is in no call: it computes, or waits for a timer or I/O")
        : outside;
      if (!activities.includes(undefined)) this.#actions.end(this.#doom!());
    };
    this.#actions.deliver(this.#all, { type: "tellStatus" });
  }
}
