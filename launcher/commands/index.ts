import { jobs } from "../jobs/index.ts";
import type { Command } from "./command.ts";

const dataCommands = Object.keys(jobs).map((name) => [
  name,
  async (): Promise<Command> => (await import("./data.ts")).dataCommand(name, await jobs[name]()),
]);

/** Each is loaded when it is used. A name of two words is a subcommand: "bench speedup". */
export const commands: Readonly<Record<string, () => Promise<Command>>> = {
  run: async () => (await import("./run.ts")).default,
  doctor: async () => (await import("./doctor.ts")).default,
  "bench collectives": async () => (await import("./bench-collectives.ts")).default,
  "bench speedup": async () => (await import("./bench-speedup.ts")).default,
  ...Object.fromEntries(dataCommands),
  serve: async () => (await import("./serve.ts")).default,
};
