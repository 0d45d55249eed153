import { type NetworkOptions, parsePortRange } from "../src/control/network.ts";
import type { Options, OptionValues } from "./options.ts";

export const networkOptions = {
  transport: {
    type: "choice",
    choices: ["auto", "zeromq"],
    description: "auto uses shared memory within a host, and ZeroMQ between hosts",
  },
  interface: {
    type: "list",
    placeholder: "eth1,10.0.0.0/24",
    description: "interfaces or subnets for traffic between hosts (default: the best that connects)",
  },
  portRange: {
    type: "text",
    placeholder: "LOW-HIGH",
    description: "TCP ports to listen on, one for each rank of a host",
  },
  plaintext: { type: "flag", description: "do not encrypt traffic between hosts; for fast, trusted networks" },
} as const satisfies Options;

/** What every rank of a job gets. Each agent adds its host's private folder. */
export function chosenNetwork(options: OptionValues<typeof networkOptions>): NetworkOptions {
  return {
    transport: options.transport ?? "auto",
    interfaces: options.interface,
    portRange: options.portRange === undefined ? undefined : parsePortRange(options.portRange, "--port-range"),
    plaintext: options.plaintext,
  };
}
