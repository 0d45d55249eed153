// What the API sends and takes, shared by the server and its page. docs/serve.md describes it.
import type { ValueType } from "../../src/table/columns.ts";
import type { Option, OptionValue } from "../options.ts";
import type { Progress } from "../session/residents.ts";

export interface Upload {
  readonly id: string;
  readonly name: string;
  readonly bytes: number;
  readonly sha256: string;
  readonly received: string;
}

export interface DatasetColumn {
  readonly name: string;
  readonly type: ValueType;
  readonly missing: number;
}

export interface Dataset {
  readonly name: string;
  readonly rows: number;
  readonly bytes: number;
  readonly columns: readonly DatasetColumn[];
}

/** `problem` says why a dataset cannot be opened. */
export type ListedDataset =
  (Omit<Dataset, "columns"> & { readonly columnCount: number }) | { readonly name: string; readonly problem: string };

export interface ServedOption extends Option {
  /** As the command line and its messages write it. */
  readonly spelling: string;
  /** It says how to read a file, and means nothing for a dataset. */
  readonly reading: boolean;
}

export interface ServedCommand {
  readonly description: string;
  readonly options: Readonly<Record<string, ServedOption>>;
}

export interface Offer {
  readonly commands: Readonly<Record<string, ServedCommand>>;
  readonly maxUploadBytes: number;
}

export type Values = Readonly<Record<string, OptionValue>>;

/** Files are named `uploads/ID` or `datasets/NAME`, and an output by its format. */
export interface Submission {
  readonly command: string;
  readonly options: Values;
}

export interface RankLoad {
  readonly computeSeconds: number;
  /** For messages, and for slower ranks to finish. */
  readonly waitSeconds: number;
  readonly bytesSent: number;
}

export type JobState = "queued" | "running" | "done" | "failed" | "cancelled";

export interface JobStatus extends Submission {
  readonly id: string;
  readonly state: JobState;
  /** The names of the files and datasets that it works on. */
  readonly subjects: readonly string[];
  readonly commandLine: string;
  readonly submitted: string;
  readonly started?: string;
  readonly ended?: string;
  readonly progress?: Progress;
  readonly error?: string;
  readonly load?: readonly RankLoad[];
  /** The URL needs no token. */
  readonly result?: { readonly name: string; readonly bytes: number; readonly url: string };
}

export interface Outcome<Summary = unknown> {
  /** What the command prints with `--json`. */
  readonly summary: Summary;
  /** What it prints without. */
  readonly text: string;
  readonly abridged: boolean;
}

export type JobDetails = JobStatus & Partial<Outcome>;

export interface RankStatus extends RankLoad {
  readonly rank: number;
  readonly host: string;
  readonly pid: number;
  readonly memoryBytes: number;
}

export interface ClusterStatus {
  /** The loads are sums since the server started. */
  readonly ranks: readonly RankStatus[];
  readonly busy: boolean;
  readonly waiting: number;
  readonly restarts: number;
  /** Why there are no ranks at present. */
  readonly problem?: string;
}
