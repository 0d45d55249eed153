// The kinds of value that a message can carry, and the form in which each travels.
import { decodeClone, encodeClone } from "./clone.ts";
import { decodePlain, encodePlain } from "./plain.ts";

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

/** A value's type on the wire is its place in this list, or one of the others in `Type`. */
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

export enum Type {
  Bytes = 1,
  Float32 = 8,
  Float64 = 9,
  Clamped = 10,
  Buffer = 11,
  Number = 12,
  Nothing = 13,
  Plain = 14,
  Clone = 15,
  /** Bytes that a collective sends for its own purposes, and that no value can be mistaken for. */
  Internal = 16,
}

/** The binary logarithm of each type's element size. */
export const ELEMENT_SHIFT = Uint8Array.of(0, 0, 1, 1, 2, 2, 3, 3, 2, 3, 0, 0, 3, 0, 0, 0, 0);

/** A value that has been turned into bytes. */
export class Encoded {
  constructor(
    readonly type: number,
    readonly bytes: Uint8Array,
  ) {}
}

/** A value that is ready to be sent, or passed on without being decoded. */
export type Packed = TypedArray | number | undefined | Encoded;

/** The type of a typed array, or -1 for anything else. */
export function arrayType(value: unknown): number {
  if (value instanceof Float64Array) return Type.Float64;
  return ArrayBuffer.isView(value) ? viewType(value) : -1;
}

function viewType(value: ArrayBufferView): number {
  // The tag, unlike `instanceof`, also knows arrays from another realm.
  switch ((value as TypedArray)[Symbol.toStringTag]) {
    case "Float64Array":
      return Type.Float64;
    case "Uint8Array":
      return value instanceof Buffer ? Type.Buffer : Type.Bytes;
    case "Int32Array":
      return 4;
    case "Float32Array":
      return Type.Float32;
    case "Uint32Array":
      return 5;
    default:
      return ARRAY_TYPES.findIndex(({ name }) => name === (value as TypedArray)[Symbol.toStringTag]);
  }
}

export function typeOf(packed: Packed): number {
  if (typeof packed === "number") return Type.Number;
  if (packed === undefined) return Type.Nothing;
  return ArrayBuffer.isView(packed) ? arrayType(packed) : packed.type;
}

export function typeName(type: number): string {
  if (type <= Type.Clamped) return ARRAY_TYPES[type].name;
  return { [Type.Buffer]: "Buffer", [Type.Number]: "number", [Type.Nothing]: "undefined" }[type] ?? "serialised value";
}

/** The array that holds a packed value's payload. */
export function payloadOf(packed: TypedArray | Encoded): TypedArray {
  return ArrayBuffer.isView(packed) ? packed : packed.bytes;
}

export function byteSize(packed: Packed): number {
  if (typeof packed === "number") return 8;
  return packed === undefined ? 0 : payloadOf(packed).byteLength;
}

/** The reverse of `payloadOf`. */
export function fromPayload(type: number, payload: TypedArray): Packed {
  return type <= Type.Buffer ? payload : new Encoded(type, payload as Uint8Array);
}

export function pack(value: unknown): Packed {
  if (typeof value === "number" || value === undefined || arrayType(value) >= 0) return value as Packed;
  const plain = encodePlain(value);
  return plain === undefined ? new Encoded(Type.Clone, encodeClone(value)) : new Encoded(Type.Plain, plain);
}

export function unpack(packed: Packed): unknown {
  if (typeof packed !== "object" || ArrayBuffer.isView(packed)) return packed;
  return packed.type === Type.Plain ? decodePlain(packed.bytes) : decodeClone(packed.bytes);
}
