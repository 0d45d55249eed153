import type { NetworkSettings } from "./network.ts";
import type { RecordingSink } from "./recording.ts";

/** What a rank needs from whatever started it, be that Tutti's agent, a PMI server or nothing at all. */
export interface Bootstrap {
  readonly rank: number;
  /** Each rank's host. Ranks with the same name share a machine. */
  readonly hosts: readonly string[];
  readonly network: NetworkSettings;
  /** Set for `--profile` and `--trace`. */
  readonly recording?: RecordingSink;
  /** An allgather of small JSON values, for use before the transports are up. All ranks call it equally often. */
  exchange<Card>(card: Card): Promise<Card[]>;
  /** Ends the job because of a fault that the program may not catch, such as mismatched collectives. */
  fail(error: Error): void;
  /** Ends the job with this exit status. */
  abort(code: number): never;
}
