import { textTable } from "../../launcher/text-table.ts";
import { type Contender, type Timing, timeCommands } from "./commands.ts";

export interface Settings {
  /** Run only the cases whose title matches. */
  cases?: RegExp;
  /** Run only the contenders whose name matches. */
  only?: RegExp;
  scale: number;
  repeats: number;
  /** Make the data, and time nothing. */
  prepare?: boolean;
}

export type Suite = (bench: Bench) => Promise<void>;

/** Three significant digits, or a dash for NaN. */
export function figure(value: number): string {
  if (Number.isNaN(value)) return "-";
  return value >= 99.95 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}

function timingRow({ name, absent, seconds, spread, peakBytes }: Timing, baseline: number): string[] {
  if (absent.length > 0) return [name, `absent: ${absent.join(", ")}`];
  const percent = Number.isNaN(spread) ? "-" : `±${Math.round(100 * spread)}%`;
  return [name, figure(seconds), percent, figure(peakBytes / 2 ** 20 || NaN), (seconds / baseline).toFixed(2)];
}

/** What a suite is handed: the user's choices, and the one way to print results. */
export class Bench {
  /** Everything printed, in Markdown. */
  readonly report: string[] = [];

  constructor(readonly settings: Settings) {}

  /** A number of rows or rounds, as `--scale` has changed it. */
  scaled(size: number): number {
    return Math.max(1, Math.round(size * this.settings.scale));
  }

  /** Whether a case that does its own timing should run. */
  wants(title: string): boolean {
    return this.matches(title) && !this.settings.prepare;
  }

  /**
   * One case: times whole commands and prints them, with each time as a ratio to the first. `contenders` is called only
   * if the case is wanted, so make its data there. A case that is left out gives no timings.
   */
  async compare(title: string, contenders: () => Promise<Contender[]> | Contender[]): Promise<Timing[]> {
    if (!this.matches(title)) return [];
    const chosen = (await contenders()).filter(({ name }) => this.settings.only?.test(name) ?? true);
    if (this.settings.prepare || chosen.length === 0) return [];
    const timings = await timeCommands(chosen, this.settings.repeats);
    const rows = timings.map((timing) => timingRow(timing, timings[0].seconds));
    this.table(title, ["", "Seconds", "Spread", "Peak MiB", "Ratio"], rows);
    return timings;
  }

  /** The first `labels` columns align left. */
  table(title: string, header: readonly string[], rows: readonly (readonly string[])[], labels: number = 1): void {
    this.note(`### ${title}\n\n${textTable(header, rows, labels)}`);
  }

  note(text: string): void {
    this.report.push(text);
    console.log(`${text}\n`);
  }

  /** Whether `--cases` lets a case through, if only to make its data. */
  matches(title: string): boolean {
    return this.settings.cases?.test(title) ?? true;
  }
}
