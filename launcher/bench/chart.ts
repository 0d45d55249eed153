import { InputError } from "../../src/control/errors.ts";
import { localFiles } from "../../src/table/files.ts";

export interface Axis {
  readonly label: string;
  /** A logarithmic axis. A linear y axis starts at 0. */
  readonly log?: boolean;
  readonly ticks?: readonly number[];
  readonly format?: (value: number) => string;
}

export interface Point {
  readonly x: number;
  readonly y: number;
  /** The ends of an error bar. */
  readonly range?: readonly [number, number];
  /** Drawn as a ring. */
  readonly hollow?: boolean;
}

export interface Series {
  readonly name: string;
  readonly points: readonly Point[];
  /** A grey, dashed line without dots, to compare the others with. */
  readonly dashed?: boolean;
}

export interface Chart {
  readonly title: string;
  readonly note?: string;
  readonly x: Axis;
  readonly y: Axis;
  readonly series: readonly Series[];
}

const COLOURS = [
  "#2458b3",
  "#d9730d",
  "#2e8b57",
  "#c0392b",
  "#7d4fb3",
  "#1597a5",
  "#8c6d31",
  "#d1509a",
  "#6b8e23",
  "#333",
];
const PLOT_WIDTH = 620;
const MARGIN_LEFT = 64;
const LETTER_WIDTH = 7.5;
const LEGEND_LINE_HEIGHT = 20;

/** A line chart, as the text of an SVG file. */
export async function lineChart({ title, note, x, y, series }: Chart): Promise<string> {
  const [Plot, { parseHTML }] = await Promise.all([import("@observablehq/plot"), import("linkedom")]);
  const scale = ({ label, log, ticks, format }: Axis) =>
    ({
      label,
      type: log ? "log" : "linear",
      // Plot labels only the ticks that are near a power of the base, and given ones are mostly powers of two.
      base: ticks ? 2 : 10,
      ticks,
      tickFormat: format,
      grid: true,
      labelAnchor: "center",
      labelArrow: false,
    }) as const;
  const solid = series.filter(({ dashed }) => !dashed);
  const marks = series.flatMap((line, index) => {
    const { name, points, dashed } = line;
    const stroke = dashed ? "#888" : COLOURS[solid.indexOf(line) % COLOURS.length];
    const ranged = points.filter(({ range }) => range);
    return [
      Plot.line(points, { x: "x", y: "y", stroke, strokeWidth: 2, strokeDasharray: dashed ? "5 4" : undefined }),
      Plot.ruleX(ranged, { x: "x", y1: ({ range }) => range[0], y2: ({ range }) => range[1], stroke }),
      Plot.dot(dashed ? [] : points, {
        x: "x",
        y: "y",
        r: 4,
        stroke,
        fill: ({ hollow }) => (hollow ? "white" : stroke),
      }),
      // Plot's own legends and titles are HTML, which has no place in an SVG file.
      Plot.text([`${dashed ? "- -" : "●"} ${name}`], {
        frameAnchor: "top-right",
        textAnchor: "start",
        dx: 18,
        dy: index * LEGEND_LINE_HEIGHT,
        fill: stroke,
      }),
    ];
  });
  const marginRight = 50 + LETTER_WIDTH * Math.max(...series.map(({ name }) => name.length));
  const width = PLOT_WIDTH + marginRight;
  const svg = Plot.plot({
    document: parseHTML("<html></html>").document,
    width,
    height: 440,
    marginTop: 64,
    marginBottom: 50,
    marginLeft: MARGIN_LEFT,
    marginRight,
    x: { ...scale(x), inset: 12 },
    y: { ...scale(y), zero: !y.log, nice: true },
    color: { type: "identity" },
    marks: [
      ...marks,
      Plot.text([title], {
        frameAnchor: "top-left",
        dy: -50,
        fontSize: 15,
        fontWeight: "bold",
        lineWidth: (width - MARGIN_LEFT) / 17,
        textOverflow: "ellipsis-middle",
      }),
      Plot.text(note ? [note] : [], { frameAnchor: "top-left", dy: -29, fill: "#666" }),
    ],
  });
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  svg.setAttribute("font-size", "13");
  svg.setAttribute("style", "color: #222; background: white");
  return `${svg.outerHTML}\n`;
}

/** Runs `measure` and writes the chart of its result, whole or not at all. A bad path fails before any measuring. */
export async function withChart<Result>(
  path: string | undefined,
  measure: () => Promise<Result>,
  draw: (result: Result) => Chart,
): Promise<Result> {
  if (path === undefined) return measure();
  if (!/\.svg$/i.test(path)) throw new InputError(`the chart is SVG, so its name must end in .svg, unlike ${path}`);
  const file = await localFiles.create(path);
  try {
    const result = await measure();
    await file.write(Buffer.from(await lineChart(draw(result))));
    await file.commit();
    return result;
  } finally {
    await file.discard();
  }
}
