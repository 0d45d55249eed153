import { expect, test } from "vitest";
import { parseCondition } from "../../src/ptree/condition/parse.ts";
import { likeMatcher, MAX_DEPTH } from "../../src/ptree/condition/syntax.ts";

test("NOT binds tighter than AND, AND than OR, and BETWEEN keeps its own AND", () => {
  expect(parseCondition("not a=1 and b between 2 and 3 or c is not null")).toMatchObject({
    type: "or",
    operands: [
      { type: "and", operands: [{ type: "not", operand: { type: "compare" } }, { type: "between" }] },
      { type: "not", operand: { type: "null" } },
    ],
  });
});

test.each([
  ['"unit ""price"""', { name: 'unit "price"' }],
  ["`order`", { name: "order" }],
  ["größe", { name: "größe" }],
  ["notes", { name: "notes" }],
  ["date", { name: "date" }],
  ["#2", { position: 2 }],
  ["t.x", { table: "t", name: "x" }],
])("%s names a column", (name, left) => {
  expect(parseCondition(`${name} != 'it''s'`)).toMatchObject({ left, operator: "<>", right: { text: "it's" } });
});

test.each([
  ["a = 1 AND AND b = 2", 11, "a column"],
  ["a = 'open", 5, "no closing quote"],
  ["a IN (1, 2", 11, '")"'],
  ["unit price > 3", 6, "a comparison"],
  ["(a = 1", 7, '")"'],
])("the error in %s points at character %i", (text, place, hint) => {
  expect(() => parseCondition(text)).toThrow(`at character ${place}:\n  ${text}\n  ${"^".padStart(place)}`);
  expect(() => parseCondition(text)).toThrow(hint);
});

test("nesting is refused just past its limit, and long flat conditions are read", () => {
  const nested = (depth) => `${"(".repeat(depth)}a = 1${")".repeat(depth)}`;
  expect(parseCondition(nested(MAX_DEPTH)).type).toBe("compare");
  expect(() => parseCondition(nested(MAX_DEPTH + 1))).toThrow(`may nest ${MAX_DEPTH} deep`);
  expect(parseCondition(`${"NOT ".repeat(20_001)}a = 1`).type).toBe("not");
  expect(parseCondition(Array(5000).fill("(a = 1)").join(" OR "))).toHaveProperty("operands.length", 5000);
});

test.each([
  ["a%c", ["ac", "abbc", "a\nc"], ["ab", "xac", "acx"]],
  ["_", ["😀", "."], ["", "ab"]],
  ["%a.%a", ["a.a", "xa.ya"], ["a.", "aba"]],
  ["1!%%", ["1%", "1%x"], ["1x"]],
  [`${"%a".repeat(40)}%b`, [], ["a".repeat(5000)]],
])("LIKE %s", (pattern, matching, others) => {
  expect([...matching, ...others].filter(likeMatcher(pattern, "!"))).toEqual(matching);
});
