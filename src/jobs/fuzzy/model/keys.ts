// Checks keys and foreign keys across all ranks, and reports the earliest row that breaks one.

import type { Communicator } from "../../../comm/index.ts";
import { quoted } from "../../../table/index.ts";
import { Frame, isWorthBroadcasting } from "../plan/frame.ts";
import { RowIndex } from "../plan/row-index.ts";
import { type Attribute, clash, textOf } from "./attribute.ts";
import type { Relation } from "./relation.ts";

export interface Key {
  readonly relation: Relation;
  readonly positions: readonly number[];
}

/** The slot of each row's number in the whole table. The parts of a key have the slots from 0. */
const ROW = -1;

function attributesOf({ relation, positions }: Key): Attribute[] {
  return positions.map((position) => relation.attribute(position));
}

/** The key's values, a row for each choice among its distributions, and none for a key with a gap. */
function valuesOf(key: Key): Frame {
  const { rows, firstRow } = key.relation.shard;
  const attributes = attributesOf(key);
  const numbers = new Float64Array(rows);
  for (let row = 0; row < rows; row++) numbers[row] = firstRow + row;
  let frame = new Frame(
    rows,
    new Map([[ROW, numbers], ...attributes.map(({ cells }, slot) => [slot, cells] as const)]),
  );
  attributes.forEach(({ distributions }, slot) => {
    if (distributions) frame = frame.expand(slot, distributions, slot, (degree) => degree > 0).frame;
  });
  return frame.withoutGaps([...attributes.keys()]);
}

interface Offence {
  readonly row: number;
  readonly values: readonly number[];
  /** The row that had the key first. */
  readonly earlier?: number;
}

function offenceAt(frame: Frame, slots: readonly number[], row: number): Offence {
  return { row: frame.get(ROW)[row], values: slots.map((slot) => frame.get(slot)[row]) };
}

/** Collective. */
async function earliest(comm: Communicator, own: Offence | undefined): Promise<Offence | undefined> {
  return (await comm.allgather(own)).filter((each) => each !== undefined).sort((a, b) => a.row - b.row)[0];
}

function holds({ relation: { shard } }: Key, row: number): boolean {
  return row >= shard.firstRow && row < shard.firstRow + shard.rows;
}

/** Collective. */
function refuse(key: Key, { row, values }: Offence, message: (key: string) => string): Promise<void> {
  const { shard } = key.relation;
  const parts = attributesOf(key).map((attribute, slot) => {
    const text = textOf(attribute, values[slot]);
    return `${attribute.name} = ${attribute.format ? text : quoted(text)}`;
  });
  return shard.check(holds(key, row) ? { row: row - shard.firstRow, message: message(parts.join(", ")) } : undefined);
}

function refuseDistributions(key: Key): Promise<void> {
  const problems = attributesOf(key).flatMap(({ name, cells, distributions }) => {
    if (!distributions) return [];
    const { starts, degrees } = distributions;
    const row = cells.findIndex(
      (cell) => cell > 0 && (starts[cell + 1] - starts[cell] > 1 || degrees[starts[cell]] < 1),
    );
    return row < 0 ? [] : { row, column: name, message: "a key cannot hold a distribution" };
  });
  return key.relation.shard.check(problems.sort((a, b) => a.row - b.row)[0]);
}

function precedes(keys: readonly ArrayLike<number>[], a: number, b: number): boolean {
  for (let part = 0; part < keys.length; part++)
    if (keys[part][a] !== keys[part][b]) return keys[part][a] < keys[part][b];
  return false;
}

/** Collective. Tables are often saved in the order of their keys, and then no row need travel. */
async function ascends(comm: Communicator, keys: readonly Float64Array[]): Promise<boolean> {
  const rows = keys[0].length;
  let row = 1;
  while (row < rows && precedes(keys, row - 1, row)) row++;
  if (!(await comm.allreduce(row >= rows, "and"))) return false;
  const ends = await comm.allgather(keys.map((key) => (rows > 0 ? [key[0], key[rows - 1]] : [])));
  const joined = keys.map((_, part) => Float64Array.from(ends.flatMap((each) => each[part])));
  return joined[0].every((_, end) => end === 0 || end % 2 === 1 || precedes(joined, end - 1, end));
}

/** Collective. */
export async function checkUnique(comm: Communicator, key: Key): Promise<void> {
  await refuseDistributions(key);
  const attributes = attributesOf(key);
  const isCrisp = attributes.every(({ distributions }) => !distributions);
  if (
    isCrisp &&
    (await ascends(
      comm,
      attributes.map(({ cells }) => cells),
    ))
  )
    return;
  const slots = [...attributes.keys()];
  const frame = await valuesOf(key).shuffle(comm, slots);
  const { leaders } = new RowIndex(frame.vectors(slots), frame.rows);
  // A shuffle keeps the rows in their order.
  const repeat = leaders.findIndex((leader, row) => leader !== row);
  const own = repeat < 0 ? undefined : { ...offenceAt(frame, slots, repeat), earlier: frame.get(ROW)[leaders[repeat]] };
  const offence = await earliest(comm, own);
  if (!offence) return;
  const { shard } = key.relation;
  const places = await comm.allgather(
    holds(key, offence.earlier!) ? shard.locate(offence.earlier! - shard.firstRow) : "",
  );
  await refuse(key, offence, (values) => `the key ${values} is repeated; ${places.join("")} has it too`);
}

/** One stray word makes a column text. Its other values must still find the numbers that they spell. */
function spelledNumbers(values: Float64Array, { format, texts }: Attribute): Float64Array {
  return format ? values : values.map((place) => Number(texts[place]));
}

/** Collective. */
export async function checkForeignKey(comm: Communicator, from: Key, to: Key): Promise<void> {
  const [referring, referred] = [attributesOf(from), attributesOf(to)];
  const slots = [...referring.keys()];
  let [children, parents] = [valuesOf(from), valuesOf(to).only(slots)];
  const compared = slots.map((slot) => {
    if (!clash(referring[slot], referred[slot])) return slot;
    const spare = slots.length + slot;
    children = children.with(spare, spelledNumbers(children.get(slot), referring[slot]));
    parents = parents.with(spare, spelledNumbers(parents.get(slot), referred[slot]));
    return spare;
  });
  if (isWorthBroadcasting(to.relation.shard.totalRows, from.relation.shard.totalRows)) {
    parents = await parents.broadcast(comm);
  } else [children, parents] = [await children.shuffle(comm, compared), await parents.shuffle(comm, compared)];
  const dangling = new RowIndex(parents.vectors(compared), parents.rows)
    .find(children.vectors(compared), children.rows)
    .indexOf(-1);
  const offence = await earliest(comm, dangling < 0 ? undefined : offenceAt(children, slots, dangling));
  if (offence)
    await refuse(from, offence, (values) => `the foreign key ${values} is in no row of ${to.relation.table.name}`);
}
