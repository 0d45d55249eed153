import type { Job } from "./job.ts";

/** The data commands, each loaded when it is used. A name of two words is a subcommand: "rough reducts". */
export const jobs: Readonly<Record<string, () => Promise<Job>>> = {
  intervals: async () => (await import("./intervals.ts")).default,
  tkd: async () => (await import("./tkd.ts")).default,
  "rough approximate": async () => (await import("./rough/approximate.ts")).default,
  "rough explain": async () => (await import("./rough/explain.ts")).default,
  "rough reducts": async () => (await import("./rough/reducts.ts")).default,
  "rough rules": async () => (await import("./rough/rules.ts")).default,
  preview: async () => (await import("./preview.ts")).default,
  capture: async () => (await import("./capture.ts")).default,
  describe: async () => (await import("./describe.ts")).default,
  export: async () => (await import("./export.ts")).default,
  count: async () => (await import("./count.ts")).default,
  classify: async () => (await import("./classify.ts")).default,
  "fuzzy query": async () => (await import("./fuzzy/query.ts")).default,
  "fuzzy migrate": async () => (await import("./fuzzy/migrate.ts")).default,
};
