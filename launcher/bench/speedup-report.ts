import { textTable } from "../text-table.ts";
import type { Chart, Series } from "./chart.ts";
import type { Measurement } from "./speedup.ts";

export function speedupTable(measurements: readonly Measurement[]): string {
  const percent = (fraction: number | null): string => (fraction === null ? "-" : `${Math.round(100 * fraction)}%`);
  const header = ["Ranks", "Seconds", "Spread", "Speedup", "Efficiency", "Serial", "Start-up", "Compute", "Waiting"];
  const rows = measurements.map((row) => [
    `${row.aboveCores ? "*" : ""}${row.ranks}`,
    row.seconds.toFixed(3),
    row.spread === null ? "-" : `±${percent(row.spread)}`,
    row.speedup.toFixed(2),
    percent(row.efficiency),
    percent(row.serialFraction),
    ...[row.startSeconds, row.computeSeconds, row.waitSeconds].map((seconds) => seconds.toFixed(3)),
  ]);
  return textTable(header, rows, 0);
}

/** One line for each experiment, all over the same rank counts, beside the ideal. */
export function speedupChart(title: string, experiments: Record<string, readonly Measurement[]>): Chart {
  const [first] = Object.values(experiments);
  const counts = first.map(({ ranks }) => ranks);
  const lines = Object.entries(experiments).map(([name, measurements]): Series => {
    const baseline = measurements[0].seconds;
    const points = measurements.map(({ ranks, speedup, fastest, slowest, aboveCores }) => ({
      x: ranks,
      y: speedup,
      range: [baseline / slowest, baseline / fastest] as const,
      hollow: aboveCores,
    }));
    return { name, points };
  });
  return {
    title,
    note: `Bars span the repeats.${first.some(({ aboveCores }) => aboveCores) ? " Rings mark more ranks than cores." : ""}`,
    x: { label: "Ranks", ticks: counts, format: String },
    y: { label: `Speedup over ${counts[0] === 1 ? "one rank" : `${counts[0]} ranks`}` },
    series: [{ name: "ideal", dashed: true, points: counts.map((x) => ({ x, y: x / counts[0] })) }, ...lines],
  };
}
