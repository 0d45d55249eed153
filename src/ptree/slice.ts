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
  const pairs = word - ((word >>> 1) & 0x55555555);
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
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

  /** Whether some bits could give these masks and this root count. */
  get isPossible(): boolean {
    const { masks, rows, mixedLeaves, rootCount } = this;
    const leaves = leavesFor(rows);
    const [low, high] = [masks[0] | masks[2], masks[1] | masks[3]];
    const reach = high === 0 ? 32 - Math.clz32(low) : 64 - Math.clz32(high);
    if (reach > leaves || masks[0] & masks[2] || masks[1] & masks[3]) return false;
    const [mixed, full] = [this.rowsUnder(0), this.rowsUnder(2)];
    return rootCount >= full + mixedLeaves && rootCount <= full + mixed - mixedLeaves;
  }

  get isAbsent(): boolean {
    return this.address === 0 && this.mixedLeaves > 0;
  }

  /** The bytes of the mixed leaves, less the padding after the last row. */
  get byteLength(): number {
    return Math.ceil(this.rowsUnder(0) / 8);
  }

  /** The rows in the leaves of the mask that starts at this word. */
  private rowsUnder(word: 0 | 2): number {
    const { masks, rows } = this;
    const last = leavesFor(rows) - 1;
    const hasLast = (masks[word + (last >> 5)] >>> (last & 31)) & 1;
    return (countBits(masks[word]) + countBits(masks[word + 1]) - hasLast * (last + 1)) * LEAF_ROWS + hasLast * rows;
  }
}
