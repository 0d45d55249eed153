import type { Shipment } from "../remote/cargo.ts";
import type { RemoteAgent } from "../remote/remote-host.ts";
import { type Host, listHosts } from "./hosts.ts";
import type { ClusterOptions } from "./options.ts";
import { candidates, place } from "./placement.ts";

export type { RemoteAgent, Shipment };

export interface PlacedHost {
  /** Unique in the job. */
  readonly name: string;
  /** Ascending, and never empty. */
  readonly ranks: readonly number[];
  /** Absent for this machine, whose agent the caller starts, and in a dry run. */
  readonly agent?: RemoteAgent;
}

export interface ClusterRequest {
  /** Called only if a host is remote. */
  readonly shipment?: () => Promise<Shipment>;
  readonly signal?: AbortSignal;
}

/**
 * Places the ranks, and starts an agent on each remote host that gets any. A failure leaves nothing open.
 * A dry run starts none, and logs in only to count the cores of hosts that have no slots written down.
 */
export async function openCluster(
  options: ClusterOptions & { readonly dryRun?: boolean },
  { shipment, signal }: ClusterRequest,
): Promise<PlacedHost[]> {
  const hosts = await listHosts(options);
  const remote = candidates(hosts, options).filter((host) => !host.local);
  const uncounted = remote.filter((host) => (options.perHost ?? host.slots) === undefined);
  if (uncounted.length === 0) {
    const placement = await place(hosts, options, () => Promise.reject(new Error("all slots are known")));
    if (options.dryRun || remote.length === 0) return byHost(placement);
  }

  const { Logins } = await import("./logins.ts");
  const logins = options.dryRun
    ? await Logins.open(uncounted, options, { signal })
    : await Logins.open(remote, options, { signal, supply: { shipment } });
  try {
    const placement = await place(hosts, options, (host) => logins.cores(host));
    const agents = await logins.startAgents(options.dryRun ? [] : remote.filter((host) => placement.includes(host)));
    return byHost(placement, agents);
  } catch (error) {
    logins.close();
    throw error;
  }
}

function byHost(placement: readonly Host[], agents?: ReadonlyMap<Host, RemoteAgent>): PlacedHost[] {
  const ranks = new Map(placement.map((host): [Host, number[]] => [host, []]));
  for (const [rank, host] of placement.entries()) ranks.get(host)!.push(rank);
  return [...ranks].map(([host, own]) => ({ name: host.label, ranks: own, agent: agents?.get(host) }));
}
