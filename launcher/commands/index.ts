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

/** What the commands that share a first word are for. */
export const groups: Readonly<Record<string, string>> = {
  bench: "Time your hosts' collectives, or a program's speedup",
  fuzzy: "Query tables whose rows and values are only possible, and move them to and from HBase",
  rough: "Find rough-set approximations, reducts and rules of a table with gaps",
};
