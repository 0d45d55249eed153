const NUMBER = /(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)/i;

function sameLine(a: string | undefined, b: string | undefined, tolerance: number): boolean {
  if (a === undefined || b === undefined || a === b) return a === b;
  // Splitting at a captured pattern puts the numbers at the odd places.
  const [left, right] = [a.split(NUMBER), b.split(NUMBER)];
  const near = (x: string, y: string): boolean =>
    /[.e]/i.test(x + y) &&
    Math.abs(Number(x) - Number(y)) <= tolerance * Math.max(Math.abs(Number(x)), Math.abs(Number(y)));
  return (
    left.length === right.length && left.every((part, i) => part === right[i] || (i % 2 === 1 && near(part, right[i])))
  );
}

/**
 * The first pair of lines in which two outputs differ, if they do. Whole numbers must be equal, and others within a
 * relative `tolerance`. Lines may come in another order, as they do when several ranks print.
 */
export function firstDifference(
  a: readonly string[],
  b: readonly string[],
  tolerance: number,
): [string?, string?] | undefined {
  const compare = (left: readonly string[], right: readonly string[]): [string?, string?] | undefined => {
    for (let i = 0; i < Math.max(left.length, right.length); i++) {
      if (!sameLine(left[i], right[i], tolerance)) return [left[i], right[i]];
    }
    return undefined;
  };
  return compare(a, b) && compare(a.toSorted(), b.toSorted());
}
