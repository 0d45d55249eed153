// Making, comparing and filling the typed arrays that results end up in.
import { TuttiError } from "../control/errors.ts";
import {
  ARRAY_TYPES,
  arrayType,
  ELEMENT_SHIFT,
  type Packed,
  Type,
  type TypedArray,
  typeName,
  typeOf,
  unpack,
} from "./values.ts";

/** Below this, zeroing is cheaper than the call that avoids it. */
const SMALLEST_UNZEROED_BYTES = 4096;

/** An array of its own for a payload, with arbitrary contents. Encoded types get a Buffer. */
export function freshArray(type: number, length: number): TypedArray {
  try {
    return allocate(type, length);
  } catch (cause) {
    throw new TuttiError("ERR_TUTTI_LIMIT", `there is no memory for a ${typeName(type)} of length ${length}`, {
      cause,
    });
  }
}

function allocate(type: number, length: number): TypedArray {
  if (type > Type.Buffer) return Buffer.allocUnsafe(length);
  if (type === Type.Buffer) return Buffer.allocUnsafeSlow(length);
  const bytes = length * (1 << ELEMENT_SHIFT[type]);
  if (bytes < SMALLEST_UNZEROED_BYTES) return new ARRAY_TYPES[type](length);
  return new ARRAY_TYPES[type](Buffer.allocUnsafeSlow(bytes).buffer);
}

/** Copies between arrays that are known to have the same type, which the compiler cannot see. */
export function copyArray(target: TypedArray, source: TypedArray, offset: number = 0): void {
  (target as Float64Array).set(source as Float64Array, offset);
}

export function cloneArray(array: TypedArray): TypedArray {
  const copy = freshArray(arrayType(array), array.length);
  copyArray(copy, array);
  return copy;
}

const withoutBuffer = (type: number): number => (type === Type.Buffer ? Type.Bytes : type);

export function fits(into: TypedArray, type: number, length: number): boolean {
  return into.length >= length && withoutBuffer(arrayType(into)) === withoutBuffer(type);
}

/** The part of `into` that an array of this type and length would fill, if it can take one. */
export function fitted(into: TypedArray | undefined, type: number, length: number): TypedArray | undefined {
  if (into === undefined || !fits(into, type, length)) return undefined;
  return into.length === length ? into : into.subarray(0, length);
}

export function misfit(into: TypedArray, type: number, length: number): TuttiError {
  const value = type <= Type.Buffer ? `${typeName(type)}[${length}]` : typeName(type);
  const given = `${typeName(arrayType(into))}[${into.length}]`;
  return new TuttiError("ERR_TUTTI_INTO", `"into" is ${given}, which cannot hold the result, ${value}`);
}

export function overlap(a: TypedArray, b: TypedArray): boolean {
  return (
    a.buffer === b.buffer && a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength
  );
}

/** The value, or a copy of it if filling `into` would change it. */
export function apartFrom<Value>(into: TypedArray | undefined, value: Value): Value {
  const exposed = into !== undefined && arrayType(value) >= 0 && overlap(value as TypedArray, into);
  return exposed ? (cloneArray(value as TypedArray) as Value) : value;
}

/** What the caller gets for a value that belongs to nobody else: the value, or the part of `into` that holds it. */
export function deliver(packed: Packed, into: TypedArray | undefined): unknown {
  if (into === undefined) return unpack(packed);
  if (packed === into) return into;
  if (!ArrayBuffer.isView(packed)) throw misfit(into, typeOf(packed), 0);
  const target = fitted(into, arrayType(packed), packed.length);
  if (target === undefined) throw misfit(into, arrayType(packed), packed.length);
  // Finding out whether the two are the same memory costs more than copying a short array.
  const inPlace = packed.length > 256 && target.byteOffset === packed.byteOffset && target.buffer === packed.buffer;
  if (!inPlace) copyArray(target, packed);
  return target;
}

/** Like `deliver`, for a value that is still somebody's input. */
export function deliverCopy(packed: Packed, into: TypedArray | undefined): unknown {
  return into === undefined && ArrayBuffer.isView(packed) ? cloneArray(packed) : deliver(packed, into);
}
