import type { VNode } from "preact";
import { figure } from "../format.ts";

export interface Bar {
  readonly label: string;
  readonly count: number;
  /** A class of the style sheet. */
  readonly tone?: string;
}

export function share(part: number, whole: number): string {
  return `${whole > 0 ? (100 * part) / whole : 0}%`;
}

/** A list of counts, each with a bar. `most` is the count that fills a row. */
export function Bars({ bars, most }: { bars: readonly Bar[]; most?: number }): VNode {
  const longest = most ?? Math.max(...bars.map(({ count }) => count));
  return (
    <ul class="bars">
      {bars.map(({ label, count, tone = "" }, at) => (
        <li key={at}>
          <span title={label}>{label}</span>
          <span class="track">{count > 0 && <i class={tone} style={{ width: share(count, longest) }} />}</span>
          <span class="figure">{figure(count)}</span>
        </li>
      ))}
    </ul>
  );
}
