// Joins two frames. Equal keys meet through a hash table, and a row with a fuzzy key stands there once for each value
// that it may have. Two rows that share several values are then paired several times, which projection undoes.
import type { Communicator } from "../../../comm/index.ts";
import { TuttiError } from "../../../control/errors.ts";
import { counted, together } from "../../../table/index.ts";
import type { Use } from "../sql/scope.ts";
import { type Atom, type Test, usesOf } from "../sql/tests.ts";
import { type Degree, degreeOf, reaching } from "./degrees.ts";
import { FIT, Frame, isWorthBroadcasting, WEIGHT } from "./frame.ts";
import { RowIndex } from "./row-index.ts";
import { isGraded } from "./scan.ts";

/** Both are for one rank. */
const MAX_JOINED_ROWS = 100_000_000;
const MAX_PAIRS = 20_000_000_000;
/** The slot of the value that a fuzzy key has in this copy of its row. */
const CHOSEN = -3;

export type Equality = Extract<Atom, { type: "pair" }>;

export interface Side {
  readonly name: string;
  readonly frame: Frame;
  /** The rows on all ranks. */
  readonly total: number;
}

export interface Join {
  /** At most one of them is fuzzy. */
  readonly keys: readonly Equality[];
  /** What the keys do not settle. */
  readonly tests: readonly Test[];
  readonly least: number;
  readonly keep: readonly number[];
}

interface Pairs {
  readonly left: Uint32Array;
  readonly right: Uint32Array;
  readonly weights: Float64Array;
  readonly fits: Float64Array;
}

function tooLarge(what: string): TuttiError {
  return new TuttiError(
    "ERR_TUTTI_LIMIT",
    `a join ${what} on one rank; add an equality between its tables, a filter or ranks`,
  );
}

/** No pair that meets at a value fits better than that value is possible. */
function byValue(frame: Frame, { slot, attribute }: Use, threshold: number, least: number): Frame {
  const weights = frame.slots.get(WEIGHT);
  const passes = (degree: number, row: number): boolean =>
    degree >= threshold && degree * (weights ? weights[row] : 1) >= least;
  const { frame: expanded, degrees } = frame.expand(slot, attribute.distributions!, CHOSEN, passes);
  const fits = expanded.slots.get(FIT);
  if (fits) for (let row = 0; row < degrees.length; row++) degrees[row] = Math.min(degrees[row], fits[row]);
  return expanded.with(FIT, degrees);
}

function keyed(frame: Frame, { keys, tests, least, keep }: Join): { frame: Frame; slots: number[] } {
  const slots = keys.map((key) => {
    const use = frame.slots.has(key.use.slot) ? key.use : key.other;
    if (!use.attribute.distributions) return use.slot;
    frame = byValue(frame, use, reaching(key.least), least);
    return CHOSEN;
  });
  const tested = tests.flatMap(usesOf).map(({ slot }) => slot);
  return { frame: frame.only([...slots, ...tested, ...keep, WEIGHT, FIT]).withoutGaps(slots), slots };
}

function countPairs(firsts: Int32Array, lengths: Int32Array): number {
  let pairs = 0;
  for (let row = 0; row < firsts.length; row++) if (firsts[row] >= 0) pairs += lengths[firsts[row]];
  return pairs;
}

/** Fills `pairs` with those that may reach `least`, and counts them. */
function match(
  left: Frame,
  right: Frame,
  firsts: Int32Array,
  next: Int32Array,
  degree: Degree | undefined,
  least: number,
  pairs: Pairs,
): number {
  const [leftWeights, rightWeights] = [left.slots.get(WEIGHT), right.slots.get(WEIGHT)];
  const [leftFits, rightFits] = [left.slots.get(FIT), right.slots.get(FIT)];
  const { left: leftRows, right: rightRows, weights, fits } = pairs;
  const isGraded = fits.length > 0;
  let count = 0;
  for (let row = 0; row < firsts.length; row++) {
    for (let other = firsts[row]; other >= 0; other = next[other]) {
      const weight = (leftWeights ? leftWeights[row] : 1) * (rightWeights ? rightWeights[other] : 1);
      let fit = Math.min(leftFits ? leftFits[row] : 1, rightFits ? rightFits[other] : 1);
      if (degree && weight * fit >= least) fit = Math.min(fit, degree(row, other));
      if (count === leftRows.length) throw tooLarge(`gives over ${counted(MAX_JOINED_ROWS, "row")}`);
      leftRows[count] = row;
      rightRows[count] = other;
      weights[count] = weight;
      if (isGraded) fits[count] = fit;
      count += +(weight * fit >= least);
    }
  }
  return count;
}

function joinHere(
  left: Frame,
  leftKeys: number[],
  right: Frame,
  rightKeys: number[],
  { tests, least, keep }: Join,
): Frame {
  const degree = tests.length > 0 ? degreeOf(tests, left, right) : undefined;
  const index = new RowIndex(right.vectors(rightKeys), right.rows);
  const firsts = index.find(left.vectors(leftKeys), left.rows);
  const { next, lengths } = index.chains();
  const candidates = countPairs(firsts, lengths);
  if (candidates > MAX_PAIRS) throw tooLarge(`would compare over ${counted(MAX_PAIRS, "pair")}`);
  const keepsAll = !degree && least < reaching(2e-9);
  if (keepsAll && candidates > MAX_JOINED_ROWS) throw tooLarge(`gives over ${counted(MAX_JOINED_ROWS, "row")}`);
  // Pages that are never written cost nothing.
  const room = Math.min(candidates, MAX_JOINED_ROWS + 1);
  const hasFits = left.slots.has(FIT) || right.slots.has(FIT) || isGraded(tests);
  const pairs = {
    left: new Uint32Array(room),
    right: new Uint32Array(room),
    weights: new Float64Array(room),
    fits: new Float64Array(hasFits ? room : 0),
  };
  const count = match(left, right, firsts, next, degree, least, pairs);
  const slots = new Map([
    ...left.only(keep).take(pairs.left.subarray(0, count)).slots,
    ...right.only(keep).take(pairs.right.subarray(0, count)).slots,
    [WEIGHT, pairs.weights.subarray(0, count)],
  ]);
  return new Frame(count, hasFits ? slots.set(FIT, pairs.fits.subarray(0, count)) : slots);
}

/** Collective. `moved` says which rows travelled. */
export async function join(comm: Communicator, a: Side, b: Side, plan: Join): Promise<{ frame: Frame; moved: string }> {
  const [large, small] = a.total >= b.total ? [a, b] : [b, a];
  const [left, right] = [keyed(large.frame, plan), keyed(small.frame, plan)];
  const broadcasts = plan.keys.length === 0 || isWorthBroadcasting(small.total, large.total);
  const probing = broadcasts ? left.frame : await left.frame.shuffle(comm, left.slots);
  const indexed = await (broadcasts ? right.frame.broadcast(comm) : right.frame.shuffle(comm, right.slots));
  const frame = await together(comm, () => joinHere(probing, left.slots, indexed, right.slots, plan));
  return { frame, moved: broadcasts ? `broadcast ${small.name}` : `${large.name} and ${small.name} by key` };
}
