// Runs on real ranks. Each function throws if a collective differs from the oracle.
import assert from "node:assert/strict";
import { limits } from "../../src/collectives/selection.ts";
import {
  ARRAY_TYPES,
  argumentFor,
  arrayOf,
  expected,
  GIVES_PARTS,
  invoke,
  isFloat,
  MOVERS,
  NAMED_OPS,
  REDUCERS,
} from "./oracle.ts";

const mapParts = (value, change) => (Array.isArray(value) ? value.map(change) : change(value));

function inSharedMemory(comm, array) {
  const shared = comm.alloc(array.constructor, array.length);
  shared.set(array);
  return shared;
}

/** `target` is where results go: "fresh", "into", "longer", "inPlace" or "alloc". */
export async function check(comm, name, given) {
  const call = { root: 0, target: "fresh", ...given, rank: comm.rank, size: comm.size };
  const label = `${name} on rank ${comm.rank} of ${comm.size}, ${JSON.stringify(given)}`;
  const wanted = expected(name, call);
  let argument = argumentFor(name, call);
  if (call.target === "alloc") argument = mapParts(argument, (array) => inSharedMemory(comm, array));

  let into;
  if (call.target === "inPlace") {
    const givesParts = GIVES_PARTS.includes(name);
    if (Array.isArray(argument)) into = givesParts ? argument : argument[(comm.rank + 1) % comm.size];
    else
      into = givesParts
        ? wanted?.map((part, rank) => (rank === comm.rank ? argument : part.slice().reverse()))
        : argument;
  } else if (call.target !== "fresh" && wanted !== undefined) {
    const spare = call.target === "longer" ? 3 : 0;
    const make = ({ constructor: type, length }) =>
      call.target === "alloc" ? comm.alloc(type, length) : new type(length + spare);
    into = mapParts(wanted, make);
  }

  const result = await invoke(comm, name, argument, call, into);
  assert.deepEqual(result, wanted, label);
  if (call.target !== "inPlace") assert.deepEqual(argument, argumentFor(name, call), `input changed: ${label}`);
  if (result === undefined) return;
  if (into === undefined) {
    for (const part of [result].flat().filter((item) => typeof item === "object" && item !== null)) {
      assert(![argument].flat().includes(part), `not fresh: ${label}`);
    }
  } else {
    for (const [index, part] of [result].flat().entries())
      assert.equal(part.buffer, [into].flat()[index].buffer, label);
  }
}

const rootsOf = ({ size }) => [...new Set([0, size >> 1, size - 1])];

const AWKWARD = [
  (n) => n,
  () => -0,
  () => Number.NaN,
  () => undefined,
  () => null,
  (n) => 2n ** 70n + BigInt(n),
  (n) => -BigInt(n),
  (n) => `\ud800 lone, é ${n}`,
  (n) => "long ".repeat(300 * (n % 3)),
  (n) => ({ n, nested: [true, undefined, -0, { deep: 1.5 }] }),
  (n) => new Map([[new Date(n), new Set([/x/gi, Float32Array.of(n)])]]),
  (n) => Buffer.from(`buffer ${n}`),
  (n) => new DataView(Uint8Array.of(1, 2, n).buffer),
  (n) => (n % 2 ? "text" : new Int16Array(700 * (n % 3))),
];

export async function movesAnyValue(comm) {
  for (const name of MOVERS) {
    for (const [index, make] of AWKWARD.entries()) {
      await check(comm, name, { root: index % comm.size, index, input: (rank, part) => make(rank * 31 + part) });
    }
  }
  await check(comm, "barrier", { input: () => undefined });
}

export async function movesArrays(comm, { lengths }) {
  let turn = 0;
  for (const name of MOVERS) {
    for (const length of lengths) {
      for (const target of ["fresh", "longer", "inPlace", "alloc"]) {
        const type = ARRAY_TYPES[turn++ % ARRAY_TYPES.length];
        const uneven = target === "inPlace" ? 0 : 1;
        const input = (rank, part) =>
          arrayOf(type, length + uneven * Math.sign(length) * ((rank + part) % 3), rank * 97 + part);
        await check(comm, name, { root: turn % comm.size, length, target, type: type.name, input });
      }
    }
  }
}

export async function reducesEveryType(comm) {
  for (const type of ARRAY_TYPES) {
    for (const op of NAMED_OPS.slice(0, isFloat(type) ? 4 : 7)) {
      await check(comm, "allreduce", { op, type: type.name, input: (rank) => arrayOf(type, 71, rank) });
    }
  }
}

export async function reducesArrays(comm, { lengths }) {
  let turn = 0;
  for (const name of REDUCERS) {
    for (const length of lengths) {
      for (const target of ["fresh", "longer", "inPlace", "alloc"]) {
        const type = [Float64Array, Int32Array, Uint8Array][turn++ % 3];
        const input = (rank, part) => arrayOf(type, length + (target === "inPlace" ? 0 : part), rank * 97 + part);
        await check(comm, name, { op: turn % 2 ? "sum" : "max", root: turn % comm.size, length, target, input });
      }
    }
  }
}

