import type { Communicator } from "../../comm/index.ts";
import { blockRange, sum } from "../../parallel/index.ts";
import { type Codes, codesFor } from "../../table/index.ts";
import { type DecisionTable, domainOf } from "./decision-table.ts";
import { Layout, readCode } from "./layout.ts";
import { Groups } from "./lists.ts";
import { TupleSet } from "./tuple-set.ts";

/** Where rows repeat so often, merging the repeats between ranks costs little beside reading them. */
const ROWS_PER_TUPLE_TO_MERGE = 16;

function renumber(ids: Uint32Array, first: number, renumbered?: Uint32Array): void {
  if (renumbered) for (let i = 0; i < ids.length; i++) ids[i] = renumbered[first + ids[i]];
  else if (first > 0) for (let i = 0; i < ids.length; i++) ids[i] += first;
}

/**
 * The distinct rows of the whole table, called tuples, with the gap as one more value. Every rank holds them all, in the
 * order of their first appearance.
 */
export class DistinctRows {
  readonly count: number;
  /** By tuple: how many rows it stands for. */
  readonly weights: Uint32Array;
  /** The positions of the conditions. The decision comes after them. */
  readonly attributes: readonly number[];
  private readonly firstBytes: Uint8Array;
  private classes: Groups | undefined;

  private constructor(
    readonly table: DecisionTable,
    readonly set: TupleSet,
    readonly decisions: Uint16Array,
    /** For this rank's rows. */
    readonly tupleOfRow: Uint32Array,
    /** The rows on lower ranks. */
    readonly firstRow: number,
    readonly totalRows: number,
  ) {
    this.count = set.size;
    this.weights = set.weights.subarray(0, set.size);
    this.attributes = [...table.conditions.keys()];
    this.firstBytes = set.arena.allocate(Uint8Array, set.layout.stride);
    for (const attribute of this.attributes) this.firstBytes[set.layout.fields[attribute].offset] = 255;
  }

  /**
   * Collective. Each rank hashes only its own rows, so a tuple may be there once for each rank. That changes no set, but
   * can sway a heuristic: with `canonical` the repeats are merged, and the tuples are the same for any rank count.
   */
  static async of(comm: Communicator, table: DecisionTable, canonical: boolean = false): Promise<DistinctRows> {
    const columns = [...table.conditions, table.decision];
    const rows = table.decision.codes.length;
    const uneven = columns.find(({ codes }) => codes.length !== rows);
    if (uneven) throw new RangeError(`column ${uneven.name} has ${uneven.codes.length} values for ${rows} rows`);
    const shardRows = await comm.allgather(rows);
    const totalRows = sum(shardRows);
    const set = new TupleSet(new Layout(columns), totalRows);
    const tupleOfRow = set.addRows(columns);
    if (comm.size > 1) {
      const sizes = await set.gatherAll(comm);
      const merges = canonical || ROWS_PER_TUPLE_TO_MERGE * set.size <= totalRows;
      renumber(tupleOfRow, sum(sizes.slice(0, comm.rank)), merges ? set.mergeRepeats() : undefined);
    }
    const decisions = set.arena.allocate(Uint16Array, set.size);
    const { start, end } = blockRange(comm, set.size);
    const blocks = Array.from({ length: comm.size }, (_, rank) => blockRange({ rank, size: comm.size }, set.size));
    set.readColumn(columns.length - 1, start, decisions.subarray(start, end));
    await comm.allgather(decisions.subarray(start, end), {
      into: blocks.map(({ start, end }) => decisions.subarray(start, end)),
    });
    return new DistinctRows(table, set, decisions, tupleOfRow, sum(shardRows.slice(0, comm.rank)), totalRows);
  }

  code(tuple: number, column: number): number {
    const { tuples, layout } = this.set;
    return readCode(tuples, tuple * layout.stride, layout.fields[column]);
  }

  /** One attribute's code for every tuple. */
  column(column: number): Codes {
    const codes = new (codesFor(this.table.conditions[column].labels.length))(this.count);
    this.set.readColumn(column, 0, codes);
    return codes;
  }

  /** The tuples that have a decision. */
  withDecision(code: number): Uint32Array {
    this.classes ??= new Groups(this.decisions, domainOf(this.table.decision).length);
    return this.classes.of(code);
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
