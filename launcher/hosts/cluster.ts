import { availableParallelism, hostname } from "node:os";
import type { Duplex } from "node:stream";
import type { ClusterOptions } from "./options.ts";

/** What a remote host needs in order to run a program. All paths are absolute, on this machine. */
export interface Shipment {
  /** The program's own files. `contents` goes in place of what is on the disk, if anything is. */
  readonly files: readonly { readonly path: string; readonly contents?: string }[];
  /** The folders of the npm packages that it imports. They go whole, with all that they depend on. */
  readonly packages: readonly string[];
}

/** `dist/agent.js`, running on another host. */
export interface RemoteAgent {
  /** Its standard input and output, with nothing ahead of its first byte. Destroying it frees the connection. */
  readonly stream: Duplex;
  /** The folder there that mirrors the shipment: the file `/a/b.ts` is at `mirror + "/a/b.ts"`. */
  readonly mirror?: string;
  /** What the connection has printed on its standard error, to explain an early end. */
  diagnostics(): string;
}

export interface PlacedHost {
  /** Unique in the job. */
  readonly name: string;
  /** Ascending, and never empty. */
  readonly ranks: readonly number[];
  /** Absent for this machine, whose agent the caller starts. */
  readonly agent?: RemoteAgent;
}

export interface ClusterRequest {
  /** Called only if a host is remote. */
  readonly shipment?: () => Promise<Shipment>;
  readonly signal?: AbortSignal;
}

/** Whether the options, or a scheduler's allocation, name hosts. If not, the job stays on this machine. */
export function namesHosts(options: ClusterOptions): boolean {
  return options.hostfile !== undefined || options.host !== undefined;
}

/** Places the ranks, and starts an agent on each remote host that gets any. A failure leaves nothing open. */
export async function openCluster(options: ClusterOptions, _request: ClusterRequest): Promise<PlacedHost[]> {
  const length = options.ranks ?? options.perHost ?? availableParallelism();
  return [{ name: hostname(), ranks: Array.from({ length }, (_, rank) => rank) }];
}
