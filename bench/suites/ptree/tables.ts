import type { Random } from "../../frame/index.ts";

const REGIONS = ["north", "south", "east", "west", "centre", "coast", "hills", "islands"];
const DAYS = 1500;

export const QUERIES = {
  "four columns": { condition: "region = 'east' AND age BETWEEN 30 AND 50 AND quantity >= 5 AND price < 250" },
  "four equalities": { condition: "region = 'east' AND age = 42 AND quantity = 3 AND product = 317" },
  "OR, IN and NOT": { condition: "region IN ('east', 'coast') OR NOT (age > 25 AND quantity <> 2)" },
  "a sorted column": { condition: "day BETWEEN '2021-03-01' AND '2022-08-15'" },
  "sparse columns": { condition: "refund = 1 AND coupon > 10" },
  "a range of 48-bit numbers": { condition: "account BETWEEN 70000000012345 AND 190000000054321" },
  "a range of doubles": { condition: "score BETWEEN 0.1234 AND 0.75" },
  "by 8 values": { condition: "TRUE", by: ["region"] },
  "by 1,000 values, filtered": { condition: "age < 40", by: ["product"] },
  "by two columns": { condition: "TRUE", by: ["region", "age"] },
} as const;

/** `day` is sorted, `refund` and `coupon` are sparse, and the rest are independent and uniform. */
export function* salesTable(random: Random, rows: number): Iterable<string> {
  const below = (limit: number): number => Math.floor(random() * limit);
  const days = Array.from({ length: DAYS }, (_, day) =>
    new Date(Date.UTC(2020, 0, day + 1)).toISOString().slice(0, 10),
  );
  yield "day,region,age,quantity,product,price,account,score,refund,coupon";
  for (let row = 0; row < rows; row++) {
    const day = days[Math.floor((row * DAYS) / rows)];
    const sale = `${REGIONS[below(8)]},${random() < 0.02 ? "" : 18 + below(70)},${1 + below(10)},${below(1000)}`;
    const numbers = `${below(100_000) / 100},${below(2 ** 24) * 2 ** 24 + below(2 ** 24)},${random()}`;
    yield `${day},${sale},${numbers},${Number(random() < 0.002)},${random() < 0.01 ? 1 + below(30) : ""}`;
  }
}

/** Like a log of network connections: 40 attributes, a few thousand patterns of very uneven frequency, and rare gaps. */
export function* decisionTable(random: Random, rows: number): Iterable<string> {
  const skewed = (limit: number): number => Math.floor(limit * random() ** 4);
  const cell = (column: number): string =>
    column < 3 ? `kind${skewed(12)}` : column < 25 ? String(skewed(2 + column)) : (skewed(20) / 20).toFixed(2);
  const patterns = Array.from({ length: 5000 }, () => Array.from({ length: 40 }, (_, column) => cell(column)));
  const lines = patterns.map((cells, index) => `${cells},class${index % 7}`);
  yield `${patterns[0].map((_, column) => `a${column + 1}`)},decision`;
  for (let row = 0; row < rows; row++) {
    const index = skewed(patterns.length);
    yield random() < 0.002 ? `${patterns[index].with(Math.floor(40 * random()), "?")},class${index % 7}` : lines[index];
  }
}

/** Long keys with a common start, of which most occur once or twice, and a few thousands of times. */
export function* visitsTable(random: Random, rows: number): Iterable<string> {
  yield "page,visitor,seconds";
  for (let row = 0; row < rows; row++) {
    const page = (Math.imul(Math.floor(rows * random() ** 2), 0x9e3779b1) >>> 0).toString(16).padStart(8, "0");
    const visitor = Math.floor((rows / 8) * random());
    yield `https://shop.example/catalogue/items/${page.repeat(3)}?ref=newsletter,user${visitor},${Math.floor(600 * random())}`;
  }
}
