// What each collective must give, worked out sequentially from every rank's input.

export const ARRAY_TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
  Float32Array,
  Float64Array,
];

export const NAMED_OPS = ["sum", "prod", "min", "max", "and", "or", "xor"];

const isWide = (type) => type === BigInt64Array || type === BigUint64Array;
export const isFloat = (type) => type === Float32Array || type === Float64Array;

export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return (mixed ^ (mixed >>> 14)) >>> 0;
  };
  return { next, below: (limit) => next() % limit, pick: (items) => items[next() % items.length] };
}

/** Integers take any bits. Floats are small powers of two, so that no order of adding or multiplying rounds. */
export function arrayOf(type, length, seed) {
  const array = new type(length);
  const raw = isFloat(type) ? array : new Uint8Array(array.buffer);
  const random = seeded(seed);
  const period = Math.min(raw.length, 1021 * array.BYTES_PER_ELEMENT);
  for (let index = 0; index < period; index++) {
    raw[index] = isFloat(type) ? random.pick([-2, -1, 0.5, 1, 2]) : random.next();
  }
  for (let filled = period; filled < raw.length; filled *= 2) raw.copyWithin(filled, 0, filled);
  return array;
}

const ON_SCALARS = {
  sum: (a, b) => a + b,
  prod: (a, b) => a * b,
  min: (a, b) => (a < b || Number.isNaN(a) ? a : b),
  max: (a, b) => (a > b || Number.isNaN(a) ? a : b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

function applyNamed(op, a, b) {
  const apply = ON_SCALARS[op];
  if (typeof a === "boolean") return Boolean(apply(a, b));
  if (typeof a === "bigint") return apply(a, b);
  if (typeof a === "number") return NAMED_OPS.indexOf(op) < 4 ? apply(a, b) : Number(apply(BigInt(a), BigInt(b)));
  if (Array.isArray(a)) return a.map((item, index) => applyNamed(op, item, b[index]));
  const type = a.constructor;
  const wrapping = op === "prod" && !isWide(type) && !isFloat(type) ? Math.imul : apply;
  const mask = type === Uint8ClampedArray ? (value) => value & 255 : (value) => value;
  return a.map((item, index) => mask(wrapping(item, b[index])));
}

export function fold(op, values) {
  if (values.length === 0) return undefined;
  const apply =
    typeof op === "function" ? (a, b) => op(structuredClone(a), structuredClone(b)) : applyNamed.bind(0, op);
  return values.reduce((a, b) => apply(a, b));
}

/** `input(rank, part)` is what a rank passes: its one value is part 0. */
export function expected(name, { rank, size, root, op, input }) {
  const column = (part, count = size) => Array.from({ length: count }, (_, from) => input(from, part));
  return {
    barrier: () => undefined,
    broadcast: () => input(root, 0),
    scatter: () => input(root, rank),
    gather: () => (rank === root ? column(0) : undefined),
    allgather: () => column(0),
    alltoall: () => column(rank),
    reduce: () => (rank === root ? fold(op, column(0)) : undefined),
    allreduce: () => fold(op, column(0)),
    reduceScatter: () => fold(op, column(rank)),
    scan: () => fold(op, column(0, rank + 1)),
    exscan: () => fold(op, column(0, rank)),
  }[name]();
}

export const MOVERS = ["broadcast", "scatter", "gather", "allgather", "alltoall"];
export const REDUCERS = ["reduce", "allreduce", "reduceScatter", "scan", "exscan"];
export const TAKES_PARTS = ["scatter", "alltoall", "reduceScatter"];
export const GIVES_PARTS = ["gather", "allgather", "alltoall"];

export function argumentFor(name, { rank, size, input }) {
  return TAKES_PARTS.includes(name) ? Array.from({ length: size }, (_, part) => input(rank, part)) : input(rank, 0);
}

export function invoke(comm, name, argument, { root, op }, into) {
  if (name === "barrier") return comm.barrier();
  return REDUCERS.includes(name) ? comm[name](argument, op, { root, into }) : comm[name](argument, { root, into });
}
