import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { indicesWhere, type Key, type NumberArray, sharedDictionary } from "../../parallel/index.ts";
import type { Codes, Problem } from "../../table/index.ts";

export const ENDPOINTS = ["closed", "half-open"] as const;
export type Endpoints = (typeof ENDPOINTS)[number];

/** One rank's intervals, as columns. */
export interface Intervals {
  readonly start: NumberArray | readonly number[];
  readonly end: NumberArray | readonly number[];
  /** Intervals that differ in any of these columns never overlap. */
  readonly by?: readonly (NumberArray | readonly Key[])[];
}

export interface IntervalOptions {
  /** Whether an interval contains its end. By default it does. */
  readonly endpoints?: Endpoints;
}

/** Checked intervals, and what all ranks together hold. A track is one combination of the `by` columns. */
export interface Survey {
  readonly start: Float64Array;
  readonly end: Float64Array;
  /** Numbered in the order of the `by` values. */
  readonly track: Codes;
  readonly tracks: number;
  readonly endpoints: Endpoints;
  /** The intervals on lower ranks. */
  readonly firstRow: number;
  readonly totalRows: number;
  /** Half-open intervals of no length. */
  readonly empty: number;
  readonly least: number;
  readonly greatest: number;
}

/** What the intervals' file can add. */
export interface Source {
  /** The number of codes in each `by` column. */
  readonly codeCounts: readonly number[];
  /** Collective. Throws on all ranks if any has a bad interval, here given by its row on this rank. */
  refuse(row: number | undefined): Promise<void>;
}

const GREATEST_COORDINATE = 2 ** 53;

/** What is wrong with an interval that was refused. */
export function faultOf(start: number, end: number, format: (value: number) => string = String): Problem["message"] {
  if (Number.isNaN(start) || Number.isNaN(end)) return "an endpoint is not a number";
  if (start > end) return `the interval ends at ${format(end)}, before it starts at ${format(start)}`;
  return "an endpoint is beyond ±2^53, where numbers are no longer exact";
}

function isCodes(column: unknown): column is Codes {
  return column instanceof Uint8Array || column instanceof Uint16Array || column instanceof Uint32Array;
}

function greatestOf(codes: Codes): number {
  let greatest = 0;
  for (let row = 0; row < codes.length; row++) if (codes[row] > greatest) greatest = codes[row];
  return greatest;
}

interface Tracks {
  track: Codes;
  tracks: number;
}

async function tracksOf(comm: Communicator, column: ArrayLike<Key>): Promise<Tracks> {
  if (isCodes(column)) return { track: column, tracks: (await comm.allreduce(greatestOf(column), "max")) + 1 };
  const { values, codes } = await sharedDictionary(comm, column);
  return { track: codes, tracks: values.length };
}

async function combine(comm: Communicator, major: Tracks, minor: Tracks): Promise<Tracks> {
  const tracks = major.tracks * minor.tracks;
  if (tracks > 2 ** 32) {
    const pairs = Array.from(major.track, (code, row) => (BigInt(code) << 32n) | BigInt(minor.track[row]));
    return tracksOf(comm, pairs);
  }
  const track = new Uint32Array(major.track.length);
  for (let row = 0; row < track.length; row++) track[row] = major.track[row] * minor.tracks + minor.track[row];
  return { track, tracks };
}

function scan(
  start: Float64Array,
  end: Float64Array,
): { least: number; greatest: number; points: number; bad?: number } {
  let least = Infinity;
  let greatest = -Infinity;
  let points = 0;
  for (let row = 0; row < start.length; row++) {
    const from = start[row];
    const to = end[row];
    if (from < least) least = from;
    if (to > greatest) greatest = to;
    if (from < to) continue;
    if (from !== to) return { least, greatest, points, bad: row };
    points++;
  }
  return { least, greatest, points };
}

function doubles(column: Intervals["start"]): Float64Array {
  if (column instanceof Float64Array) return column;
  const converted = new Float64Array(column);
  // Converting reads null and "" as 0.
  if (Array.isArray(column)) {
    for (let row = 0; row < column.length; row++) if (column[row] === null || column[row] === "") converted[row] = NaN;
  }
  return converted;
}

export async function survey(
  comm: Communicator,
  intervals: Intervals,
  { endpoints = "closed" }: IntervalOptions,
  source?: Source,
): Promise<Survey> {
  const { by = [] } = intervals;
  const [start, end] = [doubles(intervals.start), doubles(intervals.end)];
  if (!ENDPOINTS.includes(endpoints))
    throw new InputError(`endpoints must be "closed" or "half-open", not "${endpoints}"`);
  if ([end, ...by].some((column) => typeof column !== "object" || column.length !== start.length)) {
    throw new InputError("start, end and each column in the list `by` must be arrays of one length");
  }

  const local = scan(start, end);
  if (local.least < -GREATEST_COORDINATE || local.greatest > GREATEST_COORDINATE) {
    local.bad = start.findIndex(
      (from, row) => !(-GREATEST_COORDINATE <= from && from <= end[row] && end[row] <= GREATEST_COORDINATE),
    );
  }
  await source?.refuse(local.bad);
  const fault = local.bad === undefined ? undefined : faultOf(start[local.bad], end[local.bad]);
  const ranks = await comm.allgather({ ...local, rows: start.length, fault });
  const rowsBelow = (rank: number): number => ranks.slice(0, rank).reduce((total, { rows }) => total + rows, 0);
  for (const [rank, { bad, fault }] of ranks.entries()) {
    if (bad !== undefined) throw new InputError(`interval ${rowsBelow(rank) + bad}: ${fault}`);
  }

  let tracks: Tracks | undefined;
  for (const [i, column] of by.entries()) {
    const next = source ? { track: column as Codes, tracks: source.codeCounts[i] } : await tracksOf(comm, column);
    tracks = tracks ? await combine(comm, tracks, next) : next;
  }
  return {
    start,
    end,
    ...(tracks ?? { track: new Uint8Array(start.length), tracks: 1 }),
    endpoints,
    firstRow: rowsBelow(comm.rank),
    totalRows: rowsBelow(comm.size),
    empty: endpoints === "closed" ? 0 : ranks.reduce((total, { points }) => total + points, 0),
    least: Math.min(...ranks.map(({ least }) => least)),
    greatest: Math.max(...ranks.map(({ greatest }) => greatest)),
  };
}

/** Whether an interval that ends at `end` contains a `point` that is not before its start. */
export function reaches(end: number, point: number, closed: boolean): boolean {
  return closed ? point <= end : point < end;
}

/** This rank's rows that contain `point`. */
export function rowsAt({ start, end, endpoints }: Survey, point: number): Uint32Array {
  const closed = endpoints === "closed";
  return indicesWhere(start.length, (row) => start[row] <= point && reaches(end[row], point, closed));
}
