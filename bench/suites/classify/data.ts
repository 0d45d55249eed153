import { dataFile, type Random, seededRandom } from "../../frame/index.ts";

const CLASSES = 26;
const STYLES = 4;
const FACTORS = 5;

export interface Shape {
  /**
   * `letters` are like the UCI letter set: whole numbers from 0 to 15, which vary together around a few centres for each
   * class. `noise` is independent decimals, among which no index can rule out a row. `amounts` are whole numbers
   * like payments: mostly small or zero, with long tails, and of very different sizes from column to column.
   */
  readonly kind: "letters" | "noise" | "amounts";
  readonly columns: number;
}

function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

function letterMaker(columns: number): (label: number, random: Random) => number[] {
  const fixed = seededRandom("letters");
  const vector = (spread: number): number[] => Array.from({ length: columns }, () => spread * normal(fixed));
  const styles = Array.from({ length: CLASSES * STYLES }, () => ({
    centre: vector(1.3),
    directions: Array.from({ length: FACTORS }, () => vector(0.8)),
  }));
  return (label, random) => {
    const { centre, directions } = styles[label * STYLES + Math.floor(random() * STYLES)];
    const amounts = directions.map(() => normal(random));
    return centre.map((mean, at) => {
      const value = directions.reduce((sum, direction, factor) => sum + direction[at] * amounts[factor], 7 + mean);
      return Math.max(0, Math.min(15, Math.round(value + 2.5 * (random() - 0.5))));
    });
  };
}

/** The first column is the label. */
export function tableFile({ kind, columns }: Shape, role: "training" | "cases", rows: number): Promise<string> {
  return dataFile(`classify-${kind}-${role}-${rows}x${columns}.csv`, function* (random) {
    const letter = letterMaker(columns);
    const names = Array.from({ length: columns }, (_, at) => `x${at + 1}`);
    const noise = (): string => random().toFixed(6);
    const amount = (_: string, at: number): string =>
      String(Math.floor(Math.exp(2 * (at + 1) * random() ** (at + 1))) - 1);
    yield `class,${names}`;
    for (let row = 0; row < rows; row++) {
      const label = Math.floor(random() * CLASSES);
      yield `${label},${kind === "letters" ? letter(label, random) : names.map(kind === "noise" ? noise : amount)}`;
    }
  });
}
