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
  oversubscribe: { type: "flag", description: "allow more ranks than slots, up to a host's max_slots" },
  rsh: { type: "text", placeholder: "COMMAND", description: "log in with this command, such as ssh" },
  sshConfig: { type: "text", placeholder: "FILE", description: "ssh settings to use in place of ~/.ssh/config" },
  remoteNode: { type: "text", placeholder: "PATH", description: "where Node is on the hosts (default: look for it)" },
  remoteCache: {
    type: "text",
    placeholder: "DIR",
    description: "where hosts keep the code sent to them (default: ~/.cache/tutti)",
  },
  loginTimeout: {
    type: "integer",
    min: 1,
    placeholder: "SECONDS",
    description: "how long a host may stay silent while the job starts (default: 12)",
  },
} as const satisfies Options;

export type ClusterOptions = OptionValues<typeof clusterOptions>;
