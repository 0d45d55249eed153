import type { NamedOp } from "../collectives/ops.ts";
import type { TypedArray } from "../messaging/values.ts";

export type { NamedOp, TypedArray };

/** An associative function on whole values. It is applied in rank order, and may change its arguments. */
export type UserOp<Value> = (left: Value, right: Value) => Value;

/** What the named ops apply to. */
export type Reducible =
  number | bigint | boolean | TypedArray | readonly number[] | readonly bigint[] | readonly boolean[];

/** The result of a named op: the sum of `1`s is a `number`. */
export type Reduced<Value> = Value extends number
  ? number
  : Value extends bigint
    ? bigint
    : Value extends boolean
      ? boolean
      : Value extends readonly (infer Item)[]
        ? Reduced<Item>[]
        : Value;

/** A rank, or `null` for nobody: sending to it does nothing, and receiving from it gives `undefined`. */
export type Peer = number | null;

export interface TagOption {
  /** From 0 to 2^31 − 1. The default is 0. */
  readonly tag?: number;
}

export interface RootOption {
  /** The default is 0. */
  readonly root?: number;
}

export interface IntoOption<Target> {
  /** Where to put the result, instead of in a fresh array. It may be the input. */
  readonly into?: Target;
}

export interface SignalOption {
  /** Withdraws the call, unless a message has matched it already. */
  readonly signal?: AbortSignal;
}

/** What is left out matches anything. */
export interface MatchOptions extends SignalOption {
  readonly source?: number;
  readonly tag?: number;
}

export interface Received<Value> {
  readonly value: Value;
  readonly source: number;
  readonly tag: number;
}

/** `into` is always a typed array, and tells the compiler the result's type. */
export type ArrayOf<Value> = Value & TypedArray;

export interface GridOptions {
  /** Whether each axis wraps around, or all of them. The default is none. */
  readonly periodic?: boolean | readonly boolean[];
}

/** Such as `Float64Array`. */
export interface ArrayClass<Instance> {
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): Instance;
}
