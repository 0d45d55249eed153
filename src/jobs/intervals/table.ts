import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { withDuplicate } from "../../parallel/index.ts";
import {
  type CategoryColumn,
  type Codes,
  cellAt,
  formatValue,
  type InputOptions,
  type NumberArray,
  type NumberColumn,
  numberColumn,
  type OutputBatch,
  parseValue,
  type ReadSummary,
  type Table,
  type TextColumn,
  type WriteOptions,
  writeTable,
} from "../../table/index.ts";
import { countGroups, type GroupCounts, type Tally, withIntervals } from "./count.ts";
import { rowsAt } from "./intervals.ts";
import { arrangeGroups, type GroupListing, numberRows } from "./list.ts";
import { type ColumnOptions, type IntervalTable, readIntervals } from "./read.ts";

type Value = ReturnType<typeof cellAt>;

export interface TableOptions extends ColumnOptions, InputOptions, WriteOptions {
  /** A point, as the table would write it. `chr1:15000` also names the values of the `by` columns. */
  readonly at?: string;
  /** Where to write every group or, with `at`, the intervals that contain the point. */
  readonly output?: string;
  /** How many of the first groups to put in the report. By default 20 for up to 1,000 intervals, and else none. */
  readonly show?: number;
}

export interface ShownGroup {
  by: Value[];
  start: Value;
  end: Value;
  size: number;
  /** The first hundred. */
  members: Value[];
}

export interface ShownInterval {
  row: number;
  id?: Value;
  by: Value[];
  start: Value;
  end: Value;
}

export interface IntervalReport extends GroupCounts {
  columns: { start: string; end: string; by: string[]; id?: string };
  read: ReadSummary;
  /** Whole on rank 0 only, like `at.intervals`. */
  first: ShownGroup[];
  /** `intervals` is left out when they went to `output`. */
  at?: { point: string; count: number; intervals?: ShownInterval[] };
}

const SHOWN_GROUPS = 20;
const SHOWN_UP_TO_INTERVALS = 1000;
const SHOWN_MEMBERS = 100;

/** This rank's groups, with the columns that their rows refer to. */
interface Groups extends Omit<GroupListing, "carried"> {
  by: CategoryColumn[];
  names: TextColumn | NumberArray;
}

async function arrange(comm: Communicator, { intervals, by, id }: IntervalTable): Promise<Groups> {
  const names = id
    ? [{ bytes: id.bytes, offsets: id.offsets }, id.gaps]
    : [numberRows(intervals, intervals.firstRow + 1)];
  const { carried, ...listing } = await arrangeGroups(comm, intervals, [...by.map(({ codes }) => codes), ...names]);
  const [text, gaps] = carried.slice(by.length);
  return {
    ...listing,
    by: by.map((column, i) => ({ ...column, codes: carried[i] as Codes })),
    names: id ? { ...id, ...text, gaps: gaps as Uint8Array } : (text as NumberArray),
  };
}

/** The header of a result. A `by` column whose name is taken becomes `by_NAME`. */
function header(before: string[], by: readonly CategoryColumn[], after: string[]): string[] {
  const taken = [...before, ...after];
  return [...before, ...by.map(({ name }) => (taken.includes(name.toLowerCase()) ? `by_${name}` : name)), ...after];
}

function* groupRows({ batches, by, names }: Groups, { format }: IntervalTable): Iterable<OutputBatch> {
  for (const { numbers, lastMembers, starts, ends, sizes, offsets, members } of batches()) {
    yield [
      numbers,
      ...by.map((from) => ({ kind: "picked", from, rows: lastMembers }) as const),
      numberColumn(starts, format),
      numberColumn(ends, format),
      sizes,
      { kind: "list", items: { kind: "picked", from: names, rows: members }, offsets },
    ];
  }
}

function firstGroups({ batches, by, names }: Groups, { format }: IntervalTable, count: number): ShownGroup[] {
  const shown: ShownGroup[] = [];
  for (const { numbers, lastMembers, starts, ends, sizes, offsets, members } of batches()) {
    for (let i = 0; i < numbers.length; i++) {
      if (numbers[i] > count) return shown;
      const rows = members.subarray(offsets[i], offsets[i] + Math.min(sizes[i], SHOWN_MEMBERS));
      shown.push({
        by: by.map((column) => cellAt(column, lastMembers[i])),
        start: cellAt(numberColumn(starts, format), i),
        end: cellAt(numberColumn(ends, format), i),
        size: sizes[i],
        members: Array.from(rows, (row) => ("kind" in names ? cellAt(names, row) : names[row])),
      });
    }
  }
  return shown;
}

