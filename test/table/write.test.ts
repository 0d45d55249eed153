import { chmodSync, existsSync, linkSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatValue } from "../../src/table/index.ts";
import { useTables } from "./harness.ts";

const { worlds, folder, save, run } = useTables([3]);

async function written(name, names, batches, options) {
  const output = join(folder, name);
  const result = await run("write", { output, names, batches, options });
  return result.error ?? readFileSync(output, "utf8");
}

const parsed = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("rows come in rank order, as CSV, TSV or JSON Lines", async () => {
  const batches = [
    [
      [Int32Array.of(1), ["a,b"]],
      [[2.5], [null]],
    ],
    [],
    [[BigInt64Array.of(2n ** 62n), [true]]],
  ];
  expect(await written("o.csv", ["n", "s"], batches)).toBe('n,s\n1,"a,b"\n2.5,\n4611686018427387904,true\n');
  expect(await written("o.tsv", ["n", "s"], [[[[1], ["a\tb"]]]])).toBe('n\ts\n1\t"a\tb"\n');
  expect(await written("o.JSONL", ["n", "n"], batches)).toBe(
    '{"n":1,"n_2":"a,b"}\n{"n":2.5,"n_2":null}\n{"n":4611686018427387904,"n_2":true}\n',
  );
});

test("lists and picked rows", async () => {
  const items = { kind: "picked", from: { texts: ["=a", 'b"'] }, rows: Uint32Array.of(0, 1, 1) };
  const offsets = Uint32Array.of(0, 2, 2, 3);
  const batches = [
    [],
    [
      [
        { kind: "list", items, offsets },
        { kind: "list", items: Float64Array.of(-1, 2, 3), offsets },
      ],
    ],
  ];
  expect(await written("o.csv", ["a", "b"], batches)).toBe('a,b\n"\'=a;b""",-1;2\n"",\n"b""",3\n');
  expect(parsed(await written("o.jsonl", ["a", "b"], batches))).toEqual([
    { a: ["=a", 'b"'], b: [-1, 2] },
    { a: [], b: [] },
    { a: ['b"'], b: [3] },
  ]);
});

test("text does not turn into a formula, unless it is to be raw", async () => {
  const batches = [[[{ texts: ["=1+1", "@x", "+a", "-2+3", " =x", "\tx", "-1.5", "a=b"] }]]];
  expect(await written("o.csv", ["=h"], batches)).toBe("'=h\n'=1+1\n'@x\n'+a\n'-2+3\n\"' =x\"\n\"'\tx\"\n-1.5\na=b\n");
  expect(await written("o.csv", ["=h"], batches, { raw: true })).toBe(
    '=h\n=1+1\n@x\n+a\n-2+3\n" =x"\n"\tx"\n-1.5\na=b\n',
  );
});

test("random text and numbers come back from JSON", async () => {
  const texts = fc.sample(fc.string({ unit: "binary" }), { seed: 1, numRuns: 5000 });
  const decimal = fc
    .tuple(fc.maxSafeInteger(), fc.nat(15), fc.nat(20))
    .map(([n, cut, scale]) => Math.trunc(n / 10 ** cut) / 10 ** scale + 0);
  const numbers = fc.sample(
    fc.oneof(
      decimal,
      fc.nat().map((n) => Math.sin(n + 1) * 10 ** ((n % 24) - 7)),
      fc.double({ noNaN: true, noDefaultInfinity: true }),
    ),
    {
      seed: 1,
      numRuns: 5000,
    },
  );
  const text = await written("o.jsonl", ["s", "n"], [[], [[{ texts }, Float64Array.from(numbers)]]]);
  expect(parsed(text).map(({ s }) => s)).toEqual(texts);
  expect(text.match(/(?<="n":)[^"]+(?=}\n)/g)).toEqual(numbers.map(String));
});

test.each([
  [{ type: "date", decimals: 0, zoned: false }, (n) => n * 86_400_000, -800_000, 3_000_000],
  [{ type: "datetime", decimals: 0, zoned: true }, (n) => n * 1_234_567.001, -3_000_000, 3_000_000],
  [{ type: "time", decimals: 3, zoned: false }, (n) => n * 50, 0, 3_000_000],
])("times are written as formatValue has them: %j", async (format, scale, min, max) => {
  const numbers = fc.sample(fc.integer({ min, max }), { seed: 3, numRuns: 1000 }).map(scale);
  const text = await written("o.jsonl", ["t"], [[[{ numbers, format }]]]);
  expect(parsed(text).map(({ t }) => t)).toEqual(numbers.map((value) => formatValue(value, format)));
});

test("a table that is read exactly and written raw is the same table", async () => {
  const content =
    'id,kind,when,price,note\n9223372036854775807,a,2020-01-02T03:04:05.500Z,-0.25,"=x, ""y"""\n,,,,""\n2,a,1969-12-31T23:59:59.000Z,3,08123\n3,b,,1e-7,\n';
  const output = join(folder, "copy.csv");
  expect(await run("copy", { path: save("in.csv", content), output, raw: true, request: { exact: true } })).toBe(4);
  expect(readFileSync(output, "utf8")).toBe(content);
});

test("ranks may write more than they hold in memory", async () => {
  const output = join(folder, "big.csv");
  await worlds[0].run("writeMany", { output, rows: 35_000 });
  const lines = readFileSync(output, "latin1").split("\n").slice(1, -1);
  expect(lines).toHaveLength(105_000);
  expect(lines.every((line, row) => line === `${row},${"x".repeat(1000)}`)).toBe(true);
});

test("a failure on any rank leaves the earlier file, and nothing else", async () => {
  const output = save("kept.csv", "earlier");
  const before = readdirSync(folder);
  expect(await written("kept.csv", ["a"], [[[[1]]], [], [[[1], [2]]]])).toMatch("needs 1 vectors");
  expect(readFileSync(output, "utf8")).toBe("earlier");
  expect(readdirSync(folder)).toEqual(before);
});

test("a file that is replaced stays as private as it was", async () => {
  chmodSync(save("private.csv", ""), 0o600);
  await written("private.csv", ["a"], []);
  expect(statSync(join(folder, "private.csv")).mode & 0o777).toBe(0o600);
});

test("an input is never replaced, by any of its names", async () => {
  const input = save("input.csv", "precious");
  symlinkSync(input, join(folder, "soft.csv"));
  linkSync(input, join(folder, "hard.csv"));
  for (const name of ["input.csv", "soft.csv", "hard.csv"]) {
    expect(await written(name, ["a"], [], { inputs: [input] })).toMatch("it is the input input.csv");
  }
  expect(await written("input.csv", ["a"], [], { inputs: [folder] })).toMatch("it is part of the input");
  expect(readFileSync(input, "utf8")).toBe("precious");
});

test("a path that cannot be written is refused", async () => {
  expect(await written("o.xlsx", ["a"], [])).toMatch("must end in .csv, .tsv or .jsonl");
  expect(await written("none/o.csv", ["a"], [])).toMatch("there is no folder");
  expect(existsSync(join(folder, "o.xlsx"))).toBe(false);
});
