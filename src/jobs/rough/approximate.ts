import type { Communicator } from "../../comm/index.ts";
import { type Block, blockRange, withDuplicate } from "../../parallel/index.ts";
import type { OutputBatch } from "../../table/index.ts";
import { type DecisionTable, labelVector } from "./decision-table.ts";
import type { DistinctRows } from "./distinct-rows.ts";
import {
  APPROXIMATIONS,
  type Approximation,
  byApproximation,
  type Membership,
  Memberships,
  type Semantics,
} from "./memberships.ts";
import { findSpoilers, type Spoiler } from "./spoilers.ts";

const BATCH_ROWS = 2 ** 16;
const BATCH_LABELS = 2 ** 21;

/** Counts of objects, the same on every rank. */
export interface ApproximationCounts {
  readonly objects: number;
  readonly certainPositive: number;
  readonly possiblePositive: number;
  /** In every world, the decision's degree of dependency on the attributes lies between these. */
  readonly dependency: { readonly lower: number; readonly upper: number };
  readonly classes: Readonly<Record<string, Record<Approximation | "objects", number>>>;
  readonly spoilers: readonly Spoiler[];
}

export interface Approximations {
  readonly counts: ApproximationCounts;
  /** Of a row of this rank, counted from 0. */
  membership(row: number): Membership;
  /** The memberships of this rank's rows, for `writeTable` with MEMBERSHIP_COLUMNS. */
  batches(): Iterable<OutputBatch>;
}

export const MEMBERSHIP_COLUMNS = ["row", "decision", ...APPROXIMATIONS, "certainPositive", "possiblePositive"];

function countObjects({ decisions, weights }: DistinctRows, { start, end }: Block, objects: Float64Array): void {
  for (let tuple = start; tuple < end; tuple++) objects[decisions[tuple]] += weights[tuple];
}

/** This rank's share of: the two positive regions; and by class its rows, the plain ones, and others in each approximation. */
function countShare(comm: Communicator, memberships: Memberships): Float64Array[] {
  const { decisions, weights, count } = memberships.rows;
  const size = memberships.labels.length;
  const [objects, ...inside] = Array.from({ length: 1 + APPROXIMATIONS.length }, () => new Float64Array(size));
  countObjects(memberships.rows, blockRange(comm, count), objects);
  const plain = objects.slice();
  const regions = new Float64Array(2);
  const codes = new Uint16Array(size);
  const exceptions = memberships.exceptions();
  for (let at = comm.rank; at < exceptions.length; at += comm.size) {
    const tuple = exceptions[at];
    const weight = weights[tuple];
    plain[decisions[tuple]] -= weight;
    for (let index = 0; index < inside.length; index++) {
      const listed = memberships.list(APPROXIMATIONS[index], tuple, codes, 0);
      for (let i = 0; i < listed; i++) inside[index][codes[i]] += weight;
    }
    if (memberships.isCertainPositive(tuple)) regions[0] += weight;
    if (memberships.isPossiblePositive(tuple)) regions[1] += weight;
  }
  return [regions, objects, plain, ...inside];
}

async function countAll(comm: Communicator, memberships: Memberships): Promise<ApproximationCounts> {
  const { rows, labels } = memberships;
  const sums = countShare(comm, memberships).map((counts) => comm.allreduce(counts, "sum"));
  const [regions, objects, plain, ...inside] = await Promise.all(sums);
  const allPlain = plain.reduce((sum, count) => sum + count, 0);
  const [certainPositive, possiblePositive] = regions.map((count) => count + allPlain);
  const share = (count: number): number => (rows.totalRows === 0 ? 1 : count / rows.totalRows);
  const codes = [...labels.keys()].slice(1);
  const classes = codes.map((code) => [
    labels[code],
    { objects: objects[code], ...byApproximation((_, index) => plain[code] + inside[index][code]) },
  ]);
  const neverCertain = codes.filter((code) => objects[code] > 0 && plain[code] === 0);
  return {
    objects: rows.totalRows,
    certainPositive,
    possiblePositive,
    dependency: { lower: share(certainPositive), upper: share(possiblePositive) },
    classes: Object.fromEntries(classes),
    spoilers: await findSpoilers(comm, memberships, neverCertain),
  };
}

function* batchesOf(memberships: Memberships, { decision }: DecisionTable): Iterable<OutputBatch> {
  const { rows, labels } = memberships;
  const from = labelVector(decision);
  const batchRows = Math.min(BATCH_ROWS, Math.floor(BATCH_LABELS / labels.length));
  const lists = APPROXIMATIONS.map(() => new Uint16Array(batchRows * labels.length));
  for (let start = 0; start < rows.tupleOfRow.length; start += batchRows) {
    const tuples = rows.tupleOfRow.subarray(start, start + batchRows);
    const numbers = new Float64Array(tuples.length);
    const certain = new Uint8Array(tuples.length);
    const possible = new Uint8Array(tuples.length);
    const offsets = lists.map(() => new Uint32Array(tuples.length + 1));
    for (let i = 0; i < tuples.length; i++) {
      const tuple = tuples[i];
      const isPlain = memberships.isPlain(tuple);
      numbers[i] = rows.firstRow + start + i + 1;
      certain[i] = Number(isPlain || memberships.isCertainPositive(tuple));
      possible[i] = Number(isPlain || memberships.isPossiblePositive(tuple));
      for (let index = 0; index < lists.length; index++) {
        const at = offsets[index][i];
        if (isPlain) lists[index][at] = rows.decisions[tuple];
        offsets[index][i + 1] = isPlain ? at + 1 : memberships.list(APPROXIMATIONS[index], tuple, lists[index], at);
      }
    }
    yield [
      numbers,
      { kind: "picked", from, rows: decision.codes.subarray(start, start + tuples.length) },
      ...lists.map((codes, index) => ({
        kind: "list" as const,
        items: { kind: "picked" as const, from, rows: codes.subarray(0, offsets[index][tuples.length]) },
        offsets: offsets[index],
      })),
      certain,
      possible,
    ];
  }
}

/** Collective. The certain and possible, lower and upper approximations of every class. */
export function approximate(
  comm: Communicator,
  table: DecisionTable,
  options: Semantics = {},
): Promise<Approximations> {
  return withDuplicate(comm, async (comm) => {
    const memberships = await Memberships.of(comm, table, options);
    const { tupleOfRow } = memberships.rows;
    return {
      counts: await countAll(comm, memberships),
      membership(row: number): Membership {
        if (tupleOfRow[row] === undefined)
          throw new RangeError(`this rank has ${tupleOfRow.length} rows, and no row ${row}`);
        return memberships.of(tupleOfRow[row]);
      },
      batches: () => batchesOf(memberships, table),
    };
  });
}
