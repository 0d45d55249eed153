import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Distribution } from "../../../../src/ptree/describe.ts";
import type { Dataset, Outcome } from "../../types.ts";
import { call, pathOf } from "../client.ts";
import { counted, percent } from "../format.ts";
import { useLoad } from "../hooks.ts";
import { ColumnPager, WAITING_FOR_RANKS, When } from "../parts.tsx";
import { share } from "../pictures/bars.tsx";
import { Histogram } from "../pictures/histogram.tsx";

const COLUMNS_AT_A_TIME = 48;

export function Columns({ dataset: { name, rows, columns } }: { dataset: Dataset }): VNode {
  const [first, setFirst] = useState(0);
  const visible = columns.slice(first, first + COLUMNS_AT_A_TIME);
  const histogram = `#${first + 1}-${first + visible.length}`;
  const described = useLoad(histogram, (signal) =>
    call<Outcome<{ histograms: Distribution[] }>>("POST", pathOf("datasets", name, "describe"), { histogram }, signal),
  );
  return (
    <>
      <ColumnPager first={first} size={COLUMNS_AT_A_TIME} total={columns.length} onMove={setFirst} />
      <div class="grid">
        {visible.map(({ name, type, missing }, at) => (
          <section key={first + at} class="card column">
            <h2>
              <span title={name}>{name}</span> <span class="badge">{type}</span>
            </h2>
            <div class="spread">{described.value && <Histogram {...described.value.summary.histograms[at]} />}</div>
            <p class="gaps">
              <span class="track">
                <i class="second" style={{ width: share(missing, rows) }} />
              </span>
              {missing === 0 ? "No gaps" : `${counted(missing, "gap")}, ${percent(missing, rows)}`}
            </p>
          </section>
        ))}
      </div>
      <When loaded={described} waiting={WAITING_FOR_RANKS}>
        {() => null}
      </When>
    </>
  );
}
