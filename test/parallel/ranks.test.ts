import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { useRanks } from "../support/index.ts";

const ascending = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const joined = (parts) => parts.flatMap((part) => [...part]);
const word = fc.constantFrom("", "a", "b", "Z", "é", "😀", "\uffff", "10", "9");
const bytesOf = (texts) => {
  let end = 0;
  const offsets = Uint32Array.from([0, ...texts.map((text) => Buffer.byteLength(text))], (length) => {
    end += length;
    return end;
  });
  return { bytes: new Uint8Array(Buffer.from(texts.join(""))), offsets };
};
const textAt = ({ bytes, offsets }, row) => Buffer.from(bytes.subarray(offsets[row], offsets[row + 1])).toString();

describe.each([1, 2, 5])("on %i ranks", (size) => {
  const ranks = useRanks(new URL("./cases.ts", import.meta.url), size);
  const everyRank = (make) => Array.from({ length: size }, (_, rank) => make(rank));
  const trialsOf = (part, numRuns = 15) => fc.sample(fc.tuple(...everyRank(() => part)), { seed: size, numRuns });
  /** For each trial, its parts and every rank's result. */
  const run = async (name, trials, prepare = (part) => part) => {
    const byRank = await ranks.run(
      name,
      trials.map((parts) => parts.map(prepare)),
    );
    return trials.map((parts, trial) => [parts, byRank.map((results) => results[trial])]);
  };

  test("sampleSort sorts every kind of typed array as its own sort does", async () => {
    const kinds = ["float64Array", "float32Array", "int8Array", "uint32Array", "bigInt64Array", "bigUint64Array"];
    const trials = kinds.flatMap((kind) => trialsOf(fc[kind]({ maxLength: 80, size: "max" }), 4));
    trials.push(
      everyRank(() => new Int32Array()),
      everyRank(() => Float64Array.of(NaN, 0, -0, -Infinity)),
    );
    for (const [parts, shares] of await run("sampleSort", trials)) {
      expect(joined(shares)).toEqual([...parts[0].constructor.from(joined(parts)).sort()]);
      for (const share of shares) expect(share.constructor.name).toBe(parts[0].constructor.name);
    }
  });

  test("sorting shares rows evenly when they are equal, periodic or all on one rank", async () => {
    const random = seededRandom("balance");
    const length = 30_720;
    const trials = [
      everyRank(() => new Float64Array(length)),
      everyRank(() => Float64Array.from({ length }, (_, i) => i % 60)),
      everyRank((rank) => Float64Array.from({ length: rank ? 0 : size * length }, random)),
    ];
    const sorted = await run("sampleSort", trials);
    const asColumns = await run("sortColumns", trials, (key) => ({ keys: [key], rest: [] }));
    for (const [parts, shares] of [...sorted, ...asColumns.map(([parts, all]) => [parts, all.map(([key]) => key)])]) {
      expect(
        Buffer.concat(shares.map((share) => Buffer.from(share.slice().buffer))).equals(
          Buffer.from(Float64Array.from(joined(parts)).sort().buffer),
        ),
      ).toBe(true);
      for (const share of shares) expect(share.length).toBeLessThan(1.2 * length);
    }
  });

  test("sampleSort orders numbers by value and strings by code unit, and is stable with a comparator", async () => {
    for (const [parts, shares] of await run("sampleSort", trialsOf(fc.array(fc.integer()), 4))) {
      expect(joined(shares)).toEqual(joined(parts).sort(ascending));
    }
    for (const [parts, shares] of await run("sampleSort", trialsOf(fc.array(word)))) {
      expect(joined(shares)).toEqual(joined(parts).sort());
    }
    for (const [parts, shares] of await run(
      "sortByAge",
      trialsOf(fc.array(fc.record({ age: fc.nat(3), name: word }))),
    )) {
      expect(joined(shares)).toEqual(joined(parts).sort((a, b) => a.age - b.age));
    }
  });

  const table = fc.array(fc.tuple(fc.nat(3), word, fc.nat(1000)), { maxLength: 40, size: "max" });
  const columnsOf = (rows) => [
    Uint8Array.from(rows, (row) => row[0]),
    rows.map((row) => row[1]),
    Float64Array.from(rows.flatMap((row) => [row[2], 0, -row[2]])),
    bytesOf(rows.map((row) => row[1] + row[2])),
  ];
  const rowsOf = ([codes, words, tuples, texts]) =>
    words.map((word, row) => {
      expect([textAt(texts, row), tuples[3 * row + 2]]).toEqual([word + tuples[3 * row], -tuples[3 * row]]);
      return [codes[row], word, tuples[3 * row]];
    });

  test("sortColumns moves whole rows of every kind of column, stably", async () => {
    const split = (rows) => ({ keys: columnsOf(rows).slice(0, 2), rest: columnsOf(rows).slice(2) });
    for (const [parts, shares] of await run("sortColumns", trialsOf(table), split)) {
      expect(shares.flatMap(rowsOf)).toEqual(joined(parts).sort((a, b) => a[0] - b[0] || ascending(a[1], b[1])));
    }
  });

  test("shuffleColumns sends rows where `to` says, in order", async () => {
    const route = (rows) => ({ columns: columnsOf(rows), routing: { to: rows.map((row) => row[2] % size) } });
    for (const [parts, shares] of await run("shuffleColumns", trialsOf(table), route)) {
      expect(shares.map(rowsOf)).toEqual(everyRank((rank) => joined(parts).filter((row) => row[2] % size === rank)));
    }
  });

  test("a key has one owner whatever array holds it, and owners share evenly", async () => {
    const keys = Array.from({ length: 5000 }, (_, i) => i * 1024);
    const holders = [
      keys,
      Int32Array.from(keys),
      Float64Array.from(keys).with(0, -0),
      BigInt64Array.from(keys, BigInt),
    ];
    const trials = holders.map((key) => everyRank(() => ({ columns: [keys], routing: { by: [key] } })));
    const results = await run("shuffleColumns", trials);
    for (const [, shares] of results) expect(shares.join("|")).toBe(results[0][1].join("|"));
    for (const [share] of results[0][1]) expect(Math.abs(share.length - 5000)).toBeLessThan(500);
  });

  test("shuffle brings equal keys together and loses nothing", async () => {
    const items = fc.array(fc.record({ key: fc.oneof(word, fc.constantFrom(NaN, 0.5, true, 7n)), value: fc.nat() }));
    for (const [parts, shares] of await run("shuffle", trialsOf(items))) {
      expect(joined(shares)).toHaveLength(joined(parts).length);
      for (const share of shares) {
        expect(share).toEqual(joined(parts).filter((item) => share.some(({ key }) => Object.is(key, item.key))));
      }
    }
  });

  test("reduceByKey combines in rank order", async () => {
    for (const [parts, maps] of await run("concatenateByKey", trialsOf(fc.array(fc.tuple(word, fc.string()))))) {
      const expected = new Map();
      for (const [key, value] of joined(parts)) expected.set(key, (expected.get(key) ?? "") + value);
      expect(joined(maps).sort()).toEqual([...expected].sort());
    }
  });

  test("a dictionary's codes depend only on the values", async () => {
    for (const [parts, results] of await run("dictionaries", [
      ...trialsOf(fc.array(word)),
      ...trialsOf(fc.array(fc.nat(20))),
    ])) {
      const coded = (given, rank) => {
        const values = [...new Set(joined(given))].sort(ascending);
        return { values, codes: Uint32Array.from(given[rank], (value) => values.indexOf(value)) };
      };
      const firsts = parts.map((part) => part.slice(0, 1));
      expect(results).toEqual(everyRank((rank) => [coded(parts, rank), coded(firsts, rank)]));
    }
  });

  test("texts in UTF-8 get the codes that their strings would, however many a rank has", async () => {
    const phrase = fc.array(fc.oneof(word, fc.constant("sixteen bytes and more")), { maxLength: 5 });
    const texts = fc.sample(phrase, { seed: size, numRuns: 4000 }).map((words) => words.join(""));
    const trials = [
      everyRank((rank) => texts.slice(rank, 20)),
      everyRank((rank) => (rank === 1 ? [] : texts.slice(700 * rank))),
      everyRank((rank) => texts.map((_, row) => `${row % 900}/${rank}`)),
    ];
    for (const [parts, results] of await run("sharedTexts", trials, bytesOf)) {
      const expected = [...new Set(joined(parts))].sort().join();
      for (const [rank, { values, codes }] of results.entries()) {
        expect(values.join()).toBe(expected);
        expect(Array.from(codes, (code) => values[code]).join()).toBe(parts[rank].join());
      }
    }
  });

  test.each([0, 1, 3000])("map returns %i results in order on the root alone", async (count) => {
    const root = size - 1;
    const results = await ranks.run("squares", { count, options: { root } });
    expect(results[root].map(({ square }) => square)).toEqual(Array.from({ length: count }, (_, i) => i * i));
    expect(results.slice(0, root)).toEqual(Array(root).fill(undefined));
  });

  test.runIf(size > 1)("map leaves the root out when asked, and deals less to a slow rank", async () => {
    const [results] = await ranks.run("squares", { count: 100, options: { rootWorks: false } });
    expect(new Set(results.map(({ rank }) => rank))).toEqual(new Set(everyRank((rank) => rank).slice(1)));
    const [workers] = await ranks.run("withSlowRank");
    expect(workers).toHaveLength(40);
    expect(workers.filter((rank) => rank === 1).length).toBeLessThan(40 / size);
  });

  test("map carries the earliest error back, closes the tasks, and lets the program go on", async () => {
    const [root, ...others] = await ranks.run("failing", "throw");
    expect(root).toMatchObject({ code: "ERR_TUTTI_TASK", index: 50, causeCode: "MANY", closed: true, goesOn: size });
    expect(root.message).toMatch(/^task 50 failed on rank \d: 50 is too many$/);
    expect(root.cause.stack).toContain("explode");
    for (const other of others) expect(other.message).toBeUndefined();
  });

  test.runIf(size > 1).each([
    ["iterator", "no more paper"],
    ["task", "clone"],
    ["result", "clone"],
  ])("map ends cleanly when the %s fails", async (fault, message) => {
    const [root] = await ranks.run("failing", fault);
    expect(root).toMatchObject({ message: expect.stringContaining(message), goesOn: size });
  });
});
