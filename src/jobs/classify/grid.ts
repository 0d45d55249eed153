// The 16-bit codes by which a rank rules its rows out. They decide speed alone, so each rank chooses its own.
import { type Axis, coordinate, type Space } from "./space.ts";
import type { Cases } from "./training.ts";

const CODE_BITS = 14;
/** Squares add up in 32-bit lanes. */
const LONGEST_DIAGONAL = 2 ** 15;
/** Leaves room for 31 categories with codes of their own. */
const CATEGORY_STEPS = 1024;
const SAMPLED_ROWS = 256;
const OUTLYING_SHARE = 0.05;

export interface Grid {
  /** The distance between one code and the next. */
  readonly step: number;
  /** The kernel's table of axes. */
  readonly table: readonly (readonly number[])[];
}

/** Codes stop short of outliers, which would leave all other values with one code. */
function withoutOutliers(axis: Axis, values: Float64Array): Axis {
  if (axis.isCategory || axis.bits) return axis;
  const sample: number[] = [];
  for (let row = 0; row < values.length; row += Math.ceil(values.length / SAMPLED_ROWS)) {
    if (!Number.isNaN(values[row])) sample.push(coordinate(axis, values[row]));
  }
  const sorted = Float64Array.from(sample).sort();
  const outliers = Math.floor(sorted.length * OUTLYING_SHARE);
  const [low, high] = [sorted[outliers], sorted[sorted.length - 1 - outliers]];
  if (!(high > low)) return axis;
  const margin = 2 * (high - low);
  return { ...axis, low: Math.max(axis.low, low - margin), high: Math.min(axis.high, high + margin) };
}

function stepFor({ distance }: Space, axes: readonly Axis[]): number {
  let [longest, squares, category] = [0, 0, 0];
  for (const { low, high, weight, isCategory } of axes) {
    longest = Math.max(longest, (high - low) * weight);
    squares += ((high - low) * weight) ** 2;
    if (isCategory) category = weight;
  }
  // HOBBit's cells must stay whole, so its codes only drop low bits.
  if (distance === "hobbit") return 2 ** Math.max(0, Math.round(Math.log2(longest + 1)) - CODE_BITS);
  return (
    Math.max(longest / (2 ** CODE_BITS - 1), Math.sqrt(squares) / LONGEST_DIAGONAL, category / CATEGORY_STEPS) || 1
  );
}

export function gridOf(space: Space, own: Cases): Grid {
  const covered = space.axes.map((axis, index) => withoutOutliers(axis, own.columns[index]));
  const step = stepFor(space, covered);
  const table = [
    space.axes.map(({ weight }) => weight),
    space.axes.map(({ low, high }) => high - low),
    space.axes.map(({ isCategory }) => (isCategory ? 1 : Infinity)),
    covered.map(({ low }) => low),
    covered.map(({ weight }) => weight / step),
    covered.map(({ low, high, weight }) => Math.floor(((high - low) * weight) / step)),
  ];
  return { step, table };
}
