import type { Feeder } from "../feeder.ts";
import type { Dialect } from "../text/dialect.ts";
import { Head, type Place, TOP } from "../text/head.ts";
import { statedDelimiter } from "../text/sniff.ts";
import type { TextSource } from "../text/source.ts";
import { findTotals, TOTALS_NOTE } from "../text/totals.ts";
import type { InputOptions } from "../types.ts";
import { openDelimited, untypedFeeder } from "./delimited.ts";
import { describeSource } from "./text.ts";

const NAMES = "chrom start end name score strand thickStart thickEnd itemRgb blockCount blockSizes blockStarts".split(
  " ",
);
const TABS: Dialect = { delimiter: "\t", style: "bed" };

/** For a file whose name does not tell: a track line, or a first row such as chr1, 10, 20. */
export function looksLikeBed(start: string): boolean {
  return /^(?:#.*\r?\n)*(?:track[ \t]+\w+=|browser[ \t]+(?:position|hide|pack|dense|full)\b|chr\w+\t\d+\t\d+\s)/.test(
    start,
  );
}

export async function openBed(source: TextSource, options: InputOptions): Promise<Feeder> {
  const top = (head: Head): Place => head.skipLines(TOP, options.skip ?? 0);
  const head = await Head.read(source, (head) => head.hasSample(TABS, top(head)));
  const tabbed = head.sample(TABS, top(head), 2).every(({ cells }) => cells.length >= 3);
  const dialect = { ...TABS, delimiter: statedDelimiter(options) ?? (tabbed ? "\t" : " ") };
  const rows = head.sample(dialect, top(head));
  // BED has no header, but tools that save it from a data frame write one.
  const headed = rows.length > 0 && (options.header ?? /^\D+\t\D+$/.test(rows[0].cells.slice(1, 3).join("\t")));
  const first = rows[Number(headed)]?.cells;
  if (
    first &&
    !(first.length >= 3 && /^[\d,]+$/.test(first[1])) &&
    rows.some(({ cells }) => /[",;]/.test(cells[0]) || !cells[1])
  ) {
    // It has been through a spreadsheet, and has quotes, commas or a title.
    const table = await openDelimited(source, "", options);
    const columns = table.columns.map((column, position) =>
      position < 3 ? { ...column, name: NAMES[position] } : column,
    );
    if (columns.length >= 3) return { ...table, columns };
  }
  const start = headed ? rows[0].after : top(head);
  const width = Math.max(3, ...rows.map(({ cells }) => cells.length));
  const layout = { ...dialect, width, widthFrom: "BED", start: start.position, line: start.line };
  const names = headed ? [...NAMES.slice(0, 3), ...rows[0].cells.slice(3)] : NAMES;
  const sample = rows.slice(Number(headed));
  const end = await findTotals(head, { layout, sample });
  const feeder = untypedFeeder(source, { layout: { ...layout, end }, sample }, names, options);
  // A genome browser writes positions as 1,234,567.
  return {
    ...feeder,
    format: describeSource("BED", source, end !== undefined && TOTALS_NOTE),
    untyped: { decimal: "." },
  };
}
