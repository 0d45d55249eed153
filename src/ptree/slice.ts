/** The rows of a leaf, which is a plain block of bits for the SIMD kernels. */
export const LEAF_ROWS = 8192;
export const LEAF_BYTES = LEAF_ROWS / 8;
/** The rows under one node of a tree: a 64-bit word says which of its leaves are mixed, and another which are all 1. */
export const SEGMENT_ROWS = 64 * LEAF_ROWS;

/** A slice is sparse if one of its bits is in fewer than this part of its rows. Most of its words then lack that bit. */
const SPARSE = 1 / 48;
const OUTLINE_BYTES = LEAF_BYTES / 64;

export function leavesFor(rows: number): number {
  return Math.ceil(rows / LEAF_ROWS);
}

function countBits(word: number): number {
  let count = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) count++;
  return count;
}

/** One bit of each row of a segment. Only its mixed leaves take up room. */
export class Slice {
  /** Where the mixed leaves are in the engine's arena, or 0 while they are elsewhere. */
  address = 0;
  /** Fetches the mixed leaves of a slice that is not always in the arena. */
  load?: (into: Uint8Array) => Promise<void> | void;
  readonly mixedLeaves: number;
  /** The rare bit of a sparse slice, once the words that have it are outlined after its leaves; else -1. */
  outlined = -1;

  constructor(
    /** The mixed leaves and then the full ones, as two words each. */
    readonly masks: readonly [number, number, number, number],
    readonly rootCount: number,
    readonly rows: number,
  ) {
    this.mixedLeaves = countBits(masks[0]) + countBits(masks[1]);
  }

  get rareBit(): 0 | 1 | undefined {
    return this.rootCount < SPARSE * this.rows ? 1 : this.rootCount > (1 - SPARSE) * this.rows ? 0 : undefined;
  }

  /** What it takes in the arena, in whole cache lines. */
  get room(): number {
    const outline = this.rareBit === undefined ? 0 : Math.ceil((this.mixedLeaves * OUTLINE_BYTES) / 64) * 64;
    return this.mixedLeaves * LEAF_BYTES + outline;
  }

  get isAbsent(): boolean {
    return this.address === 0 && this.mixedLeaves > 0;
  }

  /** The bytes of the mixed leaves, less the padding after the last row. */
  get byteLength(): number {
    const last = leavesFor(this.rows) - 1;
    const padding = (last + 1) * LEAF_BYTES - Math.ceil(this.rows / 8);
    return this.mixedLeaves * LEAF_BYTES - ((this.masks[last >> 5] >>> (last & 31)) & 1) * padding;
  }
}
