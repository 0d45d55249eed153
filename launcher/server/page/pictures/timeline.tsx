import { gridY, type PlotOptions, rectY, ruleX, ruleY } from "@observablehq/plot";
import type { VNode } from "preact";
import type { IntervalReport, ShownGroup } from "../../../../src/jobs/intervals/table.ts";
import { counted, figure, positionOf, shown } from "../format.ts";
import { Figures, Table } from "../parts.tsx";
import { Chart } from "./chart.tsx";

const LANES_SHOWN = 6;
const GROUPS_LISTED = 10;
const MEMBERS_LISTED = 6;

function laneOf({ by }: ShownGroup): string {
  return by.map(shown).join(", ");
}

function chartOf(groups: readonly ShownGroup[], height: number): PlotOptions {
  const isTime = /^\d+[-:]/.test(String(groups[0].start));
  const isClock = /^\d+:/.test(String(groups[0].start));
  const largest = Math.max(...groups.map(({ size }) => size));
  const [x1, x2] = (["start", "end"] as const).map((end) => (group: ShownGroup) => positionOf(group[end]));
  const title = ({ start, end, size }: ShownGroup): string => `${start} to ${end}: ${counted(size, "member")}`;
  const look = { title, ariaLabel: title };
  return {
    height,
    marginRight: 36,
    x: { type: isTime ? "utc" : "linear", tickSpacing: 100, tickFormat: isClock ? "%H:%M" : undefined, label: null },
    y: { label: "Members", domain: [0, largest], ticks: Math.min(largest, 4), tickFormat: "d" },
    marks: [
      gridY({ ticks: Math.min(largest, 4) }),
      rectY(groups, { x1, x2, y: "size", fill: "var(--accent)", fillOpacity: 0.55, ...look }),
      // A group whose common part is a point has no area.
      ruleX(groups, { x: x1, y: "size", stroke: "var(--accent)", ...look }),
      ruleY([0]),
    ],
  };
}

export function Timeline({ intervals, groups, largest, first, columns }: IntervalReport): VNode {
  const lanes = [...new Set(first.map(laneOf))].slice(0, LANES_SHOWN);
  const drawn = first.filter((group) => lanes.includes(laneOf(group)));
  const rows = drawn
    .toSorted((a, b) => b.size - a.size)
    .slice(0, GROUPS_LISTED)
    .map(({ by, start, end, size, members }) => [
      ...[...by, start, end].map(shown),
      figure(size),
      members.slice(0, MEMBERS_LISTED).join(", ") + (size > MEMBERS_LISTED ? ", …" : ""),
    ]);
  const chart = (lane: string): VNode => (
    <>
      {lane && <h3>{lane}</h3>}
      <Chart
        label={`Timeline ${lane}`.trim()}
        leastWidth={280}
        options={chartOf(
          drawn.filter((group) => laneOf(group) === lane),
          lanes.length > 1 ? 130 : 240,
        )}
      />
    </>
  );
  return (
    <>
      <Figures
        items={{ Intervals: figure(intervals), "Maximal groups": figure(groups), "Largest group": figure(largest) }}
      />
      {lanes.map(chart)}
      {drawn.length > 0 && (
        <>
          <p class="note">
            Each bar is a group, where all its members overlap.
            {drawn.length < groups && ` These are the first ${figure(drawn.length)}.`}
          </p>
          <h2>{drawn.length < groups ? "The largest of these" : "The largest groups"}</h2>
          <Table
            label="The largest groups"
            header={[...columns.by, "Start", "End", "Size", columns.id ?? "Rows"]}
            rows={rows}
            figures={(column) => column === columns.by.length + 2}
          />
        </>
      )}
    </>
  );
}
