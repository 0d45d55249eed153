// Two cells are one distribution if they give the same values the same degrees, in whatever order.
import { compareKeys, indicesWhere, sortOrder, sum, takeRows } from "../../../parallel/index.ts";
import type { Distributions } from "../model/attribute.ts";
import { printDistribution } from "../model/distribution.ts";

function cellsIn({ starts }: Distributions): number {
  return starts.length - 1;
}

/** The cells of all the columns, one after another, with only their possible values, and those in ascending order. */
function canonical(columns: readonly Distributions[]): Distributions {
  const starts = new Uint32Array(sum(columns.map(cellsIn)) + 1);
  const owners = new Uint32Array(sum(columns.map(({ values }) => values.length)));
  const [values, degrees] = [new Float64Array(owners.length), new Float64Array(owners.length)];
  let [cells, end] = [0, 0];
  let ascends = true;
  for (const column of columns) {
    for (let cell = 1, at = 0; cell < column.starts.length; cell++) {
      for (; at < column.starts[cell]; at++) {
        if (column.degrees[at] === 0) continue;
        ascends &&= end === starts[cells] || values[end - 1] < column.values[at];
        owners[end] = cells;
        values[end] = column.values[at];
        degrees[end++] = column.degrees[at];
      }
      starts[++cells] = end;
    }
  }
  if (ascends) return { starts, values, degrees };
  const order = sortOrder([owners.subarray(0, end), values.subarray(0, end)]);
  return { starts, values: takeRows(values, order), degrees: takeRows(degrees, order) };
}

function compareCells({ starts, values, degrees }: Distributions, a: number, b: number): number {
  for (let i = starts[a], j = starts[b]; i < starts[a + 1] && j < starts[b + 1]; i++, j++) {
    const order = compareKeys(values[i], values[j]) || degrees[i] - degrees[j];
    if (order !== 0) return order;
  }
  return starts[a + 1] - starts[a] - (starts[b + 1] - starts[b]);
}

/** Numbers the distributions of some columns from 1, in the order of their least values, and then of their degrees. */
export class DistinctDistributions {
  /** By cell, counting through all the columns: its number, or else 0 and its one certain value. */
  private readonly numbers: Float64Array;
  private readonly certain: Float64Array;
  /** By number, from 1: the first cell that has it, and how that is printed. */
  private readonly cells: Uint32Array;
  private readonly printed: string[];

  constructor(private readonly columns: readonly Distributions[]) {
    const all = canonical(columns);
    const { starts, values, degrees } = all;
    this.numbers = new Float64Array(starts.length - 1);
    this.certain = new Float64Array(starts.length - 1).fill(NaN);
    const uncertain = indicesWhere(starts.length - 1, (cell) => {
      const length = starts[cell + 1] - starts[cell];
      if (length !== 1 || degrees[starts[cell]] < 1) return length > 0;
      this.certain[cell] = values[starts[cell]];
      return false;
    });
    const firsts = uncertain.map((cell) => starts[cell]);
    const roughly = sortOrder([takeRows(values, firsts), takeRows(degrees, firsts)]);
    // `sort` leaves alone what is in order already.
    const sorted = Array.from(takeRows(uncertain, roughly)).sort((a, b) => compareCells(all, a, b));
    this.cells = new Uint32Array(sorted.length + 1);
    let count = 0;
    for (const cell of sorted) {
      if (count === 0 || compareCells(all, this.cells[count], cell) !== 0) this.cells[++count] = cell;
      this.numbers[cell] = count;
    }
    this.printed = new Array(count + 1);
  }

  /** For each cell of one of the columns: its number, and its certain value. */
  readingOf(column: Distributions): Float64Array[] {
    const first = sum(this.columns.slice(0, this.columns.indexOf(column)).map(cellsIn));
    return [this.numbers.subarray(first), this.certain.subarray(first)];
  }

  /** With its values in the order in which they were written. */
  print(number: number, spell: (value: number) => string): string {
    if (this.printed[number] !== undefined) return this.printed[number];
    let [cell, column] = [this.cells[number], 0];
    for (; cell >= cellsIn(this.columns[column]); column++) cell -= cellsIn(this.columns[column]);
    const { starts, values, degrees } = this.columns[column];
    const items = { values: [] as string[], degrees: [] as number[] };
    for (let at = starts[cell]; at < starts[cell + 1]; at++) {
      if (degrees[at] === 0) continue;
      items.values.push(spell(values[at]));
      items.degrees.push(degrees[at]);
    }
    this.printed[number] = printDistribution(items);
    return this.printed[number];
  }
}
