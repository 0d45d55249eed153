import type { Bootstrap } from "./bootstrap.ts";
import type { RankStatus } from "./status.ts";

/** A rank's event loop has run dry: only a message can make it go on. */
export interface IdleReport {
  /** Its program has ended. If not, it is blocked. */
  readonly finished: boolean;
  readonly status: RankStatus;
}

/** What a supervisor may ask of its rank. */
export interface Supervised {
  status(): RankStatus;
  /** `rank` has finished, after sending us `sent` frames. If its process is gone, it took `taken` of ours. */
  peerEnded(rank: number, sent: number, taken?: number): void;
  /** Every rank has finished and no frame is under way. The process then ends by itself. */
  close(): void;
}

/** Whatever watches over a rank: Tutti's agent, a PMI server, or the process itself. It never holds the event loop. */
export interface Supervisor extends Bootstrap {
  /** Called once, when the world is open. */
  supervise(rank: Supervised): void;
  /** Called when the rank finishes, and twice a second for as long as it stays idle. */
  idle(report: IdleReport): void;
}
