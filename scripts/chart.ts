// Draws the README's chart from the bold rows of the table in docs/performance.md.
import { readFileSync } from "node:fs";
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";

interface Bar {
  label: string;
  peer: string;
  ratio: number;
}

const ONE_RANK = "One rank";
const [WIDTH, LABELS_WIDTH, ROW_HEIGHT, HEADING_HEIGHT, AXIS_HEIGHT] = [860, 290, 25, 44, 30];
const { document } = parseHTML("<html></html>");

function boldRows(page: string): Bar[] {
  return [...page.matchAll(/^\| \*\*(.+?)\*\*(.*)/gm)].map(([, label, rest]) => {
    const [, , , peer, , ratio] = rest.split("|").map((cell) => cell.trim().replaceAll("`", ""));
    if (!(Number(ratio) > 0)) throw new Error(`"${label}" has no ratio`);
    return { label: label.replaceAll("`", ""), peer, ratio: Number(ratio) };
  });
}

function panel(title: string, bars: Bar[], fill: string, x: Plot.ScaleOptions, top: number): [string, number] {
  const height = HEADING_HEIGHT + ROW_HEIGHT * bars.length + AXIS_HEIGHT;
  const caption = ({ ratio, peer }: Bar): string => `${ratio}×${peer === ONE_RANK ? "" : `  ${peer}`}`;
  const svg = Plot.plot({
    document,
    width: WIDTH,
    height,
    marginTop: HEADING_HEIGHT,
    marginBottom: AXIS_HEIGHT,
    marginLeft: LABELS_WIDTH,
    marginRight: 110,
    x: { ...x, label: null, tickFormat: (ratio) => `${ratio}×` },
    y: { domain: bars.map(({ label }) => label), label: null, tickSize: 0, padding: 0.25 },
    marks: [
      Plot.barX(bars, { y: "label", x1: 1, x2: "ratio", fill }),
      Plot.ruleX([1]),
      Plot.text(bars, { y: "label", x: ({ ratio }) => Math.max(ratio, 1), text: caption, textAnchor: "start", dx: 6 }),
      Plot.text([title], { frameAnchor: "top-left", dy: -26, fontSize: 15, fontWeight: "bold" }),
    ],
  });
  // Plot's style sheet would resize a nested picture.
  svg.querySelector("style")!.remove();
  svg.setAttribute("y", `${top}`);
  svg.setAttribute("font-size", "13");
  return [svg.outerHTML, top + height];
}

export function speedupChart(): string {
  const bars = boldRows(readFileSync(new URL("../docs/performance.md", import.meta.url), "utf8"));
  const [rivals, own] = [bars.filter(({ peer }) => peer !== ONE_RANK), bars.filter(({ peer }) => peer === ONE_RANK)];
  const logarithmic = { type: "log", domain: [1, 64], base: 2, ticks: [1, 2, 4, 8, 16, 32, 64] } as const;
  const [upper, middle] = panel("Times as fast as the peer, on two cores", rivals, "#2458b3", logarithmic, 0);
  const linear = { domain: [1, 2], ticks: [1, 1.25, 1.5, 1.75, 2] };
  const [lower, height] = panel("Two ranks against one, where 2× is ideal", own, "#d9730d", linear, middle);
  // A background of its own keeps it readable on a dark page.
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" color="#222">
<rect width="100%" height="100%" rx="8" fill="white"/>
${upper}
${lower}
</svg>
`;
}

if (process.argv[1] === import.meta.filename) process.stdout.write(speedupChart());
