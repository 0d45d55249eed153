// A table with a row for each rating: an object, a dimension and a value. Objects are numbered in the order in which
// they first appear, and each rank gets a block of them with all their ratings.
import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import {
  type Block,
  blockOwner,
  blockRange,
  indicesWhere,
  shuffleColumns,
  sortOrder,
  takeRows,
} from "../../parallel/index.ts";
import type { CategoryColumn, Codes, NumberColumn, Shard, Table } from "../../table/index.ts";
import { type Entries, type Preference, sparseObjects } from "./objects.ts";
import type { Axis, Source } from "./source.ts";

export interface LongOptions {
  /** The columns of the object, the dimension and the value. */
  readonly long: string | readonly string[];
  readonly prefer: Preference;
}

type RatingShard = Shard<readonly [CategoryColumn, CategoryColumn, NumberColumn]>;

/** Codes as the reader gave them, and rows from 0 over all ranks. */
interface Ratings {
  readonly objects: Uint32Array;
  readonly dimensions: Codes;
  readonly values: Float64Array;
  readonly rows: Uint32Array;
}

const NO_ROW = 2 ** 32 - 1;
const SHOWN_DIMENSIONS = 12;

/** The objects' codes in order, and by code the first row and the number of each. */
async function numberObjects(
  comm: Communicator,
  { columns: [{ codes, labels }], firstRow }: RatingShard,
): Promise<{ order: Uint32Array; firstRows: Uint32Array; numbers: Uint32Array }> {
  const firstRows = new Uint32Array(labels.length).fill(NO_ROW);
  for (let row = codes.length - 1; row >= 0; row--) firstRows[codes[row]] = firstRow + row;
  await comm.allreduce(firstRows, "min", { into: firstRows });
  // The code of a gap has no row, so it sorts last.
  const order = sortOrder([firstRows]).subarray(0, labels.length - 1);
  const numbers = new Uint32Array(labels.length);
  for (let i = 0; i < order.length; i++) numbers[order[i]] = i;
  return { order, firstRows, numbers };
}

/** This rank's objects' ratings, by object, dimension and row. A row without a value rates nothing. */
async function collectRatings(comm: Communicator, shard: RatingShard, numbers: Uint32Array): Promise<Ratings> {
  const [object, dimension, value] = shard.columns;
  const ownerOf = numbers.map((number) => blockOwner(comm, numbers.length - 1, number));
  const rows = indicesWhere(shard.rows, (row) => !Number.isNaN(value.values[row]));
  const count = rows.length;
  const [objects, to] = [new Uint32Array(count), new Uint32Array(count)];
  const rated =
    count === shard.rows
      ? ([dimension.codes, value.values] as const)
      : ([takeRows(dimension.codes, rows), takeRows(value.values, rows)] as const);
  for (let i = 0; i < count; i++) {
    objects[i] = numbers[object.codes[rows[i]]];
    to[i] = ownerOf[object.codes[rows[i]]];
    rows[i] += shard.firstRow;
  }
  const arrived = await shuffleColumns(comm, [objects, ...rated, rows], { to });
  const order = sortOrder([arrived[0], arrived[1]]);
  return {
    objects: takeRows(arrived[0], order),
    dimensions: takeRows(arrived[1], order),
    values: takeRows(arrived[2], order),
    rows: takeRows(arrived[3], order),
  };
}

/** Collective. Throws for the first row that repeats a pair. */
async function refuseRepeats(
  comm: Communicator,
  shard: RatingShard,
  { objects, dimensions, rows }: Ratings,
): Promise<void> {
  let [first, second] = [NO_ROW, NO_ROW];
  for (let i = 1; i < rows.length; i++) {
    if (objects[i] !== objects[i - 1] || dimensions[i] !== dimensions[i - 1] || rows[i] > second) continue;
    [first, second] = [rows[i - 1], rows[i]];
  }
  [first, second] = await comm.allreduce([first, second], (a, b) => (a[1] <= b[1] ? a : b));
  if (second === NO_ROW) return;

  const isHere = (row: number): boolean => row >= shard.firstRow && row < shard.firstRow + shard.rows;
  const place = await comm.allreduce(isHere(first) ? shard.locate(first - shard.firstRow) : "", (a, b) => a + b);
  const row = second - shard.firstRow;
  const [object, dimension] = shard.columns;
  const named = ({ name, labels, codes }: CategoryColumn): string => `${name} ${JSON.stringify(labels[codes[row]])}`;
  await shard.check(
    isHere(second)
      ? { row, message: `${named(object)} and ${named(dimension)} were already rated on ${place}` }
      : undefined,
  );
}

