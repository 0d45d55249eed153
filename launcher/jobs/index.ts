import type { Job } from "./job.ts";

/** The data commands, each loaded when it is used. A name of two words is a subcommand: "rough reducts". */
export const jobs: Readonly<Record<string, () => Promise<Job>>> = {
  intervals: async () => (await import("./intervals.ts")).default,
  tkd: async () => (await import("./tkd.ts")).default,
};
