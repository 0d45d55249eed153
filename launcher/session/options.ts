import { clusterOptions } from "../hosts/options.ts";
import { networkOptions } from "../network.ts";
import type { Options, OptionValues } from "../options.ts";

/** Taken by everything that starts ranks. */
export const placementOptions = {
  ...clusterOptions,
  ...networkOptions,
  env: {
    type: "repeated",
    long: "x",
    placeholder: "VAR[=value]",
    description: "give the ranks a variable; without a value, the one that it has here",
  },
  timeout: {
    type: "number",
    min: 0.001,
    max: 2_000_000,
    placeholder: "SECONDS",
    description: "end the job after this long, and say what each rank was doing",
  },
  profile: { type: "flag", description: "afterwards, print each rank's compute time, waiting time and bytes" },
  profileJson: { type: "text", placeholder: "FILE", description: "write those figures, as .json" },
  trace: { type: "text", placeholder: "FILE", description: "write every call on one timeline, as .json for Perfetto" },
  dryRun: { type: "flag", description: "show where the ranks would run, and start none" },
} as const satisfies Options;

/** Taken where the ranks run a user's code. */
export const processOptions = {
  wdir: { type: "text", placeholder: "DIR", description: "the ranks' working folder" },
  tagOutput: { type: "flag", description: "start each line of output with its rank" },
  outputDir: { type: "text", placeholder: "DIR", description: "also keep each rank's output in files there" },
} as const satisfies Options;

export type PlacementOptions = OptionValues<typeof placementOptions>;

export interface SessionOptions extends PlacementOptions, OptionValues<typeof processOptions> {
  /** Ends the ranks. */
  readonly signal?: AbortSignal;
  /** Where the ranks' output goes, if not to this process's own. */
  readonly stdout?: NodeJS.WritableStream;
  readonly stderr?: NodeJS.WritableStream;
}
