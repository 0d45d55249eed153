import { expect, test } from "vitest";
import { parseValue } from "../../src/table/index.ts";
import { Selector } from "../../src/table/select.ts";

const selector = new Selector("t.csv", ["Letter", "1", "start_time", "a-b", "Size, cm", "x", "X", "dup", "dup"]);

test.each([
  ["letter", [0]],
  ["Start Time", [2]],
  ["#1,name:1", [0, 1]],
  ["3-5,2,3", [2, 3, 4, 1]],
  ["#1-3", [0, 1, 2]],
  ["a-b", [3]],
  ["start_time-a-b", [2, 3]],
  ["Size, cm,X", [4, 6]],
])("%s selects %j", (list, positions) => {
  expect(selector.select(list)).toEqual(positions);
});

test.each([
  ["1", "write name:1 or #1"],
  ["dup", "write #8 or #9"],
  ["5-3", "runs backwards"],
  ["10", 'has no column "10"'],
  ["size", 'its columns are "Letter", "1", "start_time"'],
])("%s is refused", (list, message) => {
  expect(() => selector.select(list)).toThrow(message);
});

test("a typed value is read as its column is", () => {
  const format = (type, zoned = false) => ({ type, zoned, decimals: 0 });
  expect(parseValue("2.5", format("integer"))).toBe(2.5);
  expect(parseValue("9:30", format("time"))).toBe(34_200_000);
  expect(parseValue("1970-01-02", format("datetime", true), { timezone: "+01:00" })).toBe(82_800_000);
  expect(parseValue("03/04/1970", format("date"), { dateOrder: "mdy" })).toBe(Date.UTC(1970, 2, 4));
  expect(parseValue("03/04/1970", format("date"))).toBeUndefined();
  expect(parseValue("5", format("date"))).toBeUndefined();
  expect(parseValue("9007199254740993", format("integer"))).toBeUndefined();
});
