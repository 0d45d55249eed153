// Fuzzy sets of answers: frames with the fields' vectors in the slots from 0, and degrees in whole billionths.
import type { Communicator } from "../../../comm/index.ts";
import { sortColumns } from "../../../parallel/index.ts";
import type { Operation } from "../sql/syntax.ts";
import { BILLION } from "./degrees.ts";
import { FIT, Frame, WEIGHT } from "./frame.ts";
import { RowIndex } from "./row-index.ts";

export const DEGREE = -1;
/** Duplicates are merged before they travel, if so many rows show that they are common. */
const SAMPLE_ROWS = 20_000;
const BINS = 4096;

export function keysOf(answers: Frame): number[] {
  return [...answers.slots.keys()].filter((slot) => slot !== DEGREE);
}

/** The answers of at least so many billionths. */
export function atLeast(answers: Frame, least: number): Frame {
  const degrees = answers.get(DEGREE);
  const rows = new Uint32Array(degrees.length);
  let count = 0;
  for (let row = 0; row < degrees.length; row++) if (degrees[row] >= least) rows[count++] = row;
  return count === degrees.length ? answers : answers.take(rows.subarray(0, count));
}

/** Joined rows as answers, with their duplicates. `possibility` is that of the tables and columns. */
export function project(joined: Frame, vectors: readonly Float64Array[], possibility: number): Frame {
  const [weights, fits] = [joined.slots.get(WEIGHT), joined.slots.get(FIT)];
  const degrees = new Float64Array(joined.rows);
  for (let row = 0; row < degrees.length; row++) {
    degrees[row] = Math.round((weights ? weights[row] : 1) * (fits ? fits[row] : 1) * possibility * BILLION);
  }
  return new Frame(joined.rows, new Map([...vectors.entries(), [DEGREE, degrees]]));
}

/** Keeps the highest degree among this rank's duplicates. */
function merged(answers: Frame): Frame {
  const { leaders } = new RowIndex(answers.vectors(keysOf(answers)), answers.rows);
  const degrees = answers.get(DEGREE);
  const highest = new Float64Array(degrees.length);
  for (let row = 0; row < degrees.length; row++)
    if (degrees[row] > highest[leaders[row]]) highest[leaders[row]] = degrees[row];
  return atLeast(answers.with(DEGREE, highest), 1);
}

function head(answers: Frame, rows: number): Frame {
  return answers.refilled([...answers.slots.values()].map((vector) => vector.subarray(0, rows)));
}

/** Drops most of what cannot be among the first `limit` distinct answers, without sorting. */
export function contenders(answers: Frame, limit: number): Frame {
  if (limit * 4 >= answers.rows) return answers;
  const counts = new Uint32Array(BINS + 1);
  const degrees = answers.get(DEGREE);
  const width = Math.ceil(BILLION / BINS);
  for (let row = 0; row < degrees.length; row++) counts[(degrees[row] / width) | 0]++;
  let [bin, above] = [BINS + 1, 0];
  for (let wanted = 2 * limit + 1; ; wanted = 8 * above) {
    while (bin > 0 && above < wanted) above += counts[--bin];
    const best = merged(atLeast(answers, bin * width));
    if (bin === 0 || best.rows >= limit) return best;
  }
}

/** Collective. Each answer once, on the rank that its values choose. */
export async function distinct(comm: Communicator, answers: Frame): Promise<Frame> {
  const repeats = comm.size > 1 && merged(head(answers, SAMPLE_ROWS)).rows < 0.8 * SAMPLE_ROWS;
  return merged(await (repeats ? merged(answers) : answers).shuffle(comm, keysOf(answers)));
}

/** Both sides come from `distinct` or from here, so equal answers are on one rank already. */
export function combine(operation: Operation, left: Frame, right: Frame): Frame {
  if (operation === "union") return merged(left.followedBy(right));
  const keys = keysOf(left);
  const partners = new RowIndex(right.vectors(keys), right.rows).find(left.vectors(keys), left.rows);
  const others = right.get(DEGREE);
  const degrees = left.get(DEGREE).slice();
  for (let row = 0; row < degrees.length; row++) {
    const other = partners[row] < 0 ? 0 : others[partners[row]];
    degrees[row] = Math.min(degrees[row], operation === "intersect" ? other : BILLION - other);
  }
  return atLeast(left.with(DEGREE, degrees), 1);
}

/** Collective. The first `limit` answers, most possible first and then by their values, in rank order. */
export async function inOrder(comm: Communicator, answers: Frame, limit: number): Promise<Frame> {
  const candidates = contenders(answers, limit);
  const degrees = candidates.get(DEGREE);
  const doubts = new Int32Array(degrees.length);
  for (let row = 0; row < doubts.length; row++) doubts[row] = BILLION - degrees[row];
  const by = [doubts, ...candidates.vectors(keysOf(answers))];
  const sorted = candidates.refilled(await sortColumns(comm, [...candidates.slots.values()], { by }));
  const before = (await comm.exscan(sorted.rows, "sum")) ?? 0;
  return head(sorted, Math.max(0, limit - before));
}
