import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { concatenated, takeRows } from "../../parallel/index.ts";
import type { PTree } from "../../ptree/ptree.ts";
import type { Trees } from "./trees.ts";

export interface Attribute {
  readonly name: string;
  /** Set for a category, whose values are positions in this list. */
  readonly categories?: readonly string[];
  /** For a number, the digits after the point. With them, distances are worked out in whole numbers. */
  readonly decimals?: number;
}

/** Some rows, with an array for each attribute. NaN is a gap. */
export interface Cases {
  readonly count: number;
  readonly columns: readonly Float64Array[];
}

/** This rank's labelled rows. `attributes` and `classes` are the same on every rank. */
export interface Examples extends Cases {
  readonly attributes: readonly Attribute[];
  /** In the order in which they win a tied vote. */
  readonly classes: readonly string[];
  /** Each row's position in `classes`. */
  readonly labels: Uint16Array;
}

/** Over all ranks. Both are 0 in a column of nothing but gaps. */
export interface Range {
  readonly min: number;
  readonly max: number;
}

/** Collective: every rank is given the same cases. The score of class c for case i is at `i * classes + c`. */
export type Model = (cases: Cases) => Promise<Float64Array> | Float64Array;

/** Collective. An algorithm: it learns what it needs from the training rows. Scores are 0 or more, and the highest wins. */
export type Classifier = (training: Training) => Promise<Model> | Model;

export function sliceCases({ count, columns }: Cases, from: number, most: number): Cases {
  const to = Math.min(count, from + most);
  return { count: to - from, columns: columns.map((column) => column.subarray(from, to)) };
}

export function takeExamples(examples: Examples, rows: Uint32Array): Examples {
  const columns = examples.columns.map((column) => takeRows(column, rows));
  return { ...examples, count: rows.length, columns, labels: takeRows(examples.labels, rows) };
}

/** Collective. Every rank's examples. */
export async function gatherExamples(comm: Communicator, own: Examples): Promise<Examples> {
  const labels = await concatenated(comm, own.labels);
  const columns: Float64Array[] = [];
  for (const column of own.columns) columns.push(await concatenated(comm, column));
  return { ...own, count: labels.length, columns, labels };
}

export function classSizesOf({ classes, labels }: Examples): Float64Array {
  const sizes = new Float64Array(classes.length);
  for (let row = 0; row < labels.length; row++) sizes[labels[row]]++;
  return sizes;
}

/** The lowest value and the negated highest, so that one reduction finds both. */
function extremesOf(values: Float64Array): number[] {
  let min = Infinity;
  let max = -Infinity;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return [min, -max];
}

/** What an algorithm learns from. Rows stay on their ranks, and every count is by class and over all ranks. */
export class Training {
  readonly attributes: readonly Attribute[];
  readonly classes: readonly string[];
  /** On all ranks. */
  readonly rows: number;
  private trees: Promise<Trees> | undefined;

  private constructor(
    readonly comm: Communicator,
    readonly own: Examples,
    readonly classSizes: Float64Array,
    readonly ranges: readonly Range[],
  ) {
    ({ attributes: this.attributes, classes: this.classes } = own);
    this.rows = classSizes.reduce((sum, size) => sum + size, 0);
  }

  /** Collective. */
  static async of(comm: Communicator, own: Examples): Promise<Training> {
    const classSizes = await comm.allreduce(classSizesOf(own), "sum");
    if (!classSizes.some((size) => size > 0)) throw new InputError("there is no labelled row to learn from");
    const extremes = await comm.allreduce(Float64Array.from(own.columns.flatMap(extremesOf)), "min");
    const ranges = own.columns.map((_, index) => {
      const [min, max] = [extremes[2 * index], -extremes[2 * index + 1]];
      return min <= max ? { min, max } : { min: 0, max: 0 };
    });
    return new Training(comm, own, classSizes, ranges);
  }

  /** The P-tree of the rows in which an attribute lies from `low` to `high`. A column is sliced on first use. */
  async intervalTree(attribute: number, low: number, high: number): Promise<PTree> {
    return (await this.planted()).intervalTree(attribute, low, high);
  }

  /** The rows in which an attribute has the value, or a gap for NaN. */
  async valueTree(attribute: number, value: number): Promise<PTree> {
    const trees = await this.planted();
    return Number.isNaN(value) ? trees.gaps(attribute) : trees.intervalTree(attribute, value, value);
  }

  /** Collective. The rows of class c in tree i are at `i * classes + c`. */
  async countTrees(trees: readonly PTree[]): Promise<Float64Array> {
    return this.comm.allreduce((await this.planted()).countByClass(trees), "sum");
  }

  /** Collective. The same for groups that do not overlap: `groups` has one from 0 to `size - 1` for each own row. */
  countGroups(groups: ArrayLike<number>, size: number): Promise<Float64Array> {
    const { labels, classes } = this.own;
    const counts = new Float64Array(size * classes.length);
    for (let row = 0; row < labels.length; row++) counts[groups[row] * classes.length + labels[row]]++;
    return this.comm.allreduce(counts, "sum", { into: counts });
  }

  private planted(): Promise<Trees> {
    this.trees ??= import("./trees.ts").then(({ Trees }) => new Trees(this.own));
    return this.trees;
  }
}
