import { seededRandom } from "../../bench/frame/data.ts";
import type { Sample, Value } from "./oracle.ts";

interface Shape {
  rows: number;
  /** How many values each attribute can take. */
  values: number[];
  classes: number;
  missing: number;
  missingDecisions?: number;
  /** The share of rows that copy an earlier row's conditions, before gaps are made. */
  copies?: number;
  /** The share of rows whose decision follows from their first two attributes. */
  lawful?: number;
}

export function randomSample(seed: string, shape: Shape): Sample {
  const { values, classes, missing, missingDecisions = 0, copies = 0, lawful = 0 } = shape;
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(limit * random());
  const orGap = (value: number, chance: number): Value => (random() < chance ? null : value);
  const full: number[][] = [];
  for (let x = 0; x < shape.rows; x++) full.push(x > 0 && random() < copies ? full[below(x)] : values.map(below));
  return {
    rows: full.map((row) => row.map((value) => orGap(value, missing))),
    decisions: full.map((row) =>
      orGap(random() < lawful ? (row[0] + row[1]) % classes : below(classes), missingDecisions),
    ),
  };
}

/** Tables with few enough gaps to go through their worlds. Every other one declares its domains. */
export function tinySamples(count: number): Sample[] {
  const random = seededRandom("tiny");
  const upTo = (most: number) => 1 + Math.floor(most * random());
  const samples: Sample[] = [];
  while (samples.length < count) {
    const values = Array.from({ length: upTo(3) }, () => upTo(3));
    const classes = upTo(3);
    const sample = randomSample(String(random()), {
      rows: upTo(8),
      values,
      classes,
      missing: 0.2,
      missingDecisions: 0.15,
    });
    const gaps = [...sample.rows.flat(), ...sample.decisions].filter((cell) => cell === null).length;
    if (gaps > 4 || sample.decisions.every((decision) => decision === null)) continue;
    if (samples.length % 2 === 1) sample.declared = [...values, classes].map((size) => [...Array(size).keys()]);
    samples.push(sample);
  }
  return samples;
}

const many = (count: number, values: number) => Array<number>(count).fill(values);

/** Each pushes the search another way. It splits only lists of over 512 distinct rows. */
export const SHAPES: Record<string, Shape> = {
  "coin tosses": { rows: 3200, values: many(22, 2), classes: 2, missing: 0.1 },
  "half the cells missing": { rows: 2400, values: many(20, 5), classes: 9, missing: 0.5 },
  "nearly all cells missing": { rows: 1800, values: many(12, 9), classes: 25, missing: 0.8 },
  "no gaps": { rows: 4000, values: many(6, 5), classes: 3, missing: 0, lawful: 0.9 },
  "mostly lawful": { rows: 5000, values: [9, 7, 3, 3, 20], classes: 4, missing: 0.02, lawful: 0.97 },
  "missing decisions": {
    rows: 4000,
    values: many(9, 4),
    classes: 3,
    missing: 0.05,
    missingDecisions: 0.6,
    copies: 0.1,
  },
  "codes of two bytes": { rows: 5000, values: [600, 2, 5000], classes: 3, missing: 0.03, copies: 0.3 },
  "seventy classes": { rows: 3000, values: many(7, 4), classes: 70, missing: 0.05, missingDecisions: 0.001 },
  "classes of two bytes": { rows: 500, values: many(3, 9), classes: 400, missing: 0.03 },
  "ninety attributes": { rows: 2000, values: many(90, 2), classes: 2, missing: 0.3, copies: 0.3 },
  "few distinct rows": { rows: 1500, values: [3, 3], classes: 2, missing: 0.01, lawful: 1 },
};
