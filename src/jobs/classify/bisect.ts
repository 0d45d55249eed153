/** The first place from `from` up to `to` whose value is not below `value`, in an ascending array. */
export function firstAtLeast(sorted: ArrayLike<number>, value: number, from: number, to: number): number {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (sorted[middle] < value) from = middle + 1;
    else to = middle;
  }
  return from;
}
