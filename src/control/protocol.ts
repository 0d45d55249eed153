// Everything that ranks, agents and the launcher say to each other. None of it is a job's message.
import type { NetworkOptions, NetworkSettings } from "./network.ts";
import type { RecordedPart, RecordingLevel } from "./recording.ts";
import type { RankStatus } from "./status.ts";
import type { IdleReport } from "./supervisor.ts";

/** A rank reads orders from one descriptor and writes to another, which can then block: `exit` handlers need that. */
export const ORDERS_FD = 3;
export const REPORTS_FD = 4;

/** Where a local agent's process finds the launcher's standard input, to hand it to rank 0. */
export const LAUNCHER_STDIN_FD = 3;

/** Set for a rank, and taken away before its program runs: its children have no channel. */
export const HAS_CHANNEL = "TUTTI_CHANNEL";

export const HEARTBEAT_MS = 1000;
/** Counted in beats of the listener's own timer, so that a listener that was itself held up blames nobody. */
export const SILENT_BEATS_LIMIT = 10;

export type StreamName = "stdout" | "stderr";

export interface ErrorReport {
  readonly name: string;
  readonly message: string;
  readonly code?: string;
  /** As Node prints it: with the stack, the cause and other properties. */
  readonly text: string;
}

/** One of the user's own source files. */
export interface ProgramModule {
  readonly format: "module" | "commonjs";
  /** JavaScript, if the file is not. */
  readonly code?: string;
  /** The own file that each specifier stands for. */
  readonly imports: Readonly<Record<string, string>>;
}

export interface Program {
  readonly path: string;
  readonly modules: Readonly<Record<string, ProgramModule>>;
  /** The folders of the npm packages that the modules import. */
  readonly packages: readonly string[];
  /** A file on the launcher's machine that behaves the same, and starts faster since it needs no loader. */
  readonly bundle?: string;
  /** Nothing in it could open a TLS connection. */
  readonly withoutTls?: boolean;
}

/** Resident ranks call the exports of their program, or of the runtime's own data jobs if they have none. */
export type Task =
  | { readonly kind: "program"; readonly program: Program; readonly args: readonly string[] }
  // `purpose` shows in `ps`.
  | { readonly kind: "resident"; readonly program?: Program; readonly purpose: string; readonly withoutTls?: boolean };

/** The first thing that a rank reads. */
export interface Assignment {
  readonly rank: number;
  readonly hosts: readonly string[];
  readonly network: NetworkSettings;
  readonly task: Task;
  readonly recording?: RecordingLevel;
  /** Whether the launcher runs on another machine. */
  readonly remote: boolean;
  /** Variables that are meant for the rank's children, and would only have slowed its own start. */
  readonly lateEnv: Start["env"];
}

export type FileRequest =
  | { readonly call: "stat" | "list" | "open" | "create"; readonly path: string }
  | { readonly call: "read"; readonly handle: number; readonly position: number; readonly length: number }
  | { readonly call: "write"; readonly handle: number; readonly bytes: Uint8Array }
  | { readonly call: "commit"; readonly handle: number; readonly revision?: object }
  | { readonly call: "close" | "discard"; readonly handle: number };

export type Order =
  | { readonly type: "cards"; readonly cards: readonly unknown[] }
  | { readonly type: "peerEnded"; readonly rank: number; readonly sent: number; readonly taken?: number }
  | { readonly type: "close" }
  | { readonly type: "tellStatus" }
  // Inputs and results stay serialised on their way.
  | { readonly type: "job"; readonly name: string; readonly input: Uint8Array }
  | { readonly type: "retire" }
  | { readonly type: "fileReply"; readonly id: number; readonly value?: unknown; readonly error?: ErrorReport };

export type Report =
  | { readonly type: "card"; readonly card: unknown }
  // `wakes` counts the `job` and `retire` orders that the rank has had, which tells a stale report from a fresh one.
  | { readonly type: "idle"; readonly report: IdleReport; readonly wakes: number }
  // The answer to `tellStatus`. There is no status before `init()` has settled.
  | { readonly type: "status"; readonly status?: RankStatus }
  | { readonly type: "exiting"; readonly status: RankStatus }
  | { readonly type: "threw"; readonly error: ErrorReport }
  | { readonly type: "fault"; readonly error: ErrorReport }
  | { readonly type: "abort"; readonly code: number }
  | { readonly type: "recorded"; readonly part: RecordedPart }
  | { readonly type: "progress"; readonly stage: string; readonly fraction: number }
  | { readonly type: "result"; readonly value: Uint8Array }
  | { readonly type: "jobFailed"; readonly error: ErrorReport }
  | { readonly type: "file"; readonly id: number; readonly request: FileRequest };

export interface Start {
  readonly type: "start";
  /** Marks every process of the job, in the variable `TUTTI_JOB`. */
  readonly job: string;
  readonly ranks: readonly number[];
  readonly hosts: readonly string[];
  readonly network: NetworkOptions;
  readonly task: Task;
  readonly recording?: RecordingLevel;
  readonly remote: boolean;
  /** The folder under which a remote host has copies of the program's files. */
  readonly mirror?: string;
  /** Set on top of the agent's own variables. */
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly cwd: string;
  /** If not, a host that lacks `cwd` uses the folder that its agent starts in. */
  readonly cwdRequired: boolean;
  readonly stdin: boolean;
}

export type ToAgent =
  | Start
  | { readonly type: "heartbeat" }
  | { readonly type: "deliver"; readonly ranks: readonly number[]; readonly order: Order }
  // Without bytes, the end of the input.
  | { readonly type: "stdin"; readonly bytes?: Uint8Array }
  | { readonly type: "outputFlow"; readonly flowing: boolean }
  | { readonly type: "suspend"; readonly suspended: boolean }
  // Ends the ranks, and whatever they started. Without a signal, the job has succeeded.
  | { readonly type: "stop"; readonly signal?: NodeJS.Signals };

export type FromAgent =
  | { readonly type: "heartbeat" }
  | { readonly type: "report"; readonly rank: number; readonly report: Report }
  | { readonly type: "output"; readonly rank: number; readonly stream: StreamName; readonly bytes: Uint8Array }
  | { readonly type: "stdinTaken"; readonly length: number }
  // Follows all of the rank's reports and output.
  | { readonly type: "ended"; readonly rank: number; readonly code: number | null; readonly signal: string | null }
  | { readonly type: "cannotStart"; readonly error: ErrorReport };
