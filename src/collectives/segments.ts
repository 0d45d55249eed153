import type { TypedArray } from "../messaging/values.ts";
import { limits } from "./selection.ts";

/** Views that cover the array in order. Arrays of one type and length are cut alike. */
export function segmentsOf(array: TypedArray, bytes: number = limits.segmentBytes): TypedArray[] {
  const step = Math.ceil(bytes / array.BYTES_PER_ELEMENT);
  return Array.from({ length: Math.ceil(array.length / step) }, (_, index) =>
    array.subarray(index * step, (index + 1) * step),
  );
}
