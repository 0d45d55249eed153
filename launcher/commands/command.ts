import type { Options, OptionValues } from "../options.ts";

export interface Command<Os extends Options = Options> {
  readonly description: string;
  /** Whole command lines, for `--help`. */
  readonly examples: readonly string[];
  readonly options: Os;
  /** Gives the exit status, or nothing for 0. `signal` aborts on Ctrl-C, SIGTERM and SIGHUP. */
  run(options: OptionValues<Os>, signal: AbortSignal): Promise<number | undefined> | Promise<void>;
}

export function defineCommand<const Os extends Options>(command: Command<Os>): Command {
  return command as unknown as Command;
}
