// Arman's experiment of 2007, 10,000 to 50,000 intervals on one to four ranks, and a size that is large enough to scale.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { lineChart } from "../../launcher/bench/chart.ts";
import type { Measurement } from "../../launcher/bench/speedup.ts";
import { speedupChart, speedupTable } from "../../launcher/bench/speedup-report.ts";
import { type Bench, dataFile, RESULTS, runCommand, tutti } from "../frame/index.ts";

const PUBLISHED_SIZES = [10_000, 20_000, 30_000, 40_000, 50_000];
const TRANSPORTS = { auto: "shared memory", zeromq: "ZeroMQ" };

/** About ten of them overlap at any point. */
function uniformIntervals(rows: number): Promise<string> {
  return dataFile(`intervals-uniform-${rows}.csv`, function* (random) {
    yield "start,end";
    for (let row = 0; row < rows; row++) {
      const start = Math.floor(random() * rows * 50);
      yield `${start},${start + Math.floor(random() * 1000)}`;
    }
  });
}

export default async function intervalSpeedup(bench: Bench): Promise<void> {
  for (const [transport, transportName] of Object.entries(TRANSPORTS)) {
    const experiments: Record<string, Measurement[]> = {};
    for (const rows of [...PUBLISHED_SIZES, bench.scaled(10_000_000)]) {
      const size = `${rows.toLocaleString("en")} intervals`;
      const title = `${size}, ${transportName}`;
      if (!bench.matches(title)) continue;
      const file = await uniformIntervals(rows);
      if (bench.settings.prepare) continue;
      const settings = ["--json", "--ranks", "1,2,3,4", "--repeats", Math.max(1, bench.settings.repeats)];
      const { stdout } = await runCommand(
        tutti("bench", "speedup", ...settings, "--", "intervals", file, "--transport", transport),
      );
      experiments[size] = JSON.parse(stdout).measurements;
      bench.note(`### ${title}\n\n${speedupTable(experiments[size])}`);
    }
    if (Object.keys(experiments).length === 0) continue;
    const chart = await lineChart(speedupChart(`Maximal interval groups over ${transportName}`, experiments));
    await writeFile(join(RESULTS, `interval-speedup-${transport}.svg`), chart);
  }
}