/** This rank's rows that contain the point that the user wrote, perhaps after some `by` values and colons. */
function rowsAtPoint({ intervals, format, by }: IntervalTable, text: string, options: InputOptions): Uint32Array {
  let rest = text;
  const codes: number[] = [];
  // Labels and times may hold colons themselves, so the text is matched against the labels that exist.
  for (const { labels } of by) {
    const matching = labels.filter((label) => rest.startsWith(`${label}:`));
    if (matching.length === 0 || parseValue(rest, format, options) !== undefined) break;
    const label = matching.reduce((a, b) => (b.length > a.length ? b : a));
    codes.push(labels.indexOf(label));
    rest = rest.slice(label.length + 1);
  }
  const point = parseValue(rest, format, options);
  if (point === undefined) {
    const example = formatValue(Number.isFinite(intervals.least) ? intervals.least : 0, format);
    const prefixed =
      by.length > 0 ? ` or ${by[0].labels.at(-1)}:${example}, with a ${by[0].name} that is in the file` : "";
    throw new InputError(`--at ${text} is not a point; write it like ${example}${prefixed}`);
  }
  return rowsAt(intervals, point).filter((row) => codes.every((code, i) => by[i].codes[row] === code));
}

async function reportPoint(
  comm: Communicator,
  source: IntervalTable,
  rows: Uint32Array,
  options: TableOptions,
): Promise<Omit<NonNullable<IntervalReport["at"]>, "point">> {
  const { intervals, by, id, format } = source;
  const [start, end] = [source.start, source.end].map((column): NumberColumn => ({ ...column, ...format }));
  const numbers = Float64Array.from(rows, (row) => intervals.firstRow + row + 1);
  if (options.output !== undefined) {
    const picked = [...(id ? [id] : []), ...by, start, end].map((from) => ({ kind: "picked", from, rows }) as const);
    const names = header(id ? ["row", "id"] : ["row"], by, ["start", "end"]);
    return { count: await writeTable(comm, options.output, names, [[numbers, ...picked]], options) };
  }
  const shown = Array.from(rows, (row, i) => ({
    row: numbers[i],
    ...(id && { id: cellAt(id, row) }),
    by: by.map((column) => cellAt(column, row)),
    start: cellAt(start, row),
    end: cellAt(end, row),
  }));
  return { count: await comm.allreduce(rows.length, "sum"), intervals: (await comm.gather(shown))?.flat() ?? [] };
}

function addTallies(a: Tally, b: Tally): Tally {
  return { groups: a.groups + b.groups, members: a.members + b.members, largest: Math.max(a.largest, b.largest) };
}

async function reportGroups(
  comm: Communicator,
  source: IntervalTable,
  show: number,
  options: TableOptions,
): Promise<GroupCounts & Pick<IntervalReport, "first">> {
  const groups = await arrange(comm, source);
  const first = (await comm.gather(show > 0 ? firstGroups(groups, source, show) : []))?.flat() ?? [];
  if (options.output !== undefined) {
    const names = header(["group"], source.by, ["start", "end", "size", "members"]);
    await writeTable(comm, options.output, names, groupRows(groups, source), options);
  }
  return { ...withIntervals(source.intervals, await comm.allreduce(groups.tally, addTallies)), first };
}

/** Collective. All that `tutti intervals` does, on an open table. */
export function groupTable(comm: Communicator, table: Table, options: TableOptions = {}): Promise<IntervalReport> {
  return withDuplicate(comm, async (comm) => {
    const source = await readIntervals(comm, table, options);
    const { intervals, start, end, by, id } = source;
    // A genome browser writes positions as 15,000.
    const spelling: InputOptions = table.format === "bed" ? { ...options, decimal: "." } : options;
    const at =
      options.at === undefined
        ? undefined
        : {
            point: options.at,
            ...(await reportPoint(comm, source, rowsAtPoint(source, options.at, spelling), options)),
          };
    const output = at ? undefined : options.output;
    const show = options.show ?? (at || intervals.totalRows > SHOWN_UP_TO_INTERVALS ? 0 : SHOWN_GROUPS);
    const { first, ...counts } =
      output !== undefined || show > 0
        ? await reportGroups(comm, source, show, { ...options, output })
        : { ...(await countGroups(comm, intervals)), first: [] };
    const columns = { start: start.name, end: end.name, by: by.map(({ name }) => name), id: id?.name };
    return { ...counts, columns, read: source.summary, first, at };
  });
}
