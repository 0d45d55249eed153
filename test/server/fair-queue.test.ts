import { expect, test } from "vitest";
import { FairQueue } from "../../launcher/server/fair-queue.ts";

test("clients take turns, one task at a time, and a failure or a withdrawal holds nobody up", async () => {
  const queue = new FairQueue();
  const log: string[] = [];
  const add = (name: string, signal?: AbortSignal) =>
    queue.add(
      name[0],
      async () => {
        log.push(name);
        await new Promise(setImmediate);
        log.push("end");
        if (name === "b1") throw new Error("failed");
      },
      signal,
    );
  const withdrawal = new AbortController();
  const tasks = [add("a1"), add("a2"), add("a3"), add("b1"), add("b2"), add("c1", withdrawal.signal), add("d1")];
  withdrawal.abort();
  expect(queue.waiting).toBe(5);
  const outcomes = await Promise.allSettled(tasks);
  expect(log).toEqual(["a1", "b1", "d1", "a2", "b2", "a3"].flatMap((name) => [name, "end"]));
  expect(outcomes.flatMap(({ status }, at) => (status === "rejected" ? [at] : []))).toEqual([3, 5]);
});

test("a full line refuses its own client only", () => {
  const queue = new FairQueue();
  for (let task = 0; task <= 100; task++) void queue.add("greedy", () => new Promise(() => {}));
  expect(() => queue.checkRoom("greedy")).toThrow(/100 jobs of one client/);
  expect(() => queue.checkRoom("modest")).not.toThrow();
});
