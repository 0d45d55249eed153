import { soloWorld } from "../../src/comm/world.ts";
import { InputError, TuttiError } from "../../src/control/errors.ts";
import { checkOutput, writeTable } from "../../src/table/index.ts";
import { withChart } from "../bench/chart.ts";
import { type Measurement, measureSpeedup, type Outcome } from "../bench/speedup.ts";
import { speedupChart, speedupTable } from "../bench/speedup-report.ts";
import { openCluster } from "../hosts/cluster.ts";
import { jobs } from "../jobs/index.ts";
import type { PlacementOptions } from "../session/options.ts";
import { defineCommand } from "./command.ts";
import { parseCommandLine } from "./parser.ts";
import { ProgressBar } from "./progress-bar.ts";

interface Subject {
  commandWith(...options: string[]): string[];
  placement: PlacementOptions;
  inputs: string[];
  output?: string;
}

async function readSubject(words: readonly string[]): Promise<Subject> {
  const names = ["run", ...Object.keys(jobs)].map((name) => name.split(" "));
  const name = names.find((parts) => parts.every((part, index) => part === words[index]));
  if (!name) throw new InputError(`after -- name what to time: ${names.map((parts) => parts.join(" ")).join(", ")}`);
  const { command, options } = await parseCommandLine(words);
  const placement = options as PlacementOptions;
  const pathsOf = (type: string): string[] =>
    Object.entries(options).flatMap(([key, value]) => (command.options[key].type === type ? `${value}` : []));
  if (placement.ranks !== undefined) throw new InputError("give the rank counts with --ranks, and leave out -n");
  if (placement.profileJson !== undefined) throw new InputError("leave out --profile-json; --json has those figures");
  if (pathsOf("input").includes("-"))
    throw new InputError("the command runs many times, so it cannot read standard input");
  return {
    commandWith: (...more) => words.toSpliced(name.length, 0, ...more),
    placement,
    inputs: pathsOf("input"),
    output: pathsOf("output")[0],
  };
}

function readCounts(given: readonly string[] | undefined, cores: number): number[] {
  const powersOfTwo = Array.from({ length: Math.log2(cores) + 1 }, (_, exponent) => 2 ** exponent);
  const counts = given?.map(Number) ?? [...powersOfTwo, cores];
  if (!counts.every((count) => Number.isInteger(count) && count > 0)) {
    throw new InputError(`--ranks must be whole numbers from 1, such as 1,2,4, not ${given}`);
  }
  return [...new Set(counts)].sort((a, b) => a - b);
}

function readPattern(text: string | undefined): RegExp | undefined {
  try {
    return text === undefined ? undefined : new RegExp(text);
  } catch (error) {
    throw new InputError(`--ignore: ${(error as Error).message}`);
  }
}

function writeMeasurements(path: string, measurements: Measurement[], inputs: string[]): Promise<number> {
  const names = Object.keys(measurements[0]) as (keyof Measurement)[];
  const columns = names.map((name) => measurements.map((measurement) => measurement[name]));
  return writeTable(soloWorld().comm, path, names, [columns], { inputs });
}

function describe({ measurements, difference }: Outcome, cores: number, checked: boolean): string {
  return [
    `${speedupTable(measurements)}\n`,
    "Serial is the Karp-Flatt fraction: if it grows with the ranks, the cost of coordinating them does.",
    "Start-up, compute and waiting are the ranks' mean seconds in one more run.",
    ...(measurements.some(({ aboveCores }) => aboveCores) ? [`* More ranks than the ${cores} cores.`] : []),
    ...(checked && !difference ? ["Every run gave the same result."] : []),
  ].join("\n");
}

export default defineCommand({
  description: "Time a program or a data command on several numbers of ranks",
  examples: [
    "tutti bench speedup --ranks 1,2,4 -- run pi.ts",
    "tutti bench speedup --output speedup.csv --chart speedup.svg -- intervals reads.bed -f hosts",
  ],
  options: {
    command: {
      type: "repeated",
      positional: true,
      required: true,
      description: "what would follow `tutti`, with its placement but no -n",
    },
    ranks: {
      type: "list",
      placeholder: "1,2,4",
      description: "the rank counts (default: powers of two, up to every slot)",
    },
    warmUp: { type: "integer", min: 0, default: 1, description: "untimed runs at each count" },
    repeats: { type: "integer", min: 1, default: 5, description: "timed runs at each count" },
    check: { type: "toggle", default: true, description: "fail unless every run gives the same result" },
    tolerance: { type: "number", min: 0, default: 1e-9, description: "the relative difference allowed between floats" },
    ignore: { type: "text", placeholder: "PATTERN", description: "leave lines that match out of the check" },
    output: { type: "output", short: "o", description: "write the figures, as .csv or .jsonl" },
    chart: { type: "output", description: "draw the speedup, as .svg" },
    json: { type: "flag", description: "print the figures as one JSON object" },
  },
  async run({ command, ranks, warmUp, repeats, check, tolerance, ignore, output, chart, json }, signal): Promise<void> {
    const { commandWith, placement, inputs, output: written } = await readSubject(command);
    if (output !== undefined) await checkOutput(output, { inputs });
    const hosts = await openCluster({ ...placement, dryRun: true }, { signal });
    const cores = hosts.reduce((total, host) => total + host.ranks.length, 0);
    const experiment = {
      commandWith,
      counts: readCounts(ranks, cores),
      cores,
      warmUp,
      repeats,
      check: check ? { tolerance, ignore: readPattern(ignore), output: written } : undefined,
    };

    const bar = new ProgressBar();
    const outcome = await withChart(
      chart,
      () =>
        measureSpeedup(experiment, signal, (fraction) => bar.update({ stage: "timing", fraction })).finally(() =>
          bar.close(),
        ),
      ({ measurements }) => speedupChart(`tutti ${command.join(" ")}`, { measured: measurements }),
    );
    const { measurements, difference } = outcome;
    if (output !== undefined) await writeMeasurements(output, measurements, inputs);
    const sameResult = check ? difference === undefined : null;
    console.log(
      json ? JSON.stringify({ command, cores, repeats, sameResult, measurements }) : describe(outcome, cores, check),
    );
    if (difference === undefined) return;
    const advice =
      "--tolerance allows for rounding, --ignore leaves out lines such as timings, and --no-check compares nothing";
    throw new TuttiError("ERR_TUTTI_BENCH", `the results differ:\n${difference}\n${advice}`);
  },
});
