import { InputError } from "../../src/control/errors.ts";
import { type Chart, withChart } from "../bench/chart.ts";
import type { CollectiveTiming } from "../bench/collectives.ts";
import { ARRAYS, OPERATIONS, type Operation } from "../bench/loops.ts";
import { parseSize, sizeLabel } from "../bench/sizes.ts";
import { launchJobs } from "../jobs/launch-jobs.ts";
import { placementOptions } from "../session/options.ts";
import { textTable } from "../text-table.ts";
import { defineCommand } from "./command.ts";
import { printPlacement } from "./dry-run.ts";
import { ProgressBar } from "./progress-bar.ts";

const figure = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });

function readOperations(names: readonly string[]): Operation[] {
  if (names.includes("all")) return [...OPERATIONS];
  return names.map((name) => {
    const operation = OPERATIONS.find((known) => known.toLowerCase() === name.toLowerCase().replaceAll("-", ""));
    if (operation) return operation;
    throw new InputError(`--operations takes all, or some of ${OPERATIONS.join(", ")}, not "${name}"`);
  });
}

function table(timings: readonly CollectiveTiming[]): string {
  const rows = timings.map(({ operation, bytes, microseconds, megabytesPerSecond, spread }) => [
    operation,
    bytes > 0 ? sizeLabel(bytes) : "",
    figure(microseconds),
    bytes > 0 ? figure(megabytesPerSecond) : "",
    `±${Math.round(100 * spread)}%`,
  ]);
  return textTable(["Call", "Size", "Latency µs", "MB/s", "Spread"], rows);
}

function latencyChart(title: string, timings: readonly CollectiveTiming[]): Chart {
  const sized = timings.filter(({ bytes }) => bytes > 0);
  return {
    title,
    x: { label: "Size", log: true, ticks: [...new Set(sized.map(({ bytes }) => bytes))], format: sizeLabel },
    y: { label: "Latency, µs", log: true, format: figure },
    series: [...new Set(sized.map(({ operation }) => operation))].map((name) => ({
      name,
      points: sized
        .filter(({ operation }) => operation === name)
        .map(({ bytes, microseconds }) => ({ x: bytes, y: microseconds })),
    })),
  };
}

export default defineCommand({
  description: "Measure the latency and bandwidth of each call on your hosts",
  examples: [
    "tutti bench collectives -n 2",
    "tutti bench collectives -f hosts --operations allreduce,barrier --sizes 8,4m --chart latency.svg",
  ],
  options: {
    operations: {
      type: "list",
      placeholder: "NAMES",
      default: ["pingpong", "broadcast", "allreduce", "alltoall"],
      description: `all, or some of ${OPERATIONS.join(", ")}`,
    },
    sizes: {
      type: "list",
      default: ["8", "1k", "64k", "1m", "16m"],
      description: "bytes in a rank's value, or in each part",
    },
    arrays: { type: "choice", choices: ARRAYS, default: "ordinary", description: "where results go" },
    repeats: { type: "integer", min: 1, default: 5, description: "timed batches of each call and size" },
    chart: { type: "output", description: "draw the latencies, as .svg" },
    json: { type: "flag", description: "print the figures as one JSON object" },
    ...placementOptions,
  },
  async run({ operations, sizes, arrays, repeats, chart, json, ...placement }, signal): Promise<void> {
    if (placement.dryRun) return printPlacement(placement, signal);
    const request = { operations: readOperations(operations), sizes: sizes.map(parseSize), arrays, repeats };
    const ranks = await launchJobs({ ...placement, signal }, { purpose: "bench" });
    const bar = new ProgressBar();
    try {
      if (ranks.size < 2) throw new InputError("timing messages takes two ranks or more: add -n 2");
      const hosts = [...new Set(ranks.hosts)];
      const title = `${ranks.size} ranks on ${hosts.length > 1 ? `${hosts.length} hosts` : "one host"}`;
      const measure = async (): Promise<CollectiveTiming[]> =>
        (await ranks.run("benchCollectives", request, { onProgress: bar.update }))[0];
      const timings = await withChart(chart, measure, (result) => latencyChart(title, result));
      bar.close();
      const note = "Ping-pong is one way, between the first rank and the last. MB/s is the size over the latency.";
      console.log(
        json
          ? JSON.stringify({ ranks: ranks.size, hosts, arrays, timings })
          : `${title}\n\n${table(timings)}\n\n${note}`,
      );
    } finally {
      bar.close();
      await ranks.close();
    }
  },
});
