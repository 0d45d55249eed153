import type { Feeder } from "../feeder.ts";
import { BED_CELLS, type Dialect } from "../text/dialect.ts";
import { Head, type Place, type Row, TOP } from "../text/head.ts";
import { statedDelimiter } from "../text/sniff.ts";
import type { TextSource } from "../text/source.ts";
import { findTotals, TOTALS_NOTE } from "../text/totals.ts";
import type { InputOptions } from "../types.ts";
import { openDelimited, untypedFeeder } from "./delimited.ts";
import { describeSource } from "./text.ts";

const NAMES = "chrom start end name score strand thickStart thickEnd itemRgb blockCount blockSizes blockStarts".split(
  " ",
);
const PEAK_NAMES = [...NAMES.slice(0, 6), "signalValue", "pValue", "qValue", "peak"];
const NAMES_BY_ENDING = new Map([
  ["bedgraph", [...NAMES.slice(0, BED_CELLS), "value"]],
  ["narrowpeak", PEAK_NAMES],
  ["broadpeak", PEAK_NAMES],
]);
const LIST = /^\d+(?:,\d+)*,?$/;
/** Fields that would pass for numbers or gaps, as 1.10, 255,128,100 and - do. Custom data in their place are spelled otherwise. */
const TEXT_FIELDS = new Map([
  ["chrom", /^/],
  ["strand", /^[-+.]$/],
  ["itemRgb", /^(?:0|\d+,\d+,\d+)$/],
  ["blockSizes", LIST],
  ["blockStarts", LIST],
]);
const TABS: Dialect = { delimiter: "\t", style: "bed" };

/** For a file whose name does not tell: a track line, or a first row such as chr1, 10, 20. */
export function looksLikeBed(start: string): boolean {
  return /^(?:#.*\r?\n)*(?:track[ \t]+\w+=|browser[ \t]+(?:position|hide|pack|dense|full)\b|chr\w+\t\d+\t\d+\s)/.test(
    start,
  );
}

/** Any run of blanks separates fields. Only where single tabs do may a field hold a space, or be empty. */
function isTabbed({ cells }: Row): boolean {
  return cells.length >= BED_CELLS && cells.slice(1, BED_CELLS).every((cell) => /^\S+$/.test(cell));
}

export async function openBed(source: TextSource, ending: string, options: InputOptions): Promise<Feeder> {
  const top = (head: Head): Place => head.skipLines(TOP, options.skip ?? 0);
  const head = await Head.read(source, (head) => head.hasSample(TABS, top(head)));
  const tabbed = head
    .sample(TABS, top(head))
    .filter(({ cells }, row) => row < 2 || cells.length >= BED_CELLS)
    .every(isTabbed);
  const dialect = { ...TABS, delimiter: statedDelimiter(options) ?? (tabbed ? "\t" : " ") };
  const rows = head.sample(dialect, top(head)).map((row) => {
    const [spaced] = row.cells.length < BED_CELLS ? head.rows({ ...TABS, delimiter: " " }, row) : [];
    return spaced?.cells.length >= BED_CELLS ? spaced : row;
  });
  // BED has no header, but tools that save it from a data frame write one.
  const headed = rows.length > 0 && (options.header ?? /^\D+\t\D+$/.test(rows[0].cells.slice(1, BED_CELLS).join("\t")));
  const first = rows[Number(headed)]?.cells;
  if (
    first &&
    !(first.length >= BED_CELLS && /^[\d,]+$/.test(first[1])) &&
    rows.some(({ cells }) => /[",;]/.test(cells[0]) || !cells[1])
  ) {
    // It has been through a spreadsheet, and has quotes, commas or a title.
    const table = await openDelimited(source, "", options);
    const columns = table.columns.map((column, position) =>
      position < BED_CELLS ? { ...column, name: NAMES[position] } : column,
    );
    if (columns.length >= BED_CELLS) return { ...table, columns };
  }
  const start = headed ? rows[0].after : top(head);
  const width = Math.max(BED_CELLS, ...rows.map(({ cells }) => cells.length));
  const layout = { ...dialect, width, widthFrom: "the first rows have", start: start.position, line: start.line };
  const names = headed
    ? [...NAMES.slice(0, BED_CELLS), ...rows[0].cells.slice(BED_CELLS)]
    : (NAMES_BY_ENDING.get(ending) ?? NAMES);
  const sample = rows.slice(Number(headed));
  const end = await findTotals(head, { layout, sample });
  const feeder = untypedFeeder(source, { layout: { ...layout, end }, sample }, names, options);
  const isText = (name: string, position: number): boolean =>
    sample.length > 0 && sample.every(({ cells }) => TEXT_FIELDS.get(name)?.test(cells[position] ?? "."));
  return {
    ...feeder,
    columns: feeder.columns.map((column, position) =>
      isText(column.name, position) ? { name: column.name, type: "text", certain: true } : column,
    ),
    format: describeSource("BED", source, end !== undefined && TOTALS_NOTE),
    // A genome browser writes positions as 1,234,567.
    untyped: { decimal: "." },
  };
}
