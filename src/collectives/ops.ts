// The named ops, on values that the SIMD kernel does not take.
import { TuttiError } from "../control/errors.ts";
import { Type, typeName } from "../messaging/values.ts";

/** In the kernel's order. */
export const OP_NAMES = ["sum", "prod", "min", "max", "and", "or", "xor"] as const;
export type NamedOp = (typeof OP_NAMES)[number];
export const FIRST_BITWISE = 4;
export const USER_OP = OP_NAMES.length;

// What a named op is applied to: the type of a typed array, Type.Number, or one of these.
export const BIGINT = 17;
export const BOOLEAN = 18;
/** Added to Type.Number, BIGINT or BOOLEAN for a plain array of them. */
export const PLAIN_ARRAY = 8;

export function operandName(operand: number): string {
  if (operand >= Type.Number + PLAIN_ARRAY) return `${operandName(operand - PLAIN_ARRAY)} array`;
  return { [BIGINT]: "bigint", [BOOLEAN]: "boolean" }[operand] ?? typeName(operand);
}

export function opNumber(op: unknown): number {
  if (op === "sum") return 0;
  const number = OP_NAMES.indexOf(op as NamedOp);
  if (number >= 0) return number;
  const choices = OP_NAMES.map((name) => `"${name}"`).join(", ");
  throw new TuttiError("ERR_TUTTI_ARGUMENT", `op must be a function or one of ${choices}, not ${String(op)}`);
}

export function refusal(op: number, what: string): TuttiError {
  return new TuttiError("ERR_TUTTI_VALUE", `"${OP_NAMES[op]}" does not apply to ${what}`);
}

/** The operand kind of a number, bigint or boolean. Throws if the op does not apply to it. */
export function scalarOperand(op: number, value: unknown): number {
  if (typeof value === "number") {
    if (op >= FIRST_BITWISE && !Number.isSafeInteger(value)) throw refusal(op, `${value}, which is no safe integer`);
    return Type.Number;
  }
  if (typeof value === "bigint") return BIGINT;
  if (typeof value === "boolean" && op >= FIRST_BITWISE) return BOOLEAN;
  throw refusal(op, `a value of type ${value === null ? "null" : typeof value}; pass a function as the op`);
}

export type Binary<Value> = (left: Value, right: Value) => Value;

const ON_BIGINTS: readonly Binary<bigint>[] = [
  (a, b) => a + b,
  (a, b) => a * b,
  // biome-ignore-start lint/complexity/useMathMinMax: Math takes no bigints
  (a, b) => (b < a ? b : a),
  (a, b) => (b > a ? b : a),
  // biome-ignore-end lint/complexity/useMathMinMax: see above
  (a, b) => a & b,
  (a, b) => a | b,
  (a, b) => a ^ b,
];

/** JavaScript's own bitwise operators would cut numbers to 32 bits. */
const throughBigints =
  (op: Binary<bigint>): Binary<number> =>
  (a, b) =>
    Number(op(BigInt(a), BigInt(b)));

const ON_NUMBERS: readonly Binary<number>[] = [
  (a, b) => a + b,
  (a, b) => a * b,
  Math.min,
  Math.max,
  ...ON_BIGINTS.slice(FIRST_BITWISE).map(throughBigints),
];

const ON_BOOLEANS: readonly Binary<boolean>[] = [(a, b) => a && b, (a, b) => a || b, (a, b) => a !== b];

export function namedFunction(op: number, operand: number): Binary<unknown> {
  if (operand === Type.Number) return ON_NUMBERS[op] as Binary<unknown>;
  if (operand === BIGINT) return ON_BIGINTS[op] as Binary<unknown>;
  if (operand === BOOLEAN) return ON_BOOLEANS[op - FIRST_BITWISE] as Binary<unknown>;
  const each = namedFunction(op, operand - PLAIN_ARRAY);
  return (left, right) => (left as unknown[]).map((item, index) => each(item, (right as unknown[])[index]));
}
