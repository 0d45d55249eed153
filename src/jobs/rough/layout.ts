import type { Attribute } from "./decision-table.ts";

/** Where a column lies in a tuple. */
export interface Field {
  readonly offset: number;
  readonly bytes: number;
  /** Each byte holds 7 bits of the code under a set top bit. If not, there is one byte, which is the code. */
  readonly inDigits: boolean;
}

export const DIGIT_BITS = 7;
const VECTOR_BYTES = 16;

/**
 * A row as a string of bytes, in which a gap is all zeros and a known value has no zero. Two rows then agree in a column
 * exactly when they agree in each of its bytes, so kernels need know nothing of columns.
 */
export class Layout {
  readonly fields: readonly Field[];
  readonly stride: number;

  constructor(columns: readonly Attribute[]) {
    let end = 0;
    this.fields = columns.map(({ codes, labels }) => {
      const inDigits = codes.BYTES_PER_ELEMENT > 1;
      const bytes = inDigits ? Math.ceil((32 - Math.clz32(labels.length)) / DIGIT_BITS) : 1;
      end += bytes;
      return { offset: end - bytes, bytes, inDigits };
    });
    this.stride = Math.ceil(end / VECTOR_BYTES) * VECTOR_BYTES;
  }

  /** A tuple with 255 in the bytes of the columns, and 0 elsewhere. */
  mask(columns: Iterable<number>): Uint8Array {
    const mask = new Uint8Array(this.stride);
    for (const column of columns) {
      const { offset, bytes } = this.fields[column];
      mask.fill(255, offset, offset + bytes);
    }
    return mask;
  }
}

export function readCode(tuples: Uint8Array, start: number, { offset, bytes, inDigits }: Field): number {
  if (!inDigits) return tuples[start + offset];
  let code = 0;
  for (let i = 0; i < bytes; i++) code |= (tuples[start + offset + i] & 127) << (DIGIT_BITS * i);
  return code;
}

/** Writes a code that is not the gap. */
export function writeCode(tuple: Uint8Array, { offset, bytes, inDigits }: Field, code: number): void {
  for (let i = 0; i < bytes; i++) tuple[offset + i] = inDigits ? (code >> (DIGIT_BITS * i)) | 128 : code;
}
