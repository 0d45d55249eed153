import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import {
  type CategoryColumn,
  type ColumnRequest,
  commonFormat,
  familyOf,
  formatValue,
  type NumberColumn,
  type NumberFormat,
  type Problem,
  type ReadSummary,
  type Table,
  type TextColumn,
} from "../../table/index.ts";
import { type Endpoints, faultOf, type Survey, survey } from "./intervals.ts";

/** Columns are named as on the command line: by header or by position from 1. */
export interface ColumnOptions {
  readonly start?: string;
  readonly end?: string;
  /** A BED file's chromosomes are kept apart whether or not this names them. */
  readonly by?: string | readonly string[];
  /** What names an interval in the results, in place of its row number. */
  readonly id?: string;
  /** By default half-open for BED and for anything with a time, and closed for plain numbers and dates. */
  readonly endpoints?: Endpoints;
}

export interface IntervalTable {
  readonly intervals: Survey;
  readonly start: NumberColumn;
  readonly end: NumberColumn;
  /** Prints both starts and ends in full. */
  readonly format: NumberFormat;
  readonly by: readonly CategoryColumn[];
  readonly id?: TextColumn;
  readonly summary: ReadSummary;
}

const START_WORDS = ["start", "started", "starts", "begin", "begins", "from"];
const END_WORDS = ["end", "ended", "ends", "stop", "finish", "finished", "to", "until"];

/** The one column of numbers or times with one of `words` in its name, as in `txStart` or `start_time`. */
function columnCalled(table: Table, words: readonly string[]): number | undefined {
  const matches = [...table.columns.entries()].filter(([, { name, type }]) => {
    const parts = name.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/);
    return type !== "text" && parts.some((part) => words.includes(part.toLowerCase()));
  });
  return matches.length === 1 ? matches[0][0] : undefined;
}

function endpointColumns(table: Table, options: ColumnOptions): [start: number, end: number] {
  const find = (token: string | undefined, words: readonly string[], inBed: number): number | undefined => {
    if (token !== undefined) return table.column(token);
    if (table.format === "bed") return inBed;
    // An exact name wins even if a stray cell makes the column look like text, so that the error names that cell.
    const exact = table.columns.findIndex(({ name }) => name.toLowerCase() === words[0]);
    return exact >= 0 ? exact : columnCalled(table, words);
  };
  const [start, end] = [find(options.start, START_WORDS, 1), find(options.end, END_WORDS, 2)];
  if (start !== undefined && end !== undefined) return [start, end];
  if (start === undefined && end === undefined && table.columns.length === 2) return [0, 1];
  const names = table.columns.map(({ name }) => name).join(", ");
  throw new InputError(`${table.name}: name the intervals' columns with --start and --end; the columns are ${names}`);
}

function formatOfBoth(source: string, start: NumberColumn, end: NumberColumn): NumberFormat {
  if (familyOf(start.type) !== familyOf(end.type)) {
    throw new InputError(
      `${source}: ${start.name} holds ${familyOf(start.type)} but ${end.name} holds ${familyOf(end.type)}`,
    );
  }
  if (start.zoned !== end.zoned) {
    const [zoned, plain] = start.zoned ? [start, end] : [end, start];
    throw new InputError(
      `${source}: the times in ${zoned.name} have a zone and those in ${plain.name} none; give it with --timezone`,
    );
  }
  return commonFormat([start, end]);
}

/** BED counts bases from 0. Anything else comes of a slip, such as taking 1 from a start that was 0-based already. */
function strayBase(column: NumberColumn, least: number): Problem | undefined {
  if (column.type === "integer" && least >= 0) return undefined;
  const row = column.values.findIndex((value) => value < 0 || !Number.isInteger(value));
  if (row < 0) return undefined;
  return { row, column: column.name, message: `a BED position is a whole number from 0, not ${column.values[row]}` };
}

/** Collective. */
export async function readIntervals(comm: Communicator, table: Table, options: ColumnOptions): Promise<IntervalTable> {
  const isBed = table.format === "bed";
  const byColumns = new Set([...(isBed ? [0] : []), ...(options.by === undefined ? [] : table.select(options.by))]);
  const requests: ColumnRequest[] = [
    ...endpointColumns(table, options).map(
      (column) => ({ column, as: "number", exact: true, required: true }) as const,
    ),
    ...[...byColumns].map((column) => ({ column, as: "category" }) as const),
    ...(options.id === undefined ? [] : [{ column: table.column(options.id), as: "text" } as const]),
  ];
  const shard = await table.read(requests);
  const [start, end] = shard.columns as NumberColumn[];
  const by = shard.columns.slice(2, 2 + byColumns.size) as CategoryColumn[];
  const id = shard.columns[2 + byColumns.size] as TextColumn | undefined;

  const format = formatOfBoth(table.name, start, end);
  const hasTime = format.type === "datetime" || format.type === "time";
  const endpoints = options.endpoints ?? (isBed || hasTime ? "half-open" : "closed");
  const messageFor = (row: number): string =>
    faultOf(start.values[row], end.values[row], (value) => formatValue(value, format)) +
    (format.type === "time" ? "; one that passes midnight needs dates" : "");
  const intervals = await survey(
    comm,
    { start: start.values, end: end.values, by: by.map(({ codes }) => codes) },
    { endpoints },
    {
      codeCounts: by.map(({ labels }) => labels.length),
      refuse: (row) => shard.check(row === undefined ? undefined : { row, message: messageFor(row) }),
    },
  );
  if (isBed && options.start === undefined && options.end === undefined) {
    const strays = [start, end].flatMap((column) => strayBase(column, intervals.least) ?? []);
    await shard.check(strays.sort((a, b) => a.row - b.row)[0]);
  }
  return { intervals, start, end, format, by, id, summary: shard.summary };
}
