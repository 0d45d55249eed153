import { Ranks } from "../launch.ts";
import type { SessionOptions } from "../session/options.ts";

export type JobRanks = Ranks<typeof import("./on-rank.ts")>;

export interface JobNeeds {
  /** Shows in `ps`. Ranks with the same purpose share the code that V8 has compiled for it. */
  readonly purpose?: string;
  /** The descriptor that rank 0 reads as "-". */
  readonly stdin?: number;
  readonly tls?: boolean;
}

/** Resident ranks for the data jobs: `ranks.run("runJob", { name, options })`. */
export function launchJobs(options: SessionOptions, { purpose = "jobs", stdin, tls }: JobNeeds): Promise<JobRanks> {
  return Ranks.start(options, { task: async () => ({ kind: "resident", purpose, withoutTls: !tls }), stdin });
}
