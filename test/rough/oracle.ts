// What the job must find, straight from the definitions.

/** Values are small whole numbers, and null is a gap. */
export type Value = number | null;

export interface Sample {
  rows: Value[][];
  decisions: Value[];
  /** Declared values by column, the decision last. Without them, a domain is what occurs. */
  declared?: number[][];
}

const UNSEEN = 1000;
const range = (count: number) => [...Array(count).keys()];

export function domainsOf({ rows, decisions, declared }: Sample) {
  const columns = [...rows[0].map((_, column) => rows.map((row) => row[column])), decisions];
  return declared ?? columns.map((cells) => [...new Set(cells.filter((cell) => cell !== null))].sort((a, b) => a - b));
}

/** Every way to fill the gaps. In an open domain each row has one more value, which no other row has. */
export function* worlds(sample: Sample, closed: boolean): Generator<number[][]> {
  const domains = domainsOf(sample);
  const cells = sample.rows.map((row, x) => [...row, sample.decisions[x]]);
  const gaps = cells.flatMap((row, x) => row.flatMap((cell, column) => (cell === null ? [[x, column]] : [])));
  function* fill(gap: number): Generator<number[][]> {
    if (gap === gaps.length) return yield cells as number[][];
    const [x, column] = gaps[gap];
    const unseen = closed && domains[column].length > 0 ? [] : closed ? [UNSEEN] : [UNSEEN, UNSEEN + 1 + x];
    for (const value of [...domains[column], ...unseen]) {
      cells[x][column] = value;
      yield* fill(gap + 1);
    }
  }
  yield* fill(0);
}

/** Pawlak's approximations in each world; what holds in all is certain, and what holds in any is possible. */
export function byWorlds(sample: Sample, closed: boolean) {
  const classes = domainsOf(sample).at(-1)!;
  const tallies = sample.rows.map(() => ({ lower: classes.map(() => 0), upper: classes.map(() => 0), positive: 0 }));
  let count = 0;
  for (const world of worlds(sample, closed)) {
    count++;
    const keys = world.map((row) => row.slice(0, -1).join());
    for (const [x, tally] of tallies.entries()) {
      const met = new Set(world.filter((_, y) => keys[y] === keys[x]).map((row) => row.at(-1)));
      tally.positive += Number(met.size === 1);
      for (const [i, k] of classes.entries()) {
        tally.lower[i] += Number(met.has(k) && met.size === 1);
        tally.upper[i] += Number(met.has(k));
      }
    }
  }
  const inAtLeast = (worldCounts: number[], least: number) =>
    classes.filter((_, i) => worldCounts[i] >= least).map(String);
  return tallies.map(({ lower, upper, positive }) => ({
    certainLower: inAtLeast(lower, count),
    certainUpper: inAtLeast(upper, count),
    possibleLower: inAtLeast(lower, 1),
    possibleUpper: inAtLeast(upper, 1),
    certainPositive: positive === count,
    possiblePositive: positive > 0,
  }));
}

export function compatible(a: Value[], b: Value[], attributes = range(a.length)) {
  for (const i of attributes) if (a[i] !== b[i] && a[i] !== null && b[i] !== null) return false;
  return true;
}

/** The same for an open domain, by comparing all pairs, for tables with too many worlds. */
export function byPairs(sample: Sample) {
  const { rows, decisions } = sample;
  const classes = domainsOf(sample).at(-1)!;
  const [all, objects] = [range(rows[0].length), range(rows.length)];
  const isComplete = rows.map((row) => !row.includes(null));
  return rows.map((row, x) => {
    const near = objects.filter((y) => compatible(row, rows[y], all));
    const same = near.filter((y) => y === x || (isComplete[x] && isComplete[y]));
    const [P, C] = [near, same].map((set) => new Set(set.map((y) => decisions[y])));
    const knownInC = [...C].filter((decision) => decision !== null);
    const where = (test: (k: number) => boolean) => classes.filter(test).map(String);
    return {
      certainLower: where((k) => P.size === 1 && P.has(k)),
      certainUpper: where((k) => C.has(k)),
      possibleLower: where((k) => knownInC.every((decision) => decision === k)),
      possibleUpper: where((k) => P.has(k) || P.has(null)),
      certainPositive: near.length === 1 || (P.size === 1 && !P.has(null)),
      possiblePositive: knownInC.length <= 1,
    };
  });
}

export function blockersOf({ rows, decisions }: Sample, x: number, attributes?: number[]) {
  const mayDiffer = (y: number) => y !== x && (decisions[x] === null || decisions[y] !== decisions[x]);
  return range(rows.length).filter((y) => mayDiffer(y) && compatible(rows[x], rows[y], attributes));
}

function subsets(count: number) {
  return range(2 ** count).map((bits) => range(count).filter((i) => (bits >> i) & 1));
}

export function allReducts(sample: Sample) {
  const region = range(sample.rows.length).filter((x) => blockersOf(sample, x).length === 0);
  const sets = subsets(sample.rows[0].length);
  const keeps = sets.map((set) => region.every((x) => blockersOf(sample, x, set).length === 0));
  return sets.filter((set, bits) => keeps[bits] && set.every((i) => !keeps[bits ^ (1 << i)]));
}

/** For each set of mutually compatible rows, the rows whose known values are all in their merge. */
export function possibleClasses({ rows }: Sample) {
  const classes = subsets(rows.length)
    .filter((set) => set.length > 0 && set.every((x) => set.every((y) => compatible(rows[x], rows[y]))))
    .map((set) => rows[0].map((_, i) => set.map((x) => rows[x][i]).find((value) => value !== null)))
    .map((merge) =>
      range(rows.length).filter((y) => rows[y].every((value, i) => value === null || value === merge[i])),
    );
  return [...new Set(classes.map((members) => members.map((y) => y + 1).join()))];
}

/** Whether no row breaks a rule: in any world if it is to be certain, and else by its known values alone. */
export function ruleHolds({ rows, decisions }: Sample, conditions: number[][], decision: number, certain: boolean) {
  const fits = (cell: Value, value: number) => cell === value || (certain && cell === null);
  const isRight = (x: number) => decisions[x] === decision || (!certain && decisions[x] === null);
  return rows.every((row, x) => isRight(x) || !conditions.every(([column, value]) => fits(row[column], value)));
}
