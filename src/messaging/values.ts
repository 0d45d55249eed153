// The kinds of value that a message can carry, and the form in which each travels.
import { decodeClone, encodeClone, isExactInJson } from "./encoding.ts";

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

interface ArrayConstructor {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset?: number, length?: number): TypedArray;
  new (length: number): TypedArray;
}

/** A value's type on the wire is its place in this list, or one of the constants below. */
export const ARRAY_TYPES: readonly ArrayConstructor[] = [
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
  Float32Array,
  Float64Array,
  Uint8ClampedArray,
];
export const BYTES = 1;
export const FLOAT32 = 8;
export const FLOAT64 = 9;
export const CLAMPED = 10;
export const BUFFER = 11;
export const NUMBER = 12;
export const NOTHING = 13;
export const JSON_TEXT = 14;
export const CLONE = 15;
/** Bytes that a collective sends for its own purposes, and that no value can be mistaken for. */
export const INTERNAL = 16;

/** The binary logarithm of each type's element size. */
export const ELEMENT_SHIFT = Uint8Array.of(0, 0, 1, 1, 2, 2, 3, 3, 2, 3, 0, 0, 3, 0, 0, 0, 0);

/** A value that has been turned into bytes. */
export class Encoded {
  constructor(
    readonly type: number,
    readonly bytes: Buffer,
  ) {}
}

/** A value that is ready to be sent, or passed on without being decoded. */
export type Packed = TypedArray | number | undefined | Encoded;

/** The type of a typed array, or -1 for anything else. */
export function arrayType(value: unknown): number {
  if (!ArrayBuffer.isView(value)) return -1;
  // The tag, unlike `instanceof`, also knows arrays from another realm.
  switch ((value as TypedArray)[Symbol.toStringTag]) {
    case "Float64Array":
      return FLOAT64;
    case "Uint8Array":
      return value instanceof Buffer ? BUFFER : BYTES;
    case "Int32Array":
      return 4;
    case "Float32Array":
      return FLOAT32;
    case "Uint32Array":
      return 5;
    default:
      return ARRAY_TYPES.findIndex(({ name }) => name === (value as TypedArray)[Symbol.toStringTag]);
  }
}

export function typeOf(packed: Packed): number {
  if (typeof packed === "number") return NUMBER;
  if (packed === undefined) return NOTHING;
  return ArrayBuffer.isView(packed) ? arrayType(packed) : packed.type;
}

export function typeName(type: number): string {
  if (type <= CLAMPED) return ARRAY_TYPES[type].name;
  return { [BUFFER]: "Buffer", [NUMBER]: "number", [NOTHING]: "undefined" }[type] ?? "serialised value";
}

/** The array that holds a packed value's payload. */
export function payloadOf(packed: TypedArray | Encoded): TypedArray {
  return ArrayBuffer.isView(packed) ? packed : packed.bytes;
}

export function byteSize(packed: Packed): number {
  if (typeof packed === "number") return 8;
  return packed === undefined ? 0 : payloadOf(packed).byteLength;
}

/** The reverse of `payloadOf`. The payload of an encoded type is a Buffer. */
export function fromPayload(type: number, payload: TypedArray): Packed {
  return type <= BUFFER ? payload : new Encoded(type, payload as Buffer);
}

export function pack(value: unknown): Packed {
  if (typeof value === "number" || value === undefined || arrayType(value) >= 0) return value as Packed;
  return isExactInJson(value)
    ? new Encoded(JSON_TEXT, Buffer.from(JSON.stringify(value)))
    : new Encoded(CLONE, encodeClone(value));
}

export function unpack(packed: Packed): unknown {
  if (!(packed instanceof Encoded)) return packed;
  return packed.type === JSON_TEXT ? JSON.parse(packed.bytes.toString()) : decodeClone(packed.bytes);
}
