import { nameRanks } from "../../src/control/rank-report.ts";
import { openCluster } from "../hosts/cluster.ts";
import type { PlacementOptions } from "../session/options.ts";

export async function printPlacement(options: PlacementOptions, signal: AbortSignal): Promise<void> {
  const hosts = await openCluster({ ...options, dryRun: true }, { signal });
  for (const { name, ranks } of hosts) console.log(`${name}: ${nameRanks(ranks)}`);
}
