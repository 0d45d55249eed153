import { readCell, spellingOf } from "../values/parse.ts";
import { Head, type Row, TOP } from "./head.ts";
import { guessTypes } from "./header.ts";
import type { Found } from "./sniff.ts";
import type { ByteReader } from "./source.ts";

export const TOTALS_NOTE = "a last row of totals left out";

const TAIL_BYTES = 16 * 1024;
const LABEL = /(?:^|[\r\n])([ "]*(?:grand )?(?:totals?|sum)\b[^\r\n]*)[\s,;|]*$/i;
const WHOLE_LABEL = /^(?:grand )?(?:totals?|sum):?$/i;

/** The last line, if it starts like a row of totals. Only a plain file has a way to its end without reading it all. */
async function lastRow(head: Head, { layout }: Pick<Found, "layout">): Promise<Row | undefined> {
  const { source } = head;
  if (!head.whole && (source.compressed || source.encoding !== "UTF-8")) return undefined;
  const from = Math.max(layout.start, (head.whole ? head.bytes.length : source.size) - TAIL_BYTES);
  const tail = head.whole ? head.bytes.subarray(from) : Buffer.alloc(source.size - from);
  if (!head.whole) await source.from(from).read(tail);
  const match = LABEL.exec(tail.toString("latin1"));
  if (!match || match[0] === match.input) return undefined;
  const position = from + match.index + 1;
  const last = await Head.read({ ...source, from: (): ByteReader => source.from(position) }, () => true);
  const [row] = last.rows(layout, TOP);
  return row && { ...row, position };
}

/**
 * Where a spreadsheet's closing row of totals starts. A row that is merely called Total is data: its numbers must be
 * the sums of their columns or, where the table is longer than its sample, be no smaller than the sample's sums.
 */
export async function findTotals(head: Head, found: Pick<Found, "layout" | "sample">): Promise<number | undefined> {
  const last = await lastRow(head, found);
  if (!last || !WHOLE_LABEL.test(last.cells[0])) return undefined;
  const all = head.whole ? [...head.rows(found.layout, { position: found.layout.start, line: 1 })] : found.sample;
  const rows = all.filter(({ position }) => position < last.position).map(({ cells }) => cells);
  const spelling = spellingOf({}, guessTypes(rows.slice(0, found.sample.length), found.layout.width, {}).hints);
  const numberIn = (cell: string | undefined): number => readCell(cell ?? "", spelling).value;
  const matches = last.cells.flatMap((cell, position) => {
    if (position === 0 || cell === "") return [];
    const sum = rows.reduce((total, cells) => total + (numberIn(cells[position]) || 0), 0);
    return [
      head.whole
        ? Math.abs(numberIn(cell) - sum) <= 1e-6 * Math.abs(sum)
        : Math.abs(numberIn(cell)) >= Math.abs(sum) && sum !== 0,
    ];
  });
  const labelled = rows.some(([label]) => WHOLE_LABEL.test(label));
  return rows.length > 1 && !labelled && matches.length > 0 && matches.every(Boolean) ? last.position : undefined;
}