const PLAIN_OPERANDS = [
  [NAMED_OPS, (n) => (n % 3) + 1],
  [["and", "or", "xor"], (n) => -(2 ** 52) + n * 2 ** 33 + 5],
  [NAMED_OPS, (n) => 2n ** 65n - BigInt(n)],
  [["and", "or", "xor"], (n) => n % 3 === 0],
  [["sum", "max", "xor"], (n) => [n, -n, 2 ** 40]],
  [["sum"], () => []],
  [["or"], (n) => [n === 1, false]],
  [["sum", "min", "max"], (n) => (n === 1 ? Number.NaN : n)],
  [["sum", "min", "max"], (n) => Float32Array.from({ length: 21 }, (_, index) => (index === n ? Number.NaN : n))],
];

export async function reducesPlainValues(comm) {
  let turn = 0;
  for (const [ops, make] of PLAIN_OPERANDS) {
    for (const op of ops) {
      for (const name of ["allreduce", REDUCERS[turn++ % REDUCERS.length]]) {
        const call = {
          op,
          root: turn % comm.size,
          rank: comm.rank,
          size: comm.size,
          input: (rank, part) => make(rank + part),
        };
        const result = await invoke(comm, name, argumentFor(name, call), call);
        // Spreading an array makes all NaNs equal.
        const spread = (value) => (ArrayBuffer.isView(value) ? [...value] : value);
        assert.deepEqual(spread(result), spread(expected(name, call)), `${name} ${op} ${make}`);
      }
    }
  }
}

/** None of these commutes, and the last two change their arguments. */
const USER_OPS = [
  [(a, b) => a + b, (n) => `<${n}>`],
  [(a, b) => Object.assign(a, { order: [...a.order, ...b.order.splice(0)] }), (n) => ({ order: [n] })],
  [
    (a, b) => {
      [a[0], a[1], b[0]] = [Math.imul(a[0], b[0]), Math.imul(a[1], b[0]) + b[1], 0];
      return a;
    },
    (n) => Int32Array.of(2 * n + 3, n + 1),
  ],
];

export async function appliesUserOpsInOrder(comm) {
  for (const name of REDUCERS) {
    for (const [op, make] of USER_OPS) {
      for (const root of name === "reduce" ? rootsOf(comm) : [0]) {
        await check(comm, name, { op, root, input: (rank, part) => make(rank * 10 + part) });
      }
    }
    await check(comm, name, {
      op: USER_OPS[2][0],
      target: "longer",
      input: (rank, part) => USER_OPS[2][1](rank + part),
    });
  }
}

export async function givesEveryRankTheSameBits(comm) {
  for (const length of [1, 9, 20_001]) {
    const values = Float64Array.from({ length }, (_, index) => Math.sin(index + 1) * 10 ** (comm.rank % 7) + 0.1);
    const bits = new Uint8Array((await comm.allreduce(values, "sum")).buffer);
    assert.deepEqual(bits, await comm.broadcast(bits));
  }
  const random = await comm.allreduce(0, () => Math.random());
  assert.equal(random, await comm.broadcast(random));
}

/** Reaches segments, rings and bundles with small values and few ranks. */
export async function withTinyLimits(comm, work) {
  const usual = { ...limits };
  Object.assign(limits, {
    wholeBytes: 40,
    segmentBytes: 64,
    ringBytesPerRank: 1,
    ringBytesPerRankNearby: 1,
    ringShareBytes: 48,
    exchangedBytes: 20,
    bundledBytes: 50,
    directRanks: 1,
  });
  try {
    await work(comm);
  } finally {
    Object.assign(limits, usual);
  }
}

export async function everything(comm, { lengths }) {
  await movesAnyValue(comm);
  await movesArrays(comm, { lengths });
  await reducesArrays(comm, { lengths });
  await reducesPlainValues(comm);
  await appliesUserOpsInOrder(comm);
}

export async function usesEveryAlgorithm(comm) {
  await withTinyLimits(comm, () => everything(comm, { lengths: [2, 45] }));
}

export async function worksOnDerivedCommunicators(comm) {
  const halves = await comm.split(comm.rank % 2, -comm.rank);
  const members = await halves.allgather(comm.rank);
  assert.deepEqual(members, [...Array(comm.size).keys()].filter((rank) => rank % 2 === comm.rank % 2).reverse());
  const host = await comm.splitByHost();
  assert.deepEqual(new Set(await host.allgather(comm.host)), new Set([comm.host]));
  assert.equal(host.size, (await comm.allgather(comm.host)).filter((name) => name === comm.host).length);
  const others = await comm.split(comm.rank === 0 ? undefined : "rest");
  assert.equal(others?.size, comm.rank === 0 ? undefined : comm.size - 1);

  // All at once, so that a message that crossed communicators would be taken by the wrong call.
  const derived = [halves, halves.dup(), comm.dup(), await comm.cartesian([0, 0]), host];
  await Promise.all(
    derived.map(async (each, index) => {
      for (const name of [...MOVERS, ...REDUCERS]) {
        const input = (rank, part) => arrayOf(Int32Array, 5, index * 1000 + rank * 30 + part);
        await check(each, name, { op: "sum", root: each.size - 1, input });
      }
      each.free();
    }),
  );
}
