// One scratch array that is kept between calls, since touching fresh memory costs more than reducing into it.
import { freshArray } from "../messaging/arrays.ts";
import { arrayType, type TypedArray } from "../messaging/values.ts";

let spare: TypedArray | undefined;

export function borrow(type: number, length: number): TypedArray {
  const kept = spare;
  spare = undefined;
  return kept?.length === length && arrayType(kept) === type ? kept : freshArray(type, length);
}

export function giveBack(array: TypedArray): void {
  spare = array;
}
