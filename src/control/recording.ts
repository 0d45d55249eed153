// What a rank records of itself for `--profile` and `--trace`. Times are in milliseconds.

export type RecordingLevel = "profile" | "trace";

export interface CallEvent {
  readonly name: string;
  readonly communicator: string;
  /** Since the rank joined the job. */
  readonly start: number;
  readonly duration: number;
  /** Peers, tag, root, op and sizes. */
  readonly details: Readonly<Record<string, string | number>>;
}

export interface Totals {
  /** When the rank joined the job, by its host's clock. */
  readonly joinedAt: number;
  readonly elapsed: number;
  /** Time inside calls, and asleep while one was pending. */
  readonly wait: number;
  readonly calls: number;
  readonly bytesSent: number;
  readonly bytesReceived: number;
}

export interface RecordedPart {
  /** So far. */
  readonly totals: Totals;
  /** Those that have settled since the last part. */
  readonly events: readonly CallEvent[];
  /** Those that have not settled yet. */
  readonly open: readonly CallEvent[];
}

export interface RecordingSink {
  readonly level: RecordingLevel;
  write(part: RecordedPart): void;
}
