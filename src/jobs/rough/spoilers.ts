import type { Communicator } from "../../comm/index.ts";
import type { DistinctRows } from "./distinct-rows.ts";
import type { Memberships } from "./memberships.ts";
import { inTurns } from "./turns.ts";

/** A row with gaps that is compatible with every row of other classes, and so alone empties their certain lower sets. */
export interface Spoiler {
  /** From 1. */
  readonly row: number;
  /** How many of its conditions are missing. */
  readonly gaps: number;
  readonly classes: readonly string[];
}

const SEVERAL = -1;

/** For each byte of the conditions: the one value that the tuples know there, 0 if none does, or SEVERAL. */
function profileOf(rows: DistinctRows, members: Uint32Array): Int16Array {
  const { tuples, layout } = rows.set;
  const profile = new Int16Array(layout.fields[rows.attributes.length].offset);
  for (let i = 0; i < members.length; i++) {
    const start = members[i] * layout.stride;
    for (let byte = 0; byte < profile.length; byte++) {
      const value = tuples[start + byte];
      if (value !== 0 && value !== profile[byte]) profile[byte] = profile[byte] === 0 ? value : SEVERAL;
    }
  }
  return profile;
}

function fitsAll(rows: DistinctRows, tuple: number, profile: Int16Array): boolean {
  const { tuples, layout } = rows.set;
  for (let byte = 0; byte < profile.length; byte++) {
    const value = tuples[tuple * layout.stride + byte];
    if (value !== 0 && profile[byte] !== 0 && value !== profile[byte]) return false;
  }
  return true;
}

/** The emptiest tuple that spoils a class, the first of equals, or -1. */
function emptiest({ rows, compatible }: Memberships, code: number): number {
  const profile = profileOf(rows, rows.withDecision(code));
  let best = -1;
  let mostGaps = 0;
  for (let tuple = 0; tuple < rows.count; tuple++) {
    if (rows.decisions[tuple] === code || !compatible.has(tuple, code)) continue;
    const gaps = rows.gaps(tuple);
    if (gaps <= mostGaps || !fitsAll(rows, tuple, profile)) continue;
    best = tuple;
    mostGaps = gaps;
  }
  return best;
}

/** Collective. Names one row for each of the classes that has a spoiler; the emptiest rows come first. */
export async function findSpoilers(comm: Communicator, memberships: Memberships, codes: number[]): Promise<Spoiler[]> {
  if (codes.length === 0) return [];
  const { rows, labels } = memberships;
  const tuples = await inTurns(comm, codes, (code) => emptiest(memberships, code));
  const distinct = [...new Set(tuples)].filter((tuple) => tuple >= 0);
  const rowsHere = distinct.map((tuple) => rows.tupleOfRow.indexOf(tuple));
  const firstRows = await comm.allreduce(
    rowsHere.map((row) => (row < 0 ? Infinity : rows.firstRow + row + 1)),
    "min",
  );
  const spoilers = distinct.map((tuple, i) => ({
    row: firstRows[i],
    gaps: rows.gaps(tuple),
    classes: codes.filter((_, index) => tuples[index] === tuple).map((code) => labels[code]),
  }));
  return spoilers.sort((a, b) => b.gaps - a.gaps || a.row - b.row);
}
