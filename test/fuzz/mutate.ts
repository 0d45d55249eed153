// Small changes to a valid input, which keep most of it valid and so reach deep into a parser.
import type { Random } from "../../bench/frame/data.ts";

/** Long enough to cross the readers' blocks, and for quadratic time to show. */
const MAX_BYTES = 300_000;
const EDGES = [
  0,
  1,
  2,
  7,
  8,
  31,
  32,
  33,
  63,
  64,
  65,
  127,
  128,
  255,
  256,
  65_535,
  65_536,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 1,
];
const NUMERALS = [...EDGES.map(String), "-1", "0.5", "007", "1e308", "1e-9999", "9007199254740993", "9".repeat(25)];
const MARKS = [
  "\n",
  "\r",
  "\r\n",
  "\t",
  " ",
  ",",
  '"',
  "'",
  "\\",
  "\0",
  "é",
  "\u2028",
  "😀",
  "__proto__",
  "constructor",
];

export function pick(random: Random, items) {
  return items[Math.floor(random() * items.length)];
}

/** From 0 to `most`, with each order of magnitude as likely as any other. */
function upTo(random: Random, most: number) {
  return Math.floor((most + 2) ** random()) - 1;
}

function change(random: Random, bytes: Buffer, samples: readonly Buffer[], words: readonly string[]): Buffer {
  const from = Math.floor(random() * (bytes.length + 1));
  const to = from + upTo(random, bytes.length - from);
  const replaced = (end, part) => Buffer.concat([bytes.subarray(0, from), Buffer.from(part), bytes.subarray(end)]);
  const word = () => pick(random, random() < 0.3 || words.length === 0 ? MARKS : words);
  const repeated = (part) => Buffer.alloc(part.length * upTo(random, MAX_BYTES / (part.length || MAX_BYTES)), part);
  const text = () => bytes.toString("latin1");
  const swapped = (pattern, replacement) => {
    const match = pick(random, [...text().slice(0, 4096).matchAll(pattern)]);
    if (!match) return bytes;
    const end = match.index + match[0].length;
    return Buffer.concat([bytes.subarray(0, match.index), Buffer.from(replacement(match[0])), bytes.subarray(end)]);
  };
  return pick(random, [
    () => replaced(from + 1, [bytes[from] ^ (1 << (random() * 8))]),
    () => replaced(from + 4, new Uint8Array(Uint32Array.of(pick(random, EDGES)).buffer)),
    () => replaced(to, []),
    () => replaced(from, word()),
    () => replaced(from, word()),
    () => replaced(from, repeated(random() < 0.5 ? Buffer.from(word()) : bytes.subarray(from, to))),
    () => {
      const other = pick(random, samples);
      return replaced(to, other.subarray(random() * other.length).subarray(0, upTo(random, other.length)));
    },
    () => swapped(/\d+/g, () => pick(random, NUMERALS)),
    () => swapped(/\w+/g, word),
    () => swapped(/\w+/g, word),
    () => swapped(/.*\n/g, (line) => repeated(Buffer.from(line, "latin1"))),
  ])();
}

/** One of the samples, after a few changes. `words` are what the format is made of. */
export function mutate(random: Random, samples: readonly Buffer[], words: readonly string[] = []): Buffer {
  let bytes = pick(random, samples);
  for (let count = 1 + upTo(random, 5); count > 0; count--) {
    bytes = change(random, bytes, samples, words).subarray(0, MAX_BYTES);
  }
  return bytes;
}
