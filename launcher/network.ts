import type { NetworkOptions } from "../src/control/network.ts";
import type { Options, OptionValues } from "./options.ts";

export const networkOptions = {
  transport: {
    type: "choice",
    choices: ["auto", "zeromq"],
    description: "auto uses shared memory within a host, and ZeroMQ between hosts",
  },
} as const satisfies Options;

/** What every rank of a job gets. Each agent adds its host's private folder. */
export function chosenNetwork(options: OptionValues<typeof networkOptions>): NetworkOptions {
  return { transport: options.transport ?? "auto" };
}
