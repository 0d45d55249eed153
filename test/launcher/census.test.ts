import { expect, test } from "vitest";
import { Census } from "../../src/control/census.ts";

const idle = (sent: number[], received: number[], finished = false) => ({
  finished,
  status: { sent, received, pending: [], unmatched: [] },
});

/** The first verdict, if any, while these ranks repeat their reports. */
function verdictOf(census: Census, reports: Record<number, ReturnType<typeof idle>>, rounds: number) {
  for (let round = 0; round < rounds; round++) {
    for (const [rank, report] of Object.entries(reports)) {
      const verdict = census.idle(Number(rank), report);
      if (verdict) return verdict;
    }
  }
  return undefined;
}

test("finished ranks close only when the last frame has been taken", () => {
  const census = new Census(["a", "a"]);
  expect(verdictOf(census, [idle([0, 1], [0, 0], true), idle([0, 0], [0, 0], true)], 5)).toBeUndefined();
  expect(census.idle(1, idle([0, 0], [1, 0], true))).toEqual({ kind: "finished" });
});

test("totals that agree prove nothing while a pair's counts differ", () => {
  const reports = [idle([0, 1, 0], [0, 0, 0]), idle([0, 0, 0], [0, 0, 0]), idle([0, 0, 0], [0, 1, 0])];
  expect(verdictOf(new Census(["a", "a", "a"]), reports, 10)).toBeUndefined();
});

test("a rank that has stopped repeating its report is not taken for blocked", () => {
  const census = new Census(["a", "a"]);
  const blocked = idle([0, 0], [0, 0]);
  expect(verdictOf(census, { 0: blocked }, 10)).toBeUndefined();
  expect(verdictOf(census, { 1: blocked }, 10)).toBeUndefined();
  expect(verdictOf(census, [blocked, blocked], 2)).toEqual({ kind: "deadlock" });
});

test("a frame that stays under way between idle ranks is lost", () => {
  const reports = [idle([0, 2], [0, 0]), idle([0, 0], [1, 0])];
  expect(verdictOf(new Census(["a", "b"]), reports, 25)).toEqual({ kind: "lostFrames", from: 0, to: 1 });
});
