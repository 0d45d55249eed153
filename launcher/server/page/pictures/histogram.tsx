import type { VNode } from "preact";
import type { Distribution } from "../../../../src/ptree/describe.ts";
import { counted, type Shown, shown } from "../format.ts";
import { Bars, share } from "./bars.tsx";

const VALUES_LISTED = 6;

interface Bin {
  readonly label: string;
  readonly count: number;
}

function Bins({ bins, from, to }: { bins: readonly Bin[]; from: Shown; to: Shown }): VNode {
  const most = Math.max(...bins.map(({ count }) => count));
  const titles = bins.map(({ label, count }) => `${label}: ${counted(count, "row")}`);
  return (
    <>
      <div class="bins" role="img" aria-label={titles.join("; ")}>
        {bins.map(({ count }, at) => (
          <span key={at} title={titles[at]}>
            {count > 0 && <i style={{ height: share(count, most) }} />}
          </span>
        ))}
      </div>
      <div class="ends">
        <span>{shown(from).replace("T", " ")}</span>
        <span>{shown(to).replace("T", " ")}</span>
      </div>
    </>
  );
}

export function Histogram({ bins, values = [], others = 0 }: Distribution): VNode {
  if (bins) {
    const labelled = bins.map(({ from, to, count }) => ({ label: `${from} to ${to}`, count }));
    return <Bins bins={labelled} from={bins[0].from} to={bins.at(-1)!.to} />;
  }
  const bars = values.map(({ value, count }) => ({ label: shown(value), count }));
  if (values.length <= VALUES_LISTED && others === 0) return <Bars bars={bars} />;
  if (others === 0 && values.every(({ value }) => Number.isInteger(value))) {
    // Few whole numbers are listed one by one, and those that no row has need their place too.
    const [from, to] = [values[0].value as number, values.at(-1)!.value as number];
    const countOf = (wanted: number): number => values.find(({ value }) => value === wanted)?.count ?? 0;
    const all = Array.from({ length: to - from + 1 }, (_, at) => ({
      label: `${from + at}`,
      count: countOf(from + at),
    }));
    return <Bins bins={all} from={from} to={to} />;
  }
  const sorted = bars.toSorted((a, b) => b.count - a.count);
  const rest = sorted.slice(VALUES_LISTED - 1).reduce((sum, { count }) => sum + count, others);
  return <Bars bars={[...sorted.slice(0, VALUES_LISTED - 1), { label: "all others", count: rest, tone: "faint" }]} />;
}
