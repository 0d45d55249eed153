import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { indicesWhere, withDuplicate } from "../../parallel/index.ts";
import type { OutputBatch } from "../../table/index.ts";
import { type DecisionTable, labelVector } from "./decision-table.ts";
import { type Membership, Memberships, type Semantics } from "./memberships.ts";

const BATCH_CELLS = 2 ** 20;

export const BLOCKER_COLUMNS = ["row", "decision", "keepsOutOf", "hangsOn"];
const LOWER = ["certainLower", "possibleLower"] as const;

export interface ExplainOptions extends Pick<Semantics, "domain"> {
  /** How many blockers to list. Defaults to 20. */
  readonly top?: number;
}

/** A row that is compatible with the one explained, and may have another decision. */
export interface Blocker {
  readonly row: number;
  readonly decision: string | null;
  /** Whatever keeps a row out of a possible lower approximation keeps it out of the certain one too. */
  readonly keepsOutOf: (typeof LOWER)[number];
  /** The attributes that either row lacks. Their true values could tell the two apart. */
  readonly hangsOn: readonly string[];
}

/** The same on every rank. */
export interface RowReport extends Membership {
  readonly row: number;
  readonly values: Readonly<Record<string, string | null>>;
  readonly decision: string | null;
  readonly blockerCount: number;
  /** The first few: those that keep it out of a possible lower approximation, and then in the order of the table. */
  readonly blockers: readonly Blocker[];
}

export interface Explanation {
  readonly report: RowReport;
  /** All blockers among this rank's rows, for `writeTable` with BLOCKER_COLUMNS. */
  batches(): Iterable<OutputBatch>;
}

/** This rank's rows that block one tuple. */
class Blockers {
  readonly rows: Uint32Array;
  private readonly isBarred: boolean;
  private readonly lacks: readonly boolean[];

  constructor(
    private readonly memberships: Memberships,
    tuple: number,
    row: number,
  ) {
    const { rows, labels } = memberships;
    const { decisions, attributes, tupleOfRow } = rows;
    const decision = decisions[tuple];
    const blocks = new Uint8Array(rows.count);
    for (let other = 0; other < rows.count; other++) {
      if (decision !== 0 && (decisions[other] === decision || !memberships.compatible.has(other, decision))) continue;
      blocks[other] = Number(!attributes.some((attribute) => rows.clash(tuple, other, attribute)));
    }
    this.rows = indicesWhere(tupleOfRow.length, (i) => blocks[tupleOfRow[i]] === 1 && rows.firstRow + i + 1 !== row);
    this.isBarred = memberships.of(tuple).possibleLower.length < (decision === 0 ? labels.length - 1 : 1);
    this.lacks = attributes.map((attribute) => rows.code(tuple, attribute) === 0);
  }

  /** An index into LOWER. */
  strength(row: number): number {
    const { rows } = this.memberships;
    const other = rows.tupleOfRow[row];
    return Number(this.isBarred && rows.decisions[other] !== 0 && rows.gaps(other) === 0);
  }

  hangsOn(row: number): number[] {
    const { attributes, table } = this.memberships.rows;
    return attributes.filter((attribute) => this.lacks[attribute] || table.conditions[attribute].codes[row] === 0);
  }

  first(count: number): Blocker[] {
    const { rows, labels } = this.memberships;
    return [1, 0].flatMap((strength) =>
      Array.from(this.rows.filter((row) => this.strength(row) === strength).subarray(0, count), (row) => ({
        row: rows.firstRow + row + 1,
        decision: labels[rows.table.decision.codes[row]] || null,
        keepsOutOf: LOWER[strength],
        hangsOn: this.hangsOn(row).map((attribute) => rows.table.conditions[attribute].name),
      })),
    );
  }

  *batches(): Iterable<OutputBatch> {
    const { firstRow, table } = this.memberships.rows;
    const names = table.conditions.map(({ name }) => name);
    const batchRows = Math.ceil(BATCH_CELLS / names.length);
    for (let start = 0; start < this.rows.length; start += batchRows) {
      const rows = this.rows.subarray(start, start + batchRows);
      const gaps: number[] = [];
      const offsets = new Uint32Array(rows.length + 1);
      for (const [i, row] of rows.entries()) offsets[i + 1] = gaps.push(...this.hangsOn(row));
      yield [
        Float64Array.from(rows, (row) => firstRow + row + 1),
        { kind: "picked", from: labelVector(table.decision), rows: rows.map((row) => table.decision.codes[row]) },
        { kind: "picked", from: LOWER, rows: rows.map((row) => this.strength(row)) },
        { kind: "list", items: { kind: "picked", from: names, rows: Uint32Array.from(gaps) }, offsets },
      ];
    }
  }
}

/** Collective. The objects that keep a row, counted from 1 in the whole table, out of a lower approximation. */
export function explain(
  comm: Communicator,
  table: DecisionTable,
  row: number,
  { domain, top = 20 }: ExplainOptions = {},
): Promise<Explanation> {
  return withDuplicate(comm, async (comm) => {
    const memberships = await Memberships.of(comm, table, { domain });
    const { rows, labels } = memberships;
    const tuple = await comm.allreduce(rows.tupleOfRow[row - 1 - rows.firstRow] ?? -1, "max");
    if (tuple < 0) throw new InputError(`there is no row ${row}: the table has rows 1 to ${rows.totalRows}`);
    const blockers = new Blockers(memberships, tuple, row);
    const firstOfEach = (await comm.allgather(blockers.first(top))).flat();
    const values = rows.table.conditions.map(({ name, labels }, i) => [name, labels[rows.code(tuple, i)] || null]);
    const report = {
      row,
      values: Object.fromEntries(values),
      decision: labels[rows.decisions[tuple]] || null,
      ...memberships.of(tuple),
      blockerCount: await comm.allreduce(blockers.rows.length, "sum"),
      blockers: firstOfEach.sort((a, b) => LOWER.indexOf(b.keepsOutOf) - LOWER.indexOf(a.keepsOutOf)).slice(0, top),
    };
    return { report, batches: () => blockers.batches() };
  });
}
