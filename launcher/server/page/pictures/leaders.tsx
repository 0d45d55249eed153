// The top k, in parallel coordinates.
import { dot, line, type PlotOptions, ruleX, text } from "@observablehq/plot";
import type { VNode } from "preact";
import type { AxisReport, Leader, TkdReport } from "../../../../src/jobs/tkd/index.ts";
import { counted, figure, positionOf, type Shown } from "../format.ts";
import { Empty, Figures, Table } from "../parts.tsx";
import { Chart } from "./chart.tsx";

const LEADERS_SHOWN = 50;
const AXES_SHOWN = 16;
const AXIS_WIDTH = 72;
const COLOURS = ["#4269d0", "#e8a200", "#f2573f", "#2aa793", "#3ca951", "#ef6fa7", "#a463f2", "#6fa8e8", "#9c6b4e"];
const OTHERS = "#9498a0";
/** Below the axes, which run from 0 for the worst value to 1 for the best. */
const GAP_HEIGHT = -0.16;

function colourOf(place: number): string {
  return COLOURS[place] ?? OTHERS;
}

function heightOf(value: Shown, { min, max, prefer }: AxisReport): number {
  const [position, least, greatest] = [value, min, max].map(positionOf);
  if (value === null) return NaN;
  const part = (position - least) / (greatest - least);
  // An infinity goes to the axis's end, and an axis of one value has it in the middle.
  const height = Number.isNaN(part) ? 0.5 : Math.min(1, Math.max(0, part));
  return prefer === "max" ? height : 1 - height;
}

function brief(value: Shown): string {
  return typeof value === "number" && !Number.isInteger(value)
    ? String(Number(value.toPrecision(5)))
    : `${value ?? ""}`;
}

/** Over the range of all objects, the leaders would be one line. */
function narrowed(axis: AxisReport, values: readonly Shown[]): AxisReport {
  const sorted = values
    .filter((value) => Number.isFinite(positionOf(value)))
    .sort((a, b) => positionOf(a) - positionOf(b));
  return new Set(sorted).size > 1 ? { ...axis, min: sorted[0], max: sorted.at(-1)! } : axis;
}

function chartOf(leaders: readonly Leader[], wholeAxes: readonly AxisReport[]): PlotOptions {
  const axes = wholeAxes.map((axis, at) =>
    narrowed(
      axis,
      leaders.map(({ values }) => values[at]),
    ),
  );
  // The best is drawn last, on top.
  const points = leaders
    .map(({ values }, place) => axes.map((axis, x) => ({ x, y: heightOf(values[x], axis), place })))
    .reverse()
    .flat();
  const gaps = points.filter(({ y }) => Number.isNaN(y));
  const known = points.filter(({ y }) => !Number.isNaN(y));
  const colour = ({ place }: { place: number }): string => colourOf(place);
  const x = (_: unknown, at: number): number => at;
  const end = (isBest: boolean) => (axis: AxisReport) =>
    brief((axis.prefer === "max") === isBest ? axis.max : axis.min);
  const short = { lineWidth: axes.length > 6 ? 5.5 : 7, textOverflow: "ellipsis" } as const;
  return {
    height: 330,
    marginTop: 44,
    marginBottom: 22,
    x: { axis: null, domain: [-0.5, axes.length - 0.5] },
    y: { axis: null, domain: [gaps.length > 0 ? GAP_HEIGHT : 0, 1] },
    color: { type: "identity" },
    marks: [
      ruleX(axes, { x, y1: 0, y2: 1, strokeOpacity: 0.35 }),
      text(axes, { x, y: 1, dy: -32, text: "name", fontWeight: 600, ...short }),
      text(axes, { x, y: 1, dy: -14, text: end(true), fillOpacity: 0.7, ...short }),
      text(axes, { x, y: 0, dy: 13, text: end(false), fillOpacity: 0.7, ...short }),
      line(known, { x: "x", y: "y", z: "place", stroke: colour, strokeDasharray: "3 4" }),
      line(points, { x: "x", y: "y", z: "place", stroke: colour, strokeWidth: 2, strokeOpacity: 0.8 }),
      dot(points, { x: "x", y: "y", fill: colour, r: 3.5 }),
      dot(gaps, { x: ({ x, place }) => x + (0.4 * place) / leaders.length - 0.2, y: GAP_HEIGHT, stroke: colour }),
    ],
  };
}

export function Leaders({ objects, dimensions, pruned, top, axes: allAxes, explain }: TkdReport): VNode {
  if (top.length === 0) return <Empty>The dataset has no objects.</Empty>;
  const [leaders, axes] = [top.slice(0, LEADERS_SHOWN), allAxes.slice(0, AXES_SHOWN)];
  const hasGaps = leaders.some(({ values }) => values.slice(0, axes.length).includes(null));
  const rows = leaders.map(({ row, id, score, values }, place) => [
    <span key={row}>
      <i class="swatch" style={{ background: colourOf(place) }} /> {id ?? `row ${row}`}
    </span>,
    figure(score),
    ...values.slice(0, axes.length).map((value) => String(value ?? "")),
  ]);
  return (
    <>
      <Figures
        items={{ Objects: figure(objects), Dimensions: figure(dimensions), "Pruned by bounds": figure(pruned) }}
      />
      <Chart label="Parallel coordinates" leastWidth={AXIS_WIDTH * axes.length} options={chartOf(leaders, axes)} />
      <p class="note">
        Better is up.{hasGaps && " A ring below an axis is a gap, which a dashed line passes over."}
        {top.length > leaders.length && ` These are the first ${leaders.length}.`}
        {dimensions > axes.length && ` Only ${axes.length} dimensions are drawn.`}
      </p>
      <Table
        label="The top objects"
        header={["Object", "Dominates", ...axes.map(({ name }) => name)]}
        rows={rows}
        figures={(column) => column > 0}
      />
      {explain && (
        <p>
          {explain.id ?? `Row ${explain.row}`} dominates {counted(explain.dominates.count, "object")}, and is dominated
          by {figure(explain.dominatedBy.count)}.
        </p>
      )}
    </>
  );
}
