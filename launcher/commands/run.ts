import { startProgram } from "../run-program.ts";
import { placementOptions, processOptions } from "../session/options.ts";
import { defineCommand } from "./command.ts";
import { printPlacement } from "./dry-run.ts";
import { suspendTogether } from "./signals.ts";

export default defineCommand({
  description: "Run a TypeScript or JavaScript program as ranked processes",
  examples: ["tutti run -n 4 pi.ts", "tutti run -f hosts --tag-output -x DEBUG=1 simulate.ts --steps 100"],
  options: {
    program: { type: "input", positional: true, required: true, description: "the file that every rank runs" },
    args: { type: "repeated", positional: true, placeholder: "ARG", description: "arguments for the program" },
    ...placementOptions,
    ...processOptions,
  },
  async run({ program, args = [], ...options }, signal): Promise<void> {
    if (options.dryRun) return printPlacement(options, signal);
    const session = await startProgram(program, args, { ...options, signal }, 0);
    suspendTogether(session);
    await session.done;
  },
});
