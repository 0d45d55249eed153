import type { VNode } from "preact";
import type { CountSummary } from "../../../jobs/count.ts";
import { figure, percent, shown } from "../format.ts";
import { Figures } from "../parts.tsx";
import { Bars } from "./bars.tsx";

const GROUPS_SHOWN = 40;

export function Counts({ count, rows, by, groupCount = 0, groups = [] }: CountSummary): VNode {
  const bars = groups
    .slice(0, GROUPS_SHOWN)
    .map(({ values, count }) => ({ label: values.map(shown).join(", "), count }));
  return (
    <>
      <Figures items={{ Count: figure(count), [`Of ${figure(rows)} rows`]: percent(count, rows) }} />
      {by && bars.length > 0 && (
        <>
          <h2>By {by.join(", ")}</h2>
          <Bars bars={bars} />
        </>
      )}
      {groupCount > GROUPS_SHOWN && (
        <p class="note">
          These are the first {GROUPS_SHOWN} of {figure(groupCount)} groups.
        </p>
      )}
    </>
  );
}
