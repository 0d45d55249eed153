// Finds the table in a delimited file: its delimiter, what stands above it, and whether it has a header.
import { InputError } from "../../control/errors.ts";
import type { InputOptions } from "../types.ts";
import type { Dialect, Layout } from "./dialect.ts";
import { type Head, type Place, type Row, TOP } from "./head.ts";
import { judgeHeader } from "./header.ts";
import { judgeUnits } from "./units.ts";

/** In the order that settles a tie: a comma may also be a decimal mark. */
export const DELIMITERS: Readonly<Record<string, string>> = {
  tab: "\t",
  semicolon: ";",
  bar: "|",
  comma: ",",
  space: " ",
};
const ROWS_COUNTED = 24;

export interface Found {
  readonly layout: Layout;
  readonly header: readonly string[] | undefined;
  readonly sample: readonly Row[];
  /** The lines passed over at the top. */
  readonly above: number;
  /** Whether a row of units was passed over below the header. */
  readonly units: boolean;
}

export function statedDelimiter({ delimiter }: InputOptions): string | undefined {
  if (delimiter === undefined) return undefined;
  const character = delimiter === "\\t" ? "\t" : (DELIMITERS[delimiter.toLowerCase()] ?? delimiter);
  if (/^[^"\r\n\u0080-\uffff]$/.test(character)) return character;
  throw new InputError(`--delimiter takes one ASCII character, or one of ${Object.keys(DELIMITERS).join(", ")}`);
}

/** The commonest number of cells, and the share of the rows that have it. */
function usualWidth(rows: readonly Row[]): { width: number; share: number } {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width, count] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [1, 0];
  return { width, share: count / (rows.length || 1) };
}

function findDelimiter(head: Head, from: Place, ending: string): string {
  const bytes = head.bytes.subarray(from.position);
  const [best] = Object.values(DELIMITERS)
    .filter((delimiter) => bytes.includes(delimiter))
    .map((delimiter) => {
      const rows = head.sample({ delimiter, style: "csv" }, from, ROWS_COUNTED);
      const split = rows.filter(({ cells }) => cells.length > 1);
      const { share } = usualWidth(split);
      const fit = (share * split.length) / (rows.length || 1);
      // Text holds spaces anyway, so they are the last resort. Any other delimiter in the first row counts for something.
      if (delimiter === " ") return { delimiter, score: fit > 0.6 && !/^[ct]sv$/.test(ending) ? 0.45 : 0 };
      const headed = rows[0]?.cells.length > 1;
      return { delimiter, score: split.length > rows.length / 2 ? 0.5 + fit : headed ? 0.4 : 0 };
    })
    .sort((a, b) => b.score - a.score);
  return best?.score > 0 ? best.delimiter : ending === "tsv" ? "\t" : ",";
}

/** Passes over `--skip`, Excel's `sep=;` and the lines that start with #. */
export function findBody(head: Head, options: InputOptions): { top: Place; body: Place; delimiter?: string } {
  let top = head.skipLines(TOP, options.skip ?? 0);
  let body = top;
  let delimiter: string | undefined;
  for (const { cells, after, position } of head.lines(top)) {
    const hint =
      position === top.position && /^"?sep=([ -~\t])/i.exec(head.bytes.toString("latin1", position, after.position));
    if (hint) [delimiter, top] = [hint[1], after];
    else if (!/^"?#/.test(cells[0])) return { top, body, delimiter };
    body = after;
  }
  return { top, body: head.whole ? top : body, delimiter };
}

function filledCells({ cells }: Row): number {
  return cells.filter((cell) => cell !== "").length;
}

function verdictOn(rows: readonly Row[], index: number, options: InputOptions): ReturnType<typeof judgeHeader> {
  return judgeHeader(
    rows[index].cells,
    rows.slice(index + 1).map(({ cells }) => cells),
    options,
  );
}

/** The number of rows at the top that are titles, notes, or names for groups of columns. */
function countTitles(rows: readonly Row[], name: string, options: InputOptions): number {
  const { width } = usualWidth(rows);
  const isSparse = (row: Row): boolean =>
    filledCells(row) < (row.cells.length === width ? Math.min(2, width) : Math.max(2, width / 2 + 0.5));
  let titles = rows.findIndex((row) => !isSparse(row) && width > 1);
  // Notes such as "Source,Census" end at an empty row.
  const gap = rows.findIndex(
    (row, index) => index > 0 && row.line > rows[index - 1].after.line && filledCells(row) >= width - 1,
  );
  if (
    gap > titles &&
    rows.slice(0, gap).every((row) => filledCells(row) < filledCells(rows[gap])) &&
    verdictOn(rows, gap, options) === "header"
  )
    titles = gap;
  if (titles < 0) return 0;
  if (titles > 0) {
    const verdict = verdictOn(rows, titles, options);
    const apart = rows[titles].line > rows[titles - 1].after.line;
    const padded = rows[0].cells.length === rows[titles].cells.length;
    if (padded && !(verdict === "header" || (apart && !/^[\d?*-]/.test(rows[0].cells.join(""))))) return 0;
    if (!padded && !apart && verdict === "data" && options.header === undefined) {
      throw new InputError(
        `${name}, line ${rows[0].line}: this row has fewer cells than those below; if it is a title, give --skip ${rows[titles].line - 1}, and else set --delimiter`,
      );
    }
  }
  const below = rows[titles + 1];
  const grouping = below && filledCells(rows[titles]) < filledCells(below) && rows[titles].cells.slice(1).includes("");
  return grouping && verdictOn(rows, titles + 1, options) === "header" && verdictOn(rows, titles, options) !== "data"
    ? titles + 1
    : titles;
}

/** Lines that start with # are comments, unless they end with rows of the table, such as the header #id,name. */
function hashRows(
  head: Head,
  dialect: Dialect,
  top: Place,
  body: Place,
  rows: readonly Row[],
  options: InputOptions,
): Row[] {
  if (body.position === top.position || rows.length === 0) return [];
  const kept: Row[] = [];
  for (const line of head.lines(top)) {
    if (line.position >= body.position) break;
    const [row] = head.rows(dialect, line);
    const spaced = /^#+\s/.test(line.cells[0]);
    const cells = row?.cells[0] === "#" && dialect.delimiter === " " ? row.cells.slice(1) : row?.cells;
    if (spaced || cells?.length !== rows[0].cells.length) kept.length = 0;
    if (cells?.length === rows[0].cells.length) kept.push({ ...row, cells });
  }
  if (kept.length === 0) return [];
  const verdict = verdictOn(rows, 0, options);
  if (verdict === "header") return [];
  const [{ cells, position }] = kept;
  if (!/^#+\s/.test(head.bytes.toString("latin1", position, position + 8))) return kept;
  return verdict === "data" &&
    cells.length > 1 &&
    !cells[0].includes(":") &&
    verdictOn([...kept, ...rows], 0, options) === "header"
    ? kept
    : kept.slice(1);
}

export function findTable(head: Head, ending: string, options: InputOptions): Found {
  const { name } = head.source;
  const { top, body, delimiter: hinted } = findBody(head, options);
  const dialect: Dialect = {
    delimiter: statedDelimiter(options) ?? hinted ?? findDelimiter(head, body, ending),
    style: "csv",
  };
  let rows = head.sample(dialect, body);
  rows = [...hashRows(head, dialect, top, body, rows, options), ...rows];
  if (rows.length === 0) {
    const [line] = head.lines(body);
    if (!line?.cells[0].includes('"')) throw new InputError(`${name} is empty`);
    throw new InputError(`${name}, line ${line.line}: a quote opens in this row and is never closed`);
  }
  if (options.skip === undefined) rows = rows.slice(countTitles(rows, name, options));

  const [first] = rows;
  const verdict = options.header === undefined ? verdictOn(rows, 0, options) : options.header ? "header" : "data";
  if (verdict === "unclear") {
    throw new InputError(
      `${name}, line ${first.line}: this row could be column names or data; give --header or --no-header`,
    );
  }
  const headed = verdict !== "data";
  // A delimiter at the end of every line makes no column. Without a header, only the whole file can show that.
  let width = first.cells.length;
  const seenAll = head.whole && rows.at(-1)!.after.position >= head.bytes.length;
  while (
    width > 1 &&
    (headed || seenAll || rows.length >= ROWS_COUNTED) &&
    rows.every(({ cells }) => !cells[width - 1])
  )
    width--;
  const [second, ...rest] = rows.slice(1).map(({ cells }) => cells);
  const below = headed && second && options.header === undefined && width > 1 && judgeUnits(second, rest, options);
  if (below === "unclear") {
    throw new InputError(
      `${name}, line ${rows[1].line}: this row could be units or data; put units in brackets, as [kg], or give --header to keep it as data`,
    );
  }
  const units = below === "units";
  const heading = Number(headed) + Number(units);
  const start = headed ? rows[heading - 1].after : first;
  const header = first.cells
    .slice(0, width)
    .map((cell, position) => (position === 0 ? cell.replace(/^#+\s*(?=\p{L})/u, "") : cell).trim());
  return {
    layout: {
      ...dialect,
      width,
      widthFrom: headed ? "the header" : "the first row",
      start: start.position,
      line: start.line,
    },
    header: headed ? header : undefined,
    sample: rows.slice(heading),
    above: first.line - 1,
    units,
  };
}
