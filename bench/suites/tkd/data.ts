import { dataFile, type Random } from "../../frame/index.ts";

/** Around 0, with a standard deviation of 1. */
function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

function uniform(random: Random, dimensions: number): number[] {
  return Array.from({ length: dimensions }, random);
}

/** Each makes one object. */
const SHAPES = {
  independent: uniform,
  /** Near the diagonal: good in one dimension is good in all. */
  correlated(random: Random, dimensions: number): number[] {
    const quality = random();
    return Array.from({ length: dimensions }, () => quality + 0.05 * normal(random));
  },
  /** Near the plane across the diagonal: good in one dimension is bad in the others. */
  "anti-correlated"(random: Random, dimensions: number): number[] {
    const values = uniform(random, dimensions);
    const shift = 0.5 + 0.02 * normal(random) - values.reduce((a, b) => a + b) / dimensions;
    return values.map((value) => value + shift);
  },
  /** Over many orders of magnitude, as prices and populations are. */
  "log-normal": (random: Random, dimensions: number): number[] =>
    Array.from({ length: dimensions }, () => Math.exp(5 + 2 * normal(random))),
  /** One to five stars. */
  "five-valued": (random: Random, dimensions: number): number[] =>
    uniform(random, dimensions).map((value) => Math.ceil(5 * value)),
};

export interface TableShape {
  shape: keyof typeof SHAPES;
  rows: number;
  dimensions: number;
  /** The percentage of cells that are missing. Every object keeps one value. */
  gaps: number;
}

export function tableFile({ shape, rows, dimensions, gaps }: TableShape): Promise<string> {
  return dataFile(`tkd-${shape}-${rows}x${dimensions}-${gaps}.csv`, function* (random) {
    yield Array.from({ length: dimensions }, (_, i) => `d${i + 1}`).join();
    for (let row = 0; row < rows; ) {
      const cells = SHAPES[shape](random, dimensions).map((value) =>
        100 * random() < gaps ? "" : Math.round(1e6 * value) / 1e6,
      );
      if (cells.every((cell) => cell === "")) continue;
      yield cells.join();
      row++;
    }
  });
}

/** About 100 ratings from each user, of half a star to five, with a few films far more popular than the rest. */
export function ratingsFile(films: number, users: number): Promise<string> {
  return dataFile(`tkd-ratings-${films}x${users}.csv`, function* (random) {
    yield "user,film,rating";
    const qualities = Array.from({ length: films }, () => 7 + normal(random));
    for (let user = 1; user <= users; user++) {
      const seen = Array.from({ length: 20 * 14 ** random() }, () => Math.floor(films * random() ** 3));
      for (const film of new Set(seen)) {
        yield `${user},${film},${Math.max(1, Math.min(10, Math.round(qualities[film] + 2 * normal(random)))) / 2}`;
      }
    }
  });
}
