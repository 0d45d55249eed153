import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { encode, onMessages, readMessageSync } from "./channel.ts";
import { onFatalError, reportError } from "./error-report.ts";
import type { NetworkSettings } from "./network.ts";
import { type Assignment, ORDERS_FD, type Order, REPORTS_FD, type Report } from "./protocol.ts";
import type { RecordingSink } from "./recording.ts";
import type { IdleReport, Supervised, Supervisor } from "./supervisor.ts";

/** A rank's end of the channel to its agent. It is open before the program starts. */
export class AgentLink implements Supervisor {
  readonly assignment = readMessageSync<Assignment>(ORDERS_FD);
  readonly rank = this.assignment.rank;
  readonly hosts = this.assignment.hosts;
  readonly network: NetworkSettings = this.assignment.network;
  readonly recording: RecordingSink | undefined = this.assignment.recording && {
    level: this.assignment.recording,
    write: (part) => this.report({ type: "recorded", part }),
  };
  /** Gets the orders that are meant for a resident rank. */
  onOrder: (order: Order) => void = () => {};

  readonly #orders = new Socket({ fd: ORDERS_FD, writable: false });
  readonly #exchanges: ((cards: readonly unknown[]) => void)[] = [];
  readonly #endedEarly: Parameters<Supervised["peerEnded"]>[] = [];
  #supervised: Supervised | undefined;
  #holds = 0;
  #wakes = 0;

  constructor() {
    onMessages<Order>(this.#orders, (order) => this.#obey(order));
    this.#orders.unref();
    this.#orders.on("error", () => {}).on("close", () => process.exit(1));
    onFatalError((error) => {
      this.report({ type: "threw", error: reportError(error) });
      process.exit(1);
    });
  }

  report(report: Report): void {
    try {
      writeFileSync(REPORTS_FD, encode(report));
    } catch (error) {
      // The agent is gone, and this process is about to be ended.
      if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    }
  }

  /** Keeps the rank from being idle until the launcher has answered. */
  async awaiting<T>(answer: Promise<T>): Promise<T> {
    if (this.#holds++ === 0) this.#orders.ref();
    try {
      return await answer;
    } finally {
      if (--this.#holds === 0) this.#orders.unref();
    }
  }

  exchange<Card>(card: Card): Promise<Card[]> {
    this.report({ type: "card", card });
    return this.awaiting(new Promise((resolve) => this.#exchanges.push((cards) => resolve(cards as Card[]))));
  }

  fail(error: Error): void {
    this.report({ type: "fault", error: reportError(error) });
    process.exit(1);
  }

  abort(code: number): never {
    this.report({ type: "abort", code });
    process.exit(code);
  }

  supervise(rank: Supervised): void {
    this.#supervised = rank;
    process.on("exit", this.#reportExit);
    for (const news of this.#endedEarly) rank.peerEnded(...news);
  }

  idle(report: IdleReport): void {
    this.report({ type: "idle", report, wakes: this.#wakes });
  }

  readonly #reportExit = (): void => this.report({ type: "exiting", status: this.#supervised!.status() });

  #obey(order: Order): void {
    switch (order.type) {
      case "cards":
        this.#exchanges.shift()!(order.cards);
        break;
      case "peerEnded":
        if (this.#supervised) this.#supervised.peerEnded(order.rank, order.sent, order.taken);
        else this.#endedEarly.push([order.rank, order.sent, order.taken]);
        break;
      case "close":
        process.off("exit", this.#reportExit);
        this.#supervised!.close();
        break;
      case "tellStatus":
        this.report({ type: "status", status: this.#supervised?.status() });
        break;
      default:
        if (order.type === "job" || order.type === "retire") this.#wakes++;
        this.onOrder(order);
    }
  }
}
