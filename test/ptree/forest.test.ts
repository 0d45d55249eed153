import { expect, test } from "vitest";
import { seededRandom } from "../../bench/frame/data.ts";
import { Forest } from "../../src/ptree/forest.ts";
import { LEAF_ROWS, SEGMENT_ROWS } from "../../src/ptree/slice.ts";
import { ZOrder } from "../../src/ptree/z-order.ts";

test("the worked table has the published root counts", () => {
  const rows = ["2761", "3760", "2651", "2757", "5214", "2215", "7014", "7014"];
  const forest = new Forest(rows.length);
  const columns = [0, 1, 2, 3].map((at) => forest.column(rows.map((row) => Number(row[at]))));
  const counts = columns.map(({ basicTrees }) => basicTrees.map((tree) => forest.rootCount(tree)).join(" "));
  expect(counts).toEqual(["3 7 4", "4 6 3", "4 2 6", "5 1 4"]);
  expect([...forest.list(forest.tupleTree(columns, [7, 0, 1, 4]))]).toEqual([6, 7]);
  const cube = forest.cubeTree(columns.slice(0, 2), [
    [2, 3],
    [6.5, Infinity],
  ]);
  expect([...forest.list(cube)]).toEqual([0, 1, 3]);
});

test("the worked image counts 55, in quadrants of 16, 8, 15 and 16", () => {
  const pixels = [..."1111110011111000111111001111111011111111111111111111111101111111"].map(Number);
  const order = new ZOrder(8, 8);
  const forest = new Forest(64);
  const tree = forest.basicTree(order.arrange(pixels));
  expect(forest.rootCount(tree)).toBe(55);
  const quadrants = order.quadrants();
  expect(quadrants.map((quadrant) => forest.rootCount(tree, quadrant))).toEqual([16, 8, 15, 16]);
  expect(order.quadrants(quadrants[1]).map((quadrant) => forest.rootCount(tree, quadrant))).toEqual([3, 0, 4, 1]);
});

test("every quadrant of an image that is no square is the range of its own pixels", () => {
  const order = new ZOrder(37, 11);
  const { x, y } = order.positions();
  expect(new Set(x.map((_, row) => y[row] * 37 + x[row])).size).toBe(37 * 11);
  for (const left = [order.root]; left.length > 0; ) {
    const quadrant = left.pop();
    const within = (at, from) => at >= from && at < from + quadrant.size;
    const rows = [...x.keys()].filter((row) => within(x[row], quadrant.x) && within(y[row], quadrant.y));
    expect(rows).toEqual(Array.from({ length: quadrant.end - quadrant.start }, (_, index) => quadrant.start + index));
    if (rows.length > 0) left.push(...order.quadrants(quadrant));
  }
});

test.each([
  [0, 5],
  [1, 30],
  [777, 300],
  [3 * LEAF_ROWS, 60],
  [5 * LEAF_ROWS + 13, 60],
  [SEGMENT_ROWS + 2 * LEAF_ROWS + 1, 5],
])("random combinations over %i rows select what three-valued logic selects", (rows, rounds) => {
  const random = seededRandom(`forest ${rows}`);
  const below = (limit) => Math.floor(random() * limit);
  const forest = new Forest(rows, { bytes: 2 ** 26 });
  const columns = [
    () => below(7),
    () => below(2 ** 32),
    (row) => row >> 5,
    (row) => ((row >> 13) % 3 === 0 ? below(4) : 2 + ((row >> 13) % 2)),
    () => (random() < 0.002 ? below(9) : 0),
    () => (random() < 0.01 ? below(300) : Number.NaN),
    (row) => (random() < 0.2 || row >> 13 === 1 ? Number.NaN : below(300)),
  ].map((make) => {
    const values = new Float64Array(rows).map((_, row) => make(row));
    return { values, sliced: forest.column(values) };
  });
  // 0 is false, 1 unknown and 2 true.
  const grow = (depth) => {
    if (depth === 0) {
      const { values, sliced } = columns[below(columns.length)];
      const [a, b] = [0, 1].map(() => (values[below(rows)] || 0) + (random() < 0.2 ? below(3) - 1 : 0));
      const [low, high] = [
        [a, a],
        [Math.min(a, b), Math.max(a, b)],
        [a, Infinity],
        [-Infinity, a],
      ][below(4)];
      const truth = new Uint8Array(rows);
      for (let row = 0; row < rows; row++) {
        truth[row] = Number.isNaN(values[row]) ? 1 : values[row] >= low && values[row] <= high ? 2 : 0;
      }
      return { tree: sliced.intervalTree(low, high), truth };
    }
    const [a, b] = [grow(depth - 1), grow(below(depth))];
    const choice = below(5);
    for (let row = 0; row < rows; row++) {
      const [p, q] = [a.truth[row], b.truth[row]];
      if (choice < 2) a.truth[row] = choice === 0 ? Math.min(p, q) : Math.max(p, q);
      else if (choice === 2) a.truth[row] = p === 1 || q === 1 ? 1 : p ^ q;
      else if (choice === 3) a.truth[row] = 2 - p;
    }
    const trees = [a.tree.and(b.tree), a.tree.or(b.tree), a.tree.xor(b.tree), a.tree.not()];
    return { tree: trees[choice] ?? forest.materialize(a.tree), truth: a.truth };
  };
  for (let round = 0; round < rounds; round++) {
    const { tree, truth } = grow(below(4));
    const count = (part) => part.filter((value) => value === 2).length;
    const listed = forest.list(tree);
    expect(listed.length).toBe(count(truth));
    expect(listed.every((row, index) => truth[row] === 2 && !(listed[index - 1] >= row))).toBe(true);
    const [start, end] = [below(rows), below(rows + 1)];
    expect(forest.rootCount(tree, { start, end })).toBe(count(truth.subarray(start, end)));
  }
});

test("an AND of sparse trees finds the few rows that they share", () => {
  const rows = 5 * 8192;
  const forest = new Forest(rows);
  const tests = [
    (row) => row % 211 === 0,
    (row) => row % 101 === 0 || row % 844 === 0,
    (row) => row % 3 > 0,
    (row) => row % 422 > 0,
  ];
  const [a, b, dense, rareZeros] = tests.map((holds) =>
    forest.basicTree(Array.from({ length: rows }, (_, row) => holds(row))),
  );
  const expected = (holds) =>
    [...Array(rows).keys()].filter((row) => tests[0](row) && tests[1](row) && holds(row)).length;
  expect(forest.rootCount(a.and(b))).toBe(expected(() => true));
  expect(forest.rootCount(a.and(dense.not(), b, rareZeros.not()))).toBe(expected((row) => row % 1266 === 0));
  expect(forest.rootCount(a.and(b), { start: 9000, end: 30_000 })).toBe(expected((row) => row >= 9000 && row < 30_000));
});

test("packed words lose their padding, and misuse is named", () => {
  const forest = new Forest(33);
  const tree = forest.fromWords(Uint32Array.of(0x80000001, 0xffffffff));
  expect([...forest.list(tree)]).toEqual([0, 31, 32]);
  expect(forest.rootCount(tree.not())).toBe(30);
  expect(() => new Forest(33).rootCount(tree)).toThrow("another forest");
  expect(() => forest.column([1, 2])).toThrow("33 rows");
  expect(() => forest.column(Array(33).fill(-1))).toThrow("row 0 holds -1");
});
