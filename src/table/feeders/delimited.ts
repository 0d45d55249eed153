import type { Feeder } from "../feeder.ts";
import { Head } from "../text/head.ts";
import { guessTypes } from "../text/header.ts";
import { DELIMITERS, type Found, findBody, findTable, statedDelimiter } from "../text/sniff.ts";
import type { TextSource } from "../text/source.ts";
import { findTotals, TOTALS_NOTE } from "../text/totals.ts";
import type { InputOptions } from "../types.ts";
import { counted, quoted } from "../values/format.ts";
import { Gaps } from "../values/gaps.ts";
import { cellReader, describeSource, PREVIEW_ROWS } from "./text.ts";

/** The feeder for a table whose types are still to be guessed. */
export function untypedFeeder(
  source: TextSource,
  { layout, sample }: Pick<Found, "layout" | "sample">,
  names: readonly string[],
  options: InputOptions,
): Omit<Feeder, "format"> {
  const rows = sample.filter(({ position }) => position < (layout.end ?? Infinity)).map(({ cells }) => cells);
  const { types, hints } = guessTypes(rows, layout.width, options, layout.delimiter);
  const gaps = Gaps.inText(options.missing);
  const shown = (cell: string, position: number): string | null =>
    (types[position] === "text" ? gaps.always : gaps.amongNumbers).has(cell) ? null : cell;
  return {
    ...cellReader(source, layout),
    columns: types.map((type, position) => ({ name: names[position] || String(position + 1), type })),
    preview: rows
      .slice(0, PREVIEW_ROWS)
      .map((cells) => types.map((_, position) => shown(cells[position] ?? "", position))),
    untyped: hints,
  };
}

export async function openDelimited(source: TextSource, ending: string, options: InputOptions): Promise<Feeder> {
  const dialect = { delimiter: statedDelimiter(options) ?? ",", style: "csv" } as const;
  const head = await Head.read(source, (head) => head.hasSample(dialect, findBody(head, options).body));
  const { header, above, units, ...found } = findTable(head, ending, options);
  const end = await findTotals(head, found);
  const { sample } = found;
  const feeder = untypedFeeder(source, { layout: { ...found.layout, end }, sample }, header ?? [], options);

  const { delimiter } = found.layout;
  const separator = Object.keys(DELIMITERS).find((name) => DELIMITERS[name] === delimiter) ?? quoted(delimiter);
  const format = describeSource(
    `${separator}-separated text`,
    source,
    header ? "with a header" : "with no header",
    (options.decimal ?? feeder.untyped?.decimal) === "," && "decimal commas",
    above > 0 && `${counted(above, "line")} above the table left out`,
    units && "a row of units left out",
    end !== undefined && TOTALS_NOTE,
  );
  return { ...feeder, format };
}
