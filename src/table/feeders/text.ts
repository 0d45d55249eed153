import type { Feeder, Part } from "../feeder.ts";
import type { Spans } from "../spans.ts";
import type { Layout } from "../text/dialect.ts";
import { TextRows } from "../text/parts.ts";
import type { TextSource } from "../text/source.ts";

export const PREVIEW_ROWS = 20;

export function describeSource(format: string, source: TextSource, ...notes: (string | false | undefined)[]): string {
  return [format, source.compressed && "gzip", source.encoding, ...notes].filter(Boolean).join(", ");
}

/** The reading half of a feeder whose rows are cells between delimiters. */
export function cellReader(source: TextSource, layout: Layout): Pick<Feeder, "name" | "read" | "lineOf"> {
  const rows = new TextRows(source, layout);
  return {
    name: source.name,
    read: (part: Part): AsyncIterable<Spans[]> =>
      rows.read(part, (block) => [part.requests.map(({ column }) => block.column(column))]),
    lineOf: (row: number): number => rows.lineOf(row),
  };
}
