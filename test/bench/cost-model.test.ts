import { expect, test } from "vitest";
import { COLLECTIVES, Model } from "../../bench/suites/cost-model/model.ts";

const FREE = { latency: 0, perByte: 0 };
const LAYOUT = { hosts: 8, perHost: 4 };
const MEBIBYTE = 2 ** 20;

test("with latency alone, a small call costs its hops between hosts", () => {
  const model = new Model({ far: { latency: 1, perByte: 0 }, near: FREE, work: 0 }, LAYOUT);
  const hops = Object.fromEntries(COLLECTIVES.map((name) => [name, model.collective(name, 8)]));
  expect(hops).toMatchObject({ barrier: 3, broadcast: 3, allreduce: 3, gather: 3, allgather: 6, alltoall: 1 + 28 });
});

test("with bandwidth alone, a large call costs what crosses the busiest link", () => {
  const model = new Model({ far: { latency: 0, perByte: 1 / MEBIBYTE }, near: FREE, work: 0 }, LAYOUT);
  expect(model.collective("broadcast", 64 * MEBIBYTE)).toBe(64 + 6 / 8);
  expect(model.collective("allreduce", 64 * MEBIBYTE)).toBe((2 * 64 * 7) / 8);
  expect(model.collective("scatter", MEBIBYTE)).toBe(28);
  expect(model.collective("alltoall", MEBIBYTE)).toBe(4 * 28);
});
