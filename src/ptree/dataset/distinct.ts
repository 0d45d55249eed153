import type { ByteColumn } from "../../parallel/index.ts";
import { slotBytes } from "../../table/builders/categories.ts";
import type { Engine } from "../engine.ts";

const FIRST_BITS = 10;
/** The kernel expects a separator before each cell, and our cells touch: each ends one byte after "the separator". */
const TRIM = -1;

export interface Distinct {
  /** For each cell, its place from 1 among the distinct ones. */
  readonly ids: Uint32Array;
  /** The distinct cells, as they first appear. */
  readonly cells: ByteColumn;
}

/** Finds equal cells with the hash table that the table reader uses. The results lie in the engine's arena. */
export function distinctCells(engine: Engine, { bytes, offsets }: ByteColumn): Distinct {
  const { arena, kernel } = engine;
  const rows = offsets.length - 1;
  const text = bytes.subarray(offsets[0], offsets[rows]);
  const shift = engine.hold(text) - offsets[0] - 1;
  const ends = arena.allocate(Uint32Array, rows + 1);
  for (let row = 0; row <= rows; row++) ends[row] = offsets[row] + shift;
  const ids = arena.allocate(Uint32Array, rows + 16).subarray(0, rows);
  const bounds = arena.allocate(Uint32Array, rows + 2).fill(0, 0, 1);
  const pool = arena.allocate(Uint8Array, text.length + 64);
  let bits = FIRST_BITS;
  let slots = engine.zeros(slotBytes(bits));
  for (let row = 0, count = 0; ; ) {
    const cells = [ends.byteOffset, 4, TRIM, row, rows, ids.byteOffset, 4] as const;
    row = kernel.encode(...cells, slots, bits, bounds.byteOffset, pool.byteOffset, text.length, count, 1 << (bits - 1));
    count = kernel.encodedCount();
    if (row === rows) return { ids, cells: { bytes: pool, offsets: bounds.subarray(0, count + 1) } };
    const larger = engine.zeros(slotBytes(bits + 2));
    kernel.rehash(slots, bits, larger, bits + 2);
    [slots, bits] = [larger, bits + 2];
  }
}
