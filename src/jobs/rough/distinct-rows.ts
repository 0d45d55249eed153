import type { Communicator } from "../../comm/index.ts";
import type { Codes } from "../../table/index.ts";
import type { DecisionTable } from "./decision-table.ts";
import { Layout, readCode } from "./layout.ts";
import { TupleSet } from "./tuple-set.ts";

/** Joins every rank's set in rank order, and renumbers this rank's rows to match. */
async function unite(comm: Communicator, own: TupleSet, tupleOfRow: Uint32Array): Promise<TupleSet> {
  const sizes = await comm.allgather(own.size);
  const united = new TupleSet(
    own.layout,
    sizes.reduce((sum, size) => sum + size),
  );
  united.makeRoom(Math.max(...sizes, Math.min(sizes[0] + sizes[1], united.weights.length)));
  const { batch, batchRows, batchWeights, layout } = united;
  const renumbered = new Uint32Array(own.size);
  for (const [root, size] of sizes.entries()) {
    const mine = root === comm.rank;
    const weights = await comm.broadcast(mine ? own.weights.subarray(0, size) : undefined, { root });
    for (let start = 0; start < size; start += batchRows) {
      const end = Math.min(size, start + batchRows);
      const tuples = mine ? own.tuples.subarray(start * layout.stride, end * layout.stride) : undefined;
      await comm.broadcast(tuples, { root, into: batch });
      batchWeights.set(weights.subarray(start, end));
      const ids = united.addBatch(end - start);
      if (mine) renumbered.set(ids, start);
    }
  }
  if (comm.rank > 0) renumber(tupleOfRow, renumbered);
  return united;
}

function renumber(ids: Uint32Array, renumbered: Uint32Array): void {
  for (let i = 0; i < ids.length; i++) ids[i] = renumbered[ids[i]];
}

/** The numbers below `count` that pass the test. */
export function indicesWhere(count: number, test: (index: number) => boolean): Uint32Array {
  const indices = new Uint32Array(count);
  let kept = 0;
  for (let index = 0; index < count; index++) if (test(index)) indices[kept++] = index;
  return indices.subarray(0, kept);
}

/** At most `most` entries, evenly spaced. */
export function spaced(list: Uint32Array, most: number): Uint32Array {
  if (list.length <= most) return list;
  const sample = new Uint32Array(most);
  for (let i = 0; i < most; i++) sample[i] = list[Math.floor((i * list.length) / most)];
  return sample;
}

/** The indices that hold each key, in ascending order. */
export class Groups {
  private readonly starts: Uint32Array;
  private readonly members: Uint32Array;

  constructor(keys: Codes, keyCount: number) {
    const starts = new Uint32Array(keyCount + 2);
    const members = new Uint32Array(keys.length);
    for (let i = 0; i < keys.length; i++) starts[keys[i] + 2]++;
    for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
    for (let i = 0; i < keys.length; i++) members[starts[keys[i] + 1]++] = i;
    this.starts = starts;
    this.members = members;
  }

  of(key: number): Uint32Array {
    return this.members.subarray(this.starts[key], this.starts[key + 1]);
  }
}

/**
 * The distinct rows of the whole table, called tuples, with the gap as one more value. Every rank holds them all, numbered
 * by first appearance, so nothing that is worked out from them can depend on the rank count.
 */
export class DistinctRows {
  readonly count: number;
  /** By tuple: how many rows it stands for, and their decision. */
  readonly weights: Uint32Array;
  readonly decisions: Codes;
  /** The positions of the conditions. The decision comes after them. */
  readonly attributes: readonly number[];
  private readonly firstBytes: Uint8Array;

  private constructor(
    readonly table: DecisionTable,
    readonly set: TupleSet,
    /** For this rank's rows. */
    readonly tupleOfRow: Uint32Array,
    /** The rows on lower ranks. */
    readonly firstRow: number,
    readonly totalRows: number,
  ) {
    this.count = set.size;
    this.weights = set.weights.subarray(0, set.size);
    this.attributes = [...table.conditions.keys()];
    this.decisions = this.column(table.conditions.length);
    this.firstBytes = set.arena.allocate(Uint8Array, set.layout.stride);
    for (const attribute of this.attributes) this.firstBytes[set.layout.fields[attribute].offset] = 255;
  }

  static async of(comm: Communicator, table: DecisionTable): Promise<DistinctRows> {
    const columns = [...table.conditions, table.decision];
    const rows = table.decision.codes.length;
    const uneven = columns.find(({ codes }) => codes.length !== rows);
    if (uneven) throw new RangeError(`column ${uneven.name} has ${uneven.codes.length} values for ${rows} rows`);
    const own = new TupleSet(new Layout(columns), rows);
    const tupleOfRow = own.addRows(columns);
    const set = comm.size === 1 ? own : await unite(comm, own, tupleOfRow);
    const [firstRow = 0, totalRows] = await Promise.all([comm.exscan(rows, "sum"), comm.allreduce(rows, "sum")]);
    return new DistinctRows(table, set, tupleOfRow, firstRow, totalRows);
  }

  code(tuple: number, column: number): number {
    const { tuples, layout } = this.set;
    return readCode(tuples, tuple * layout.stride, layout.fields[column]);
  }

  /** One column's code for every tuple. */
  column(column: number): Codes {
    const { tuples, layout } = this.set;
    const field = layout.fields[column];
    const codes = new (field.bytes === 1 ? Uint8Array : field.bytes === 2 ? Uint16Array : Uint32Array)(this.count);
    for (let tuple = 0; tuple < codes.length; tuple++) codes[tuple] = readCode(tuples, tuple * layout.stride, field);
    return codes;
  }

  /** How many conditions a tuple lacks. */
  gaps(tuple: number): number {
    return this.set.kernel.countZeros(tuple, this.firstBytes.byteOffset);
  }

  /** Whether two tuples both know an attribute, and differ in it. */
  clash(x: number, y: number, attribute: number): boolean {
    const a = this.code(x, attribute);
    const b = this.code(y, attribute);
    return a !== b && a !== 0 && b !== 0;
  }

  /** How many rows the tuples stand for. */
  weigh(tuples: Uint32Array): number {
    let rows = 0;
    for (let i = 0; i < tuples.length; i++) rows += this.weights[tuples[i]];
    return rows;
  }
}
