import { Forest, type SlicedColumn } from "../../ptree/forest.ts";
import type { PTree } from "../../ptree/ptree.ts";
import { firstAtLeast } from "./bisect.ts";
import type { Examples } from "./training.ts";

/** A value's code is its place among this rank's distinct values, which keeps any doubles in order. */
interface Coded {
  readonly distinct: Float64Array;
  readonly slices: SlicedColumn;
}

/** This rank's training rows as P-trees. */
export class Trees {
  private readonly forest: Forest;
  private readonly classTrees: readonly PTree[];
  private readonly coded: Coded[] = [];

  constructor(private readonly own: Examples) {
    this.forest = new Forest(own.count);
    const labels = this.forest.column(own.labels);
    this.classTrees = own.classes.map((_, label) => labels.valueTree(label));
  }

  intervalTree(attribute: number, low: number, high: number): PTree {
    const { distinct, slices } = this.column(attribute);
    if (!(low <= high)) return slices.intervalTree(1, 0);
    const [first, last] = [low, high].map((end) => firstAtLeast(distinct, end, 0, distinct.length));
    return slices.intervalTree(first, distinct[last] === high ? last : last - 1);
  }

  gaps(attribute: number): PTree {
    return this.column(attribute).slices.gaps;
  }

  countByClass(trees: readonly PTree[]): Float64Array {
    const { forest, classTrees } = this;
    const counts = new Float64Array(trees.length * classTrees.length);
    for (const [index, tree] of trees.entries()) {
      let left = forest.rootCount(tree);
      for (let label = 0; left > 0; label++) {
        const count = forest.rootCount(classTrees[label].and(tree));
        counts[index * classTrees.length + label] = count;
        left -= count;
      }
    }
    return counts;
  }

  private column(attribute: number): Coded {
    if (!this.coded[attribute]) {
      const values = this.own.columns[attribute];
      const sorted = values.toSorted();
      const distinct = sorted.filter((value, at) => !Number.isNaN(value) && value !== sorted[at - 1]);
      const codes = values.map((value) =>
        Number.isNaN(value) ? value : firstAtLeast(distinct, value, 0, distinct.length),
      );
      this.coded[attribute] = { distinct, slices: this.forest.column(codes) };
    }
    return this.coded[attribute];
  }
}