function entriesOf({ objects, dimensions: codes, values }: Ratings, { start, end }: Block): Entries {
  const starts = new Uint32Array(end - start + 1);
  const dimensions = new Uint32Array(codes.length);
  for (let i = 0; i < codes.length; i++) {
    starts[objects[i] - start + 1]++;
    dimensions[i] = codes[i] - 1;
  }
  for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
  return { starts, dimensions, values };
}

/** Collective. Ratings have too many dimensions to show, so take those in which the most of `objects` are rated. */
async function commonAxes(
  comm: Communicator,
  { starts, dimensions, values }: Entries,
  [, { labels }, value]: RatingShard["columns"],
  prefer: Preference,
  objects: Uint32Array,
): Promise<Axis[]> {
  const misses = new Int32Array(labels.length - 1);
  for (const object of objects) for (let i = starts[object]; i < starts[object + 1]; i++) misses[dimensions[i]]--;
  const shown = sortOrder([await comm.allreduce(misses, "sum")])
    .slice(0, SHOWN_DIMENSIONS)
    .sort();
  const axisOf = new Int8Array(misses.length).fill(-1);
  for (const [axis, dimension] of shown.entries()) axisOf[dimension] = axis;

  const extents = Array.from(shown, (): number[] => []);
  for (let i = 0; i < values.length; i++)
    if (axisOf[dimensions[i]] >= 0) extents[axisOf[dimensions[i]]].push(values[i]);
  const picked = Array.from(shown, () => new Float64Array(objects.length).fill(Number.NaN));
  for (const [place, object] of objects.entries()) {
    for (let i = starts[object]; i < starts[object + 1]; i++) {
      if (axisOf[dimensions[i]] >= 0) picked[axisOf[dimensions[i]]][place] = values[i];
    }
  }
  return Array.from(shown, (dimension, axis) => ({
    prefer,
    column: { ...value, name: labels[dimension + 1], values: picked[axis] },
    extent: Float64Array.from(extents[axis]),
  }));
}

export async function readLong(comm: Communicator, table: Table, { long, prefer }: LongOptions): Promise<Source> {
  const chosen = table.select(long);
  if (chosen.length !== 3) {
    throw new InputError(
      `--long takes three different columns, OBJECT,DIMENSION,VALUE, and "${long}" names ${chosen.length}`,
    );
  }
  const shard = await table.read([
    { column: chosen[0], as: "category", required: true },
    { column: chosen[1], as: "category", required: true },
    { column: chosen[2], as: "number", exact: "integers" },
  ]);
  if (shard.totalRows >= NO_ROW) throw new InputError(`${table.name} has more than the limit of ${NO_ROW - 1} ratings`);
  const [object, dimension] = shard.columns;
  const { order, firstRows, numbers } = await numberObjects(comm, shard);
  const ratings = await collectRatings(comm, shard, numbers);
  await refuseRepeats(comm, shard, ratings);

  const block = blockRange(comm, order.length);
  const entries = entriesOf(ratings, block);
  const codes = order.subarray(block.start, block.end);
  return {
    objects: sparseObjects(entries, { dimensions: dimension.labels.length - 1, prefer }),
    summary: shard.summary,
    id: { ...object, type: "text", numbers: undefined, codes },
    columns: [],
    rowOf: (index: number): number => firstRows[codes[index]] + 1,
    objectOn: (row: number): number | undefined => numbers[object.codes[row - 1 - shard.firstRow]],
    axesFor: (objects: Uint32Array): Promise<Axis[]> => commonAxes(comm, entries, shard.columns, prefer, objects),
  };
}
