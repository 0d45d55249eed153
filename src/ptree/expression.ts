// What to select from one segment. Building an expression touches no bits: the engine evaluates it whole.
import { TuttiError } from "../control/errors.ts";
import type { Slice } from "./slice.ts";

const MAX_DEPTH = 1000;
const MAX_STEPS = 2 ** 20;

/** The flags of a step, as in src/kernels/assembly/bits/select.ts. */
export const NOT = 1;
const ACCEPTS = 2;

export interface Step {
  readonly slice: Slice;
  readonly flags: number;
}

/**
 * Rows go through the steps in order. One that fails a plain step is out, one that passes an accepting step is in, and
 * so is one that reaches the end. That covers a many-way AND, and any comparison of a code with a constant.
 */
export interface Chain {
  readonly kind: "chain";
  readonly steps: readonly Step[];
  readonly accepts: boolean;
  readonly size: number;
  readonly depth: 0;
}

export interface Junction {
  readonly kind: "and" | "or" | "xor";
  readonly operands: readonly Expression[];
  /** Steps and nodes, counted as often as they are used. */
  readonly size: number;
  readonly depth: number;
}

export type Expression = Chain | Junction;

export const ALL: Expression = { kind: "chain", steps: [], accepts: false, size: 1, depth: 0 };
export const NONE: Expression = { kind: "or", operands: [], size: 1, depth: 1 };

export function chain(steps: readonly Step[], accepts: boolean = false): Chain {
  return steps.length === 0 ? (ALL as Chain) : { kind: "chain", steps, accepts, size: steps.length + 1, depth: 0 };
}

function junction(kind: Junction["kind"], operands: readonly Expression[]): Expression {
  if (operands.length <= 1) return operands[0] ?? (kind === "and" ? ALL : NONE);
  let size = 1;
  let depth = 0;
  for (const operand of operands) {
    size += operand.size;
    depth = Math.max(depth, operand.depth + 1);
  }
  if (size > MAX_STEPS || depth > MAX_DEPTH) {
    throw new TuttiError("ERR_TUTTI_LIMIT", `a P-tree may combine ${MAX_STEPS} slices, nested ${MAX_DEPTH} deep`);
  }
  return { kind, operands, size, depth };
}

/** The rows in which a slice has the given bit. */
export function literal(slice: Slice, bit: boolean = true): Expression {
  if (slice.rootCount === 0 || slice.rootCount === slice.rows) return slice.rootCount > 0 === bit ? ALL : NONE;
  return chain([{ slice, flags: bit ? 0 : NOT }]);
}

/** All plain steps go into one chain, which runs first: it is the cheapest way to rule rows out. */
export function and(operands: readonly Expression[]): Expression {
  const steps: Step[] = [];
  const others: Expression[] = [];
  for (const operand of operands) {
    if (operand === NONE) return NONE;
    for (const part of operand.kind === "and" ? operand.operands : [operand]) {
      if (part.kind !== "chain" || part.accepts) others.push(part);
      else for (const step of part.steps) steps.push(step);
    }
  }
  return junction("and", steps.length > 0 ? [chain(steps), ...others] : others);
}

export function or(operands: readonly Expression[]): Expression {
  if (operands.includes(ALL)) return ALL;
  return junction(
    "or",
    operands.flatMap((operand) => (operand.kind === "or" ? operand.operands : operand)),
  );
}

export function xor(operands: readonly Expression[]): Expression {
  const flat = operands.flatMap((operand) => (operand.kind === "xor" ? operand.operands : operand));
  const varying = flat.filter((operand) => operand !== ALL && operand !== NONE);
  const flipped = flat.filter((operand) => operand === ALL).length % 2 === 1;
  return junction("xor", flipped ? [ALL, ...varying] : varying);
}

export function not(operand: Expression): Expression {
  if (operand.kind !== "chain" || operand.steps.length !== 1) return xor([ALL, operand]);
  return chain([{ slice: operand.steps[0].slice, flags: operand.steps[0].flags ^ NOT }]);
}

/** Codes whose bits from `from` on are at least `bound`'s if `bit` is "1", and at most if it is "0". */
function beyond(slices: readonly Slice[], bound: string, from: number, bit: "0" | "1"): Expression {
  const steps: Step[] = [];
  let accepts = false;
  for (let index = from, last = bound.lastIndexOf(bit); index <= last; index++) {
    accepts ||= bound[index] !== bit;
    steps.push({ slice: slices[index], flags: (bit === "1" ? 0 : NOT) | (bound[index] === bit ? 0 : ACCEPTS) });
  }
  return chain(steps, accepts);
}

/** The rows whose code lies from `low` to `high`. `slices` start with the top bit, and no code exceeds `highest`. */
export function interval(slices: readonly Slice[], low: bigint, high: bigint, highest: bigint): Expression {
  if (low > high || high < 0n || low > highest) return NONE;
  if (low <= 0n && high >= highest) return ALL;
  const lowBits = (low < 0n ? 0n : low).toString(2).padStart(slices.length, "0");
  const highBits = high >= highest ? "1".repeat(slices.length) : high.toString(2).padStart(slices.length, "0");
  const shared: Step[] = [];
  for (let index = 0; index < slices.length && lowBits[index] === highBits[index]; index++) {
    shared.push({ slice: slices[index], flags: lowBits[index] === "1" ? 0 : NOT });
  }
  const from = shared.length;
  return and([chain(shared), beyond(slices, lowBits, from, "1"), beyond(slices, highBits, from, "0")]);
}

/** Whether all the leaves that an expression could need are in the arena. */
export function isResident(expression: Expression): boolean {
  if (expression.kind !== "chain") return expression.operands.every(isResident);
  return !expression.steps.some(({ slice }) => slice.isAbsent);
}

export function slicesOf(expression: Expression): Slice[] {
  return expression.kind === "chain"
    ? expression.steps.map(({ slice }) => slice)
    : expression.operands.flatMap(slicesOf);
}
