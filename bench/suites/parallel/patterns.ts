// PATTERN COUNT parallel|plain. Prints the seconds that it took, and the number of results on all ranks.
import { init } from "tutti";
import { blockRange, map, reduceByKey, sampleSort, sharedDictionary, shuffle } from "tutti/parallel";

const [pattern, amount, way] = process.argv.slice(2);
const count = Number(amount);
const comm = await init();
const { start, end } = blockRange(comm, count);

/** From 0 up to 1, and the same on any number of ranks. */
function scattered(index: number): number {
  const mixed = Math.imul(index ^ (index >>> 13), 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

function own<T>(make: (random: number) => T): T[] {
  return Array.from({ length: end - start }, (_, i) => make(scattered(start + i)));
}

function texts(skew: number): string[] {
  // As if they had been read from a file, and not left as ropes.
  return JSON.parse(JSON.stringify(own((random) => `https://example.org/items/${Math.floor(count * random ** skew)}`)));
}

function work(task: number): number {
  for (let round = 0; round < 200; round++) task = Math.imul(task ^ (task >>> 7), 0x2c1b3c6d);
  return task;
}

function fold<K, V>(entries: Iterable<readonly [K, V]>, combine: (a: V, b: V) => V): Map<K, V> {
  const totals = new Map<K, V>();
  for (const [key, value] of entries) totals.set(key, totals.has(key) ? combine(totals.get(key)!, value) : value);
  return totals;
}

const add = (a: number, b: number): number => a + b;
const isPlain = way === "plain";

/** Each makes its input, and returns what is to be timed. */
const PATTERNS: Record<string, () => () => Promise<number>> = {
  sortNumbers() {
    const values = Float64Array.from(own((random) => random));
    return async () => (isPlain ? values.toSorted() : await sampleSort(comm, values)).length;
  },
  sortTexts() {
    const values = texts(1);
    return async () => (isPlain ? values.toSorted() : await sampleSort(comm, values)).length;
  },
  group() {
    const orders = own((random) => ({ customer: Math.floor((count / 10) * random), total: random }));
    return async () => {
      const mine = isPlain ? orders : await shuffle(comm, orders, ({ customer }) => customer);
      return fold(
        mine.map(({ customer, total }) => [customer, total] as const),
        add,
      ).size;
    };
  },
  reduce() {
    const entries = texts(4).map((text) => [text, 1] as const);
    return async () => (isPlain ? fold(entries, add) : await reduceByKey(comm, entries, add)).size;
  },
  dictionary() {
    const values = texts(1);
    return async () => {
      if (!isPlain) return (await sharedDictionary(comm, values)).codes.length;
      const codes = new Map([...new Set(values)].sort().map((value, code) => [value, code]));
      return Uint32Array.from(values, (value) => codes.get(value)!).length;
    };
  },
  tasks() {
    const tasks = Array.from({ length: count }, (_, task) => task);
    return async () => (isPlain ? tasks.map(work) : await map(comm, tasks, work))?.length ?? 0;
  },
};

const run = PATTERNS[pattern]();
await comm.barrier();
const began = performance.now();
const answer = await comm.allreduce(await run(), "sum");
if (comm.rank === 0) console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, answer }));
