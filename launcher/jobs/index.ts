import type { Job } from "./job.ts";

/** The data commands, each loaded when it is used. A name of two words is a subcommand: "rough reducts". */
export const jobs: Readonly<Record<string, () => Promise<Job>>> = {
  intervals: async () => (await import("./intervals.ts")).default,
  tkd: async () => (await import("./tkd.ts")).default,
  "rough approximate": async () => (await import("./rough/approximate.ts")).default,
  "rough explain": async () => (await import("./rough/explain.ts")).default,
  "rough reducts": async () => (await import("./rough/reducts.ts")).default,
  "rough rules": async () => (await import("./rough/rules.ts")).default,
};
