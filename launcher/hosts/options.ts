import type { Options, OptionValues } from "../options.ts";

/** Every command loads this file, so it imports nothing else. */
export const clusterOptions = {
  ranks: {
    type: "integer",
    short: "n",
    min: 1,
    description: "how many ranks to start, also -np (default: every slot)",
  },
  hostfile: { type: "text", short: "f", placeholder: "FILE", description: "the hosts and their slots" },
  host: { type: "text", short: "H", placeholder: "a:2,b", description: "hosts, each with its slots" },
  perHost: { type: "integer", min: 1, description: "ranks on each host" },
  mapBy: { type: "choice", choices: ["slot", "node"], description: "fill each host in turn, or deal ranks round" },
} as const satisfies Options;

export type ClusterOptions = OptionValues<typeof clusterOptions>;
