// The classifiers as docs/classify.md defines them, row by row and in exact arithmetic.

/** A number is its cell divided by 10^decimals. `null` is a gap. */
export interface Problem {
  columns: { categories?: number; decimals: number }[];
  classes: number;
  rows: { cells: (number | null)[]; label: number }[];
  cases: (number | null)[][];
}

export interface Settings {
  k: number;
  distance: "euclidean" | "max" | "hobbit";
  scale: boolean;
  bits: number;
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const highest = (values: bigint[]) => values.toSorted((a, b) => Number(b - a))[0];

function rangesOf({ columns, rows }: Problem) {
  return columns.map((_, at) => {
    const known = rows.map(({ cells }) => cells[at]).filter((cell) => cell !== null);
    return known.length > 0 ? [Math.min(...known), Math.max(...known)] : [0, 0];
  });
}

/** For each case and row, a whole number in proportion to the distance; to its square if Euclidean, to 2^d if HOBBit. */
function measuresOf(problem: Problem, { distance, scale }: Settings) {
  const { columns, rows, cases } = problem;
  const ranges = rangesOf(problem);
  const units = columns.map(({ categories, decimals }, at) =>
    BigInt(categories ? 1 : scale ? ranges[at][1] - ranges[at][0] : 10 ** decimals),
  );
  const common = units.reduce((product, unit) => product * (unit || 1n), 1n);
  const weights = units.map((unit) => unit && common / unit);
  const apart = (a, b, at) => {
    const [min, max] = ranges[at];
    if (columns[at].categories) return a === null || a !== b ? 1n : 0n;
    if (a === null || b === null) [a, b] = [min, max];
    if (distance !== "hobbit") return BigInt(Math.abs(a - b));
    const scaled = (cell) => (max > min ? Math.floor(((cell - min) * 255) / (max - min)) : 0);
    const code = (cell) => BigInt(Math.max(0, scale ? scaled(cell) : cell - Math.min(0, min)));
    return code(a) ^ code(b);
  };
  return cases.map((own) =>
    rows.map(({ cells }) => {
      const parts = cells.map((cell, at) => apart(cell, own[at], at));
      if (distance === "hobbit")
        return highest(parts.map((part) => (part ? 2n ** BigInt(part.toString(2).length) : 1n)));
      const weighted = parts.map((part, at) => part * weights[at]);
      return distance === "max" ? highest(weighted) : weighted.reduce((total, part) => total + part * part, 0n);
    }),
  );
}

function votesBy(problem: Problem, settings: Settings, weigh: (measure: bigint, radius: bigint) => number) {
  return measuresOf(problem, settings).flatMap((measures) => {
    const radius = measures.toSorted((a, b) => Number(a - b))[Math.min(settings.k, measures.length) - 1];
    const votes = new Array(problem.classes).fill(0);
    for (const [at, { label }] of problem.rows.entries()) votes[label] += weigh(measures[at], radius);
    return votes;
  });
}

function knn(problem: Problem, settings: Settings) {
  return votesBy(problem, settings, (measure, radius) => (measure <= radius ? 1 : 0));
}

function pine(problem: Problem, settings: Settings) {
  const power = settings.distance === "euclidean" ? 2n : 1n;
  return votesBy(problem, settings, (measure, radius) => {
    let ring = 0;
    while (ring <= 16 && measure * 8n ** power > radius * BigInt(ring) ** power) ring++;
    const weight = ring <= 16 ? Math.round(2 ** 24 * Math.exp(-4 * (ring / 8) ** 2)) : 0;
    return (weight + 1 / problem.rows.length) / 2 ** 24;
  });
}

function bayes(problem: Problem, { bits }: Settings) {
  const ranges = rangesOf(problem);
  const binned = (cells) =>
    cells.map((cell, at) => {
      const [min, max] = ranges[at];
      if (cell === null || problem.columns[at].categories) return cell;
      return max > min ? Math.max(0, Math.min(2 ** bits - 1, Math.floor(((cell - min) * 2 ** bits) / (max - min)))) : 0;
    });
  const rows = problem.rows.map(({ cells, label }) => ({ cells: binned(cells), label }));
  const byClass = (some) =>
    Array.from({ length: problem.classes }, (_, label) => some.filter((row) => row.label === label).length);
  const information = (some) => -sum(byClass(some).map((count) => count && count * Math.log(count / some.length)));
  const columns = problem.columns.map((_, at) => {
    const known = rows.filter(({ cells }) => cells[at] !== null);
    const values = [...new Set(known.map(({ cells }) => cells[at]))];
    const having = (value) => known.filter(({ cells }) => cells[at] === value);
    return {
      at,
      known,
      values,
      having,
      gain: information(known) - sum(values.map((value) => information(having(value)))),
    };
  });
  columns.sort((a, b) => (Math.abs(a.gain - b.gain) < 1e-9 ? 0 : b.gain - a.gain));
  return problem.cases.map(binned).flatMap((own) => {
    const kept = columns.filter(({ at, values }) => values.includes(own[at]));
    let factors = new Array(problem.classes).fill(1);
    while (true) {
      const matches = rows.filter(({ cells }) => kept.every(({ at }) => cells[at] === own[at]));
      if (matches.length > 0) {
        const scores = byClass(matches).map((count, label) => count * factors[label]);
        return scores.map((score) => score / Math.max(...scores));
      }
      const { at, known, values, having } = kept.pop()!;
      const [same, all] = [byClass(having(own[at])), byClass(known)];
      factors = factors.map((factor, label) => (factor * (same[label] + 1)) / (all[label] + values.length));
    }
  });
}

export const oracle = { knn, pine, bayes };
