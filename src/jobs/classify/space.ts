// What a distance means, column by column. It follows from the whole training table, so it is the same on every rank.
import type { Attribute, Range, Training } from "./training.ts";

export const DISTANCES = ["euclidean", "max", "hobbit"] as const;
export type Distance = (typeof DISTANCES)[number];

/** Below this, a double that was written with d decimals comes back whole when it is multiplied by 10^d. */
const WHOLE_LIMIT = 2 ** 50;
/** The highest power of ten that a double holds. */
const MAX_DECIMALS = 22;
const SCALED_HOBBIT_TOP = 255;
/** Where doubles must round, measures that agree in their first 40 bits tie. */
const NOISE_BITS = 12;

export interface Axis {
  readonly isCategory: boolean;
  /** Makes whole numbers of decimals, so that 0.3 - 0.2 ties with 0.2 - 0.1. */
  readonly factor: number;
  /** For HOBBit: turns those into whole numbers from 0, as `(value - zero) * times / over`. */
  readonly bits?: { readonly zero: number; readonly times: number; readonly over: number };
  /** The coordinates of the column's lowest and highest value. Under HOBBit, of the smallest cell that holds both. */
  readonly low: number;
  readonly high: number;
  /** What a difference is multiplied by. */
  readonly weight: number;
}

export interface Space {
  readonly distance: Distance;
  readonly axes: readonly Axis[];
  readonly noiseBits: number;
}

export function coordinate({ factor, bits }: Pick<Axis, "factor" | "bits">, value: number): number {
  let scaled = value;
  if (factor !== 1) {
    const whole = Math.round(value * factor);
    scaled = whole / factor === value ? whole : value * factor;
  }
  if (!bits) return scaled;
  return Math.max(0, Math.min(Math.floor(((scaled - bits.zero) * bits.times) / bits.over), Number.MAX_SAFE_INTEGER));
}

/** The decimals that fit, which are fewer than none for numbers beyond the limit. */
function decimalsOf({ decimals = 0 }: Attribute, { min, max }: Range): number {
  return Math.min(decimals, MAX_DECIMALS, Math.floor(Math.log10(WHOLE_LIMIT / Math.max(-min, max, Number.MIN_VALUE))));
}

function axisOf(attribute: Attribute, range: Range, isHobbit: boolean, scale: boolean): Axis {
  if (attribute.categories) return { isCategory: true, factor: 1, low: 0, high: 1, weight: 1 };
  const factor = 10 ** Math.max(decimalsOf(attribute, range), isHobbit ? -Infinity : 0);
  const [low, high] = [range.min, range.max].map((value) => coordinate({ factor }, value));
  if (!isHobbit) return { isCategory: false, factor, low, high, weight: 1 };
  const bits = scale
    ? { zero: low, times: high > low ? SCALED_HOBBIT_TOP : 0, over: high - low || 1 }
    : { zero: Math.min(0, low), times: 1, over: 1 };
  const [first, last] = [range.min, range.max].map((value) => coordinate({ factor, bits }, value));
  let cell = 1;
  while (Math.floor(first / cell) !== Math.floor(last / cell)) cell *= 2;
  const start = first - (first % cell);
  return { isCategory: false, factor, bits, low: start, high: start + cell - 1, weight: 1 };
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}

function sumsAreExact(axes: readonly Axis[]): boolean {
  const diagonal = axes.reduce((sum, { low, high, weight }) => sum + ((high - low) * weight) ** 2, 0);
  return diagonal <= Number.MAX_SAFE_INTEGER && axes.every(({ weight }) => Number.isInteger(weight));
}

/** Makes every range count the same, by whole weights if the ranges have a small common multiple. */
function scaled(axes: readonly Axis[]): Axis[] {
  const stretchedTo = (length: number): Axis[] =>
    axes.map((axis) => ({ ...axis, weight: axis.high > axis.low ? length / (axis.high - axis.low) : 0 }));
  let multiple = 1;
  for (const { low, high } of axes) {
    const range = high - low || 1;
    multiple *= range / gcd(multiple, range);
    if (!Number.isInteger(range) || multiple > WHOLE_LIMIT) return stretchedTo(1);
  }
  return stretchedTo(multiple);
}

function inOneUnit(axes: readonly Axis[]): Axis[] {
  const finest = axes.reduce((most, { factor }) => Math.max(most, factor), 1);
  return axes.map((axis) => ({ ...axis, weight: Math.round(finest / axis.factor) }));
}

export function spaceOf({ attributes, ranges }: Training, distance: Distance, scale: boolean): Space {
  const plain = attributes.map((attribute, index) => axisOf(attribute, ranges[index], distance === "hobbit", scale));
  if (distance === "hobbit") return { distance, axes: plain, noiseBits: 0 };
  const axes = scale ? scaled(plain) : inOneUnit(plain);
  return { distance, axes, noiseBits: sumsAreExact(axes) ? 0 : NOISE_BITS };
}
