// The map phase: one item's rows that pass the tests on it alone, and are possible enough.
import { consecutive } from "../../../parallel/index.ts";
import type { Item } from "../sql/scope.ts";
import { type Test, usesOf } from "../sql/tests.ts";
import { type Degree, degreeOf, independent, outcomesOf } from "./degrees.ts";
import { FIT, Frame, WEIGHT } from "./frame.ts";

type Comparison = Extract<Test, { type: "compare" }>;

/** All tests run on one block of rows while its list of survivors is in the cache. */
const BLOCK_ROWS = 8192;

function possibleRows(
  rows: Uint32Array,
  from: number,
  to: number,
  weights: Float64Array | undefined,
  least: number,
): Uint32Array {
  let count = 0;
  for (let row = from; row < to; row++) {
    rows[count] = row;
    count += +((weights ? weights[row] : 1) >= least);
  }
  return rows.subarray(0, count);
}

/** Arithmetic in place of branches, which the processor could not predict. */
function comparing(
  rows: Uint32Array,
  values: Float64Array,
  [less, equal, greater]: number[],
  bound: number,
): Uint32Array {
  let count = 0;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    const value = values[row];
    rows[count] = row;
    count += (+(value < bound) & less) | (+(value === bound) & equal) | (+(value > bound) & greater);
  }
  return rows.subarray(0, count);
}

/** Tests of one fuzzy column are made once for each distinct cell, if there are fewer of those than rows. */
function degreeOfGroup(tests: Test[], frame: Frame): Degree {
  const [use, other] = usesOf({ type: "and", operands: tests });
  const count = (use?.attribute.distributions?.starts.length ?? Infinity) - 1;
  if (other || count >= frame.rows) return degreeOf(tests, frame);
  const distinct = new Float64Array(consecutive(0, count));
  const ofCell = degreeOf(tests, new Frame(count, new Map([[use.slot, distinct]])));
  const [degrees, cells] = [distinct.map((cell) => ofCell(cell, 0)), frame.get(use.slot)];
  return (row) => degrees[cells[row]];
}

/** Lowers `fits`, which runs beside `rows`, and keeps in both what may still reach `least`. */
function fitting(
  rows: Uint32Array,
  fits: Float64Array,
  degree: Degree,
  weights: Float64Array | undefined,
  least: number,
): Uint32Array {
  let count = 0;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    const fit = Math.min(fits[index], degree(row, 0));
    rows[count] = row;
    fits[count] = fit;
    count += +(fit * (weights ? weights[row] : 1) >= least);
  }
  return rows.subarray(0, count);
}

/** `least` is above 0. Only the slots to `keep` are copied. */
export function scan({ relation, uses }: Item, tests: readonly Test[], least: number, keep: readonly number[]): Frame {
  const weights = relation.degreeColumn < 0 ? undefined : relation.attribute(relation.degreeColumn).cells;
  let frame = new Frame(relation.shard.rows, new Map([...uses.values()].map((use) => [use.slot, use.attribute.cells])));
  if (weights) frame = frame.with(WEIGHT, weights);
  const isSimple = (test: Test): test is Comparison => test.type === "compare" && !test.use.attribute.distributions;
  const simple = tests
    .filter(isSimple)
    .map(({ use, operator, value }) => ({ values: frame.get(use.slot), outcomes: outcomesOf(operator), value }));
  const others = tests.filter((test) => !isSimple(test));
  const degrees = independent(others).map((group) => degreeOfGroup(group, frame));
  // Pages that are never written cost nothing.
  const survivors = new Uint32Array(frame.rows);
  const fits = new Float64Array(others.length > 0 ? frame.rows : 0);
  let count = 0;
  for (let from = 0; from < frame.rows; from += BLOCK_ROWS) {
    let rows = possibleRows(survivors.subarray(count), from, Math.min(from + BLOCK_ROWS, frame.rows), weights, least);
    for (const { values, outcomes, value } of simple) rows = comparing(rows, values, outcomes, value);
    const blockFits = fits.subarray(count, count + rows.length).fill(1);
    for (const degree of degrees) rows = fitting(rows, blockFits, degree, weights, least);
    count += rows.length;
  }
  const needed = frame.only([...keep, WEIGHT]);
  const kept = count === frame.rows ? needed : needed.take(survivors.subarray(0, count));
  return isGraded(others) ? kept.with(FIT, fits.subarray(0, count)) : kept;
}

/** Whether the tests can have a degree between 0 and 1. */
export function isGraded(tests: readonly Test[]): boolean {
  return usesOf({ type: "and", operands: tests }).some(({ attribute }) => attribute.distributions);
}
