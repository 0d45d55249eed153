import type { VNode } from "preact";
import type { RankLoad } from "../../types.ts";
import { duration, sizeInBytes } from "../format.ts";
import { share } from "./bars.tsx";

interface LoadProps {
  readonly ranks: readonly (RankLoad & { readonly rank: number; readonly note?: string })[];
  /** The seconds that fill a row. */
  readonly longest?: number;
}

export function LoadBars({ ranks, longest }: LoadProps): VNode {
  const whole = longest ?? ranks[0].computeSeconds + ranks[0].waitSeconds;
  return (
    <ul class="loads">
      {ranks.map(({ rank, computeSeconds, waitSeconds, bytesSent, note }) => (
        <li key={rank}>
          <strong>Rank {rank}</strong>
          <span class="track">
            <i style={{ width: share(computeSeconds, whole) }} />
            <i class="wait" style={{ width: share(waitSeconds, whole) }} />
          </span>
          <small>
            <span>
              <i class="swatch" /> {duration(computeSeconds)} computing
            </span>
            <span>
              <i class="swatch wait" /> {duration(waitSeconds)} waiting
            </span>
            <span>{sizeInBytes(bytesSent)} sent</span>
            {note && <span>{note}</span>}
          </small>
        </li>
      ))}
    </ul>
  );
}
