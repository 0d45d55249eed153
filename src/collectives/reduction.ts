import { apartFrom, deliver, deliverCopy, fits, fitted, freshArray, misfit } from "../messaging/arrays.ts";
import { arrayType, type Packed, pack, Type, type TypedArray, typeName } from "../messaging/values.ts";
import {
  type Binary,
  FIRST_BITWISE,
  namedFunction,
  opNumber,
  PLAIN_ARRAY,
  refusal,
  scalarOperand,
  USER_OP,
} from "./ops.ts";

/**
 * One rank's share in a reduction: its value, the op, and where the result goes.
 *
 * A *vector* reduction applies a named op to arrays in the SIMD kernel, and can be cut into segments. Any other
 * combines whole values with a JavaScript function.
 */
export class Reduction {
  readonly op: number;
  /** What all ranks must agree on, with `op`. A user's op takes any values, so for it both are 0. */
  readonly operand: number = 0;
  readonly length: number = 0;
  readonly own: Packed;
  /** The element type of a vector reduction, or -1. */
  readonly vectorType: number = -1;
  private readonly apply: Binary<unknown> | undefined = undefined;

  constructor(
    value: unknown,
    op: unknown,
    private readonly into: TypedArray | undefined,
  ) {
    this.op = typeof op === "function" ? USER_OP : opNumber(op);
    const type = arrayType(value);
    if (this.op === USER_OP) {
      this.apply = op as Binary<unknown>;
      this.own = pack(value);
    } else if (type >= 0) {
      const array = value as TypedArray;
      if (this.op >= FIRST_BITWISE && (type === Type.Float32 || type === Type.Float64))
        throw refusal(this.op, typeName(type));
      if (into !== undefined && !fits(into, type, array.length)) throw misfit(into, type, array.length);
      this.vectorType = type;
      this.operand = type === Type.Buffer ? Type.Bytes : type;
      this.length = array.length;
      // Algorithms can work in place, but not into a shifted view of their input.
      this.own = into?.byteOffset === array.byteOffset ? array : apartFrom(into, array);
    } else {
      const isArray = Array.isArray(value);
      this.operand = isArray ? arrayOperand(this.op, value) : scalarOperand(this.op, value);
      if (isArray) this.length = value.length;
      if (this.operand === Type.Number + PLAIN_ARRAY && this.op < FIRST_BITWISE) {
        this.vectorType = Type.Float64;
        this.own = Float64Array.from(value as number[]);
      } else {
        this.apply = namedFunction(this.op, this.operand);
        this.own = pack(value);
      }
    }
  }

  get isVector(): boolean {
    return this.vectorType >= 0;
  }

  /** Whether ranks have to be combined in their order. */
  get isOrdered(): boolean {
    return this.op === USER_OP;
  }

  /** Whether what the algorithm ends with is the caller's result as it stands. */
  get needsNoFinish(): boolean {
    return this.isVector ? this.operand <= Type.Buffer : this.operand === Type.Number && this.into === undefined;
  }

  /** The array for a vector's result. */
  newTarget(): TypedArray | undefined {
    if (!this.isVector) return undefined;
    return (
      fitted(this.operand <= Type.Buffer ? this.into : undefined, this.vectorType, this.length) ?? this.newScratch()
    );
  }

  newScratch(length: number = this.length): TypedArray | undefined {
    return this.isVector ? freshArray(this.vectorType, length) : undefined;
  }

  /** Applies the function to copies, since a user's op may change its arguments. */
  combine(left: Packed, right: Packed): Packed {
    return pack(this.apply!(deliverCopy(left, undefined), deliverCopy(right, undefined)));
  }

  /** The caller's result. */
  finish(packed: Packed): unknown {
    if (this.isVector && this.operand > Type.Buffer) {
      if (this.into !== undefined) throw misfit(this.into, Type.Number, 0);
      return Array.from(packed as Float64Array);
    }
    // A user's op may return an array that it keeps for itself.
    return packed === this.own || this.isOrdered ? deliverCopy(packed, this.into) : deliver(packed, this.into);
  }
}

function arrayOperand(op: number, items: readonly unknown[]): number {
  const operand = items.length === 0 ? Type.Number : scalarOperand(op, items[0]);
  for (const item of items) if (scalarOperand(op, item) !== operand) throw refusal(op, "an array of mixed types");
  return operand + PLAIN_ARRAY;
}
