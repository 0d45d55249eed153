import { Arena } from "../kernels/arena.ts";
import kernel, { type Exports } from "../kernels/compiled/ptree.ts";
import { type Codes, codesFor } from "../table/index.ts";
import { ALL, type Chain, chain, type Expression, NOT, type Step } from "./expression.ts";
import { LEAF_BYTES, LEAF_ROWS, leavesFor, Slice } from "./slice.ts";

const KINDS = { chain: 0, and: 1, or: 2, xor: 3 } as const;
const STEP_BYTES = 24;
const OUTLINED = 4;
/** Up to this length, a map of bytes is applied in SIMD registers. */
const SHORT_MAP = 80;
/** Codes this short are counted without decoding them. */
const FEW_BITS = 5;
/** What the kernels use besides two leaves for each level of an expression: a leaf of decoded rows, at most. */
const SPARE_BYTES = 8 * LEAF_ROWS;
/** Enough for the largest expression, and for several arrays of a segment's rows. */
const WORKING_BYTES = 128 * 2 ** 20;

/** The rows of a segment from `from` up to `to`. */
export interface Rows {
  readonly from: number;
  readonly to: number;
}

export type WideCodes = Codes | BigUint64Array;

/** Runs the kernels on slices that lie in its arena. Arrays that it returns lie there too, and last until `rewind`. */
export class Engine {
  readonly arena: Arena;
  readonly kernel: Exports;
  readonly bytes: Uint8Array;
  private readonly words: Int32Array;

  /** `bytes` is what the caller will reserve for itself. */
  constructor(bytes: number) {
    this.arena = new Arena(bytes + WORKING_BYTES);
    this.kernel = this.arena.load(kernel);
    this.bytes = new Uint8Array(this.arena.buffer);
    this.words = new Int32Array(this.arena.buffer);
    this.kernel.setUp(this.arena.reserve(2 * LEAF_BYTES));
  }

  /** Gives back, once `work` is done, all that it reserved. */
  borrow<Result>(work: () => Result): Result {
    const mark = this.arena.mark();
    try {
      return work();
    } finally {
      this.arena.rewind(mark);
    }
  }

  zeros(bytes: number): number {
    const address = this.arena.reserve(bytes);
    this.bytes.fill(0, address, address + bytes);
    return address;
  }

  /** The address of an array, which is copied into the arena unless it is there. Kernels may write a little past it. */
  hold({ buffer, byteOffset, byteLength }: ArrayBufferView): number {
    if (buffer === this.arena.buffer) return byteOffset;
    const address = this.arena.reserve(byteLength + 64);
    this.bytes.set(new Uint8Array(buffer, byteOffset, byteLength), address);
    return address;
  }

  /** False if the masks above the leaves settle the expression, so that no slice need be in the arena. */
  needsLeaves(expression: Expression, { from, to }: Rows): boolean {
    return this.run(expression, (node) => Boolean(this.kernel.needsLeaves(node, from, to)));
  }

  count(expression: Expression, { from, to }: Rows): number {
    return this.run(expression, (node, spare) => this.kernel.count(node, from, to, spare));
  }

  /** A plain bitmap, which starts at the segment's first row. */
  select(expression: Expression, { from, to }: Rows): number {
    const bitmap = this.zeros(leavesFor(to) * LEAF_BYTES);
    this.run(expression, (node, spare) => this.kernel.select(bitmap, node, from, to, spare));
    return bitmap;
  }

  /** The selected rows, each plus `offset`. */
  list(expression: Expression, rows: Rows, offset: number): Uint32Array {
    const found = this.arena.allocate(Uint32Array, rows.to - rows.from);
    const bytes = leavesFor(rows.to) * LEAF_BYTES;
    return found.subarray(0, this.kernel.listOnes(found.byteOffset, this.select(expression, rows), bytes, offset));
  }

  /** How many selected rows have each code. `bits` start with the lowest. */
  tally(bits: readonly Step[], expression: Expression, { from, to }: Rows): Uint32Array {
    const counts = this.arena.allocate(Uint32Array, 2 ** bits.length).fill(0);
    const code = this.writeChain(chain(bits));
    this.run(expression, (node, spare) => this.kernel.tally(counts.byteOffset, code, node, from, to, spare));
    return counts;
  }

  /** For each code, something other than 0 if a row has it. */
  marks(bits: readonly Step[], rows: Rows): Uint8Array | Uint32Array {
    if (bits.length <= FEW_BITS) return this.tally(bits, ALL, rows);
    const marks = this.arena.allocate(Uint8Array, 2 ** bits.length).fill(0);
    const codes = this.decode(bits, rows);
    this.kernel.mark(marks.byteOffset, codes.byteOffset, codes.BYTES_PER_ELEMENT, codes.length);
    return marks;
  }

  /** Each row's code, in the narrowest array. `bits` start with the lowest. */
  decode(bits: readonly Step[], { from, to }: Rows): WideCodes {
    const type = bits.length > 32 ? BigUint64Array : codesFor(2 ** bits.length - 1);
    const width = type.BYTES_PER_ELEMENT;
    const [first, end] = [Math.floor(from / LEAF_ROWS), leavesFor(to)];
    const out = this.arena.reserve((end - first) * LEAF_ROWS * width + 64);
    this.run(chain(bits), (node, spare) => this.kernel.unslice(out, width, node, first, end, spare));
    return new type(this.arena.buffer, out + (from % LEAF_ROWS) * width, to - from);
  }

  /** map[code] for each code. */
  recode(codes: Codes, map: Codes): Codes {
    const [from, table] = [this.hold(codes), this.hold(map)];
    const out = this.arena.reserve(codes.length * map.BYTES_PER_ELEMENT + 64);
    const [size, mapSize] = [codes.BYTES_PER_ELEMENT, map.BYTES_PER_ELEMENT];
    if (size * mapSize === 1 && map.length <= SHORT_MAP)
      this.kernel.lookUpBytes(out, from, codes.length, table, map.length);
    else this.kernel.recode(from, size, out, mapSize, codes.length, table, map.length);
    return new (codesFor(256 ** map.BYTES_PER_ELEMENT - 1))(this.arena.buffer, out, codes.length);
  }

  /** The slices of a segment's codes, top bit first. */
  slice(codes: WideCodes, bits: number): Slice[] {
    const rows = codes.length;
    const stride = leavesFor(rows) * LEAF_BYTES;
    const out = this.arena.reserve(bits * stride);
    this.borrow(() => {
      const source = this.hold(codes);
      this.kernel.slice(out, stride, source, codes.BYTES_PER_ELEMENT, rows, bits, this.arena.reserve(SPARE_BYTES));
    });
    return Array.from({ length: bits }, (_, index) => this.prune(out + (bits - 1 - index) * stride, rows));
  }

  /** Makes a slice of a plain bitmap, in place. */
  prune(bitmap: number, rows: number): Slice {
    return this.borrow(() => {
      const masks = this.arena.allocate(Int32Array, 4);
      const rootCount = this.kernel.prune(masks.byteOffset, bitmap, rows);
      const slice = new Slice([masks[0], masks[1], masks[2], masks[3]], rootCount, rows);
      slice.address = bitmap;
      return slice;
    });
  }

  /** Notes that a slice's leaves are now at `address`, with `slice.room` bytes to themselves. */
  settle(slice: Slice, address: number): void {
    slice.address = address;
    slice.outlined = slice.rareBit ?? -1;
    if (slice.outlined >= 0) this.kernel.outline(address, slice.mixedLeaves, slice.outlined === 1);
  }

  leavesOf(slice: Slice): Uint8Array {
    return this.bytes.subarray(slice.address, slice.address + slice.byteLength);
  }

  private run<Result>(expression: Expression, call: (node: number, spare: number) => Result): Result {
    const spareBytes = SPARE_BYTES + 2 * LEAF_BYTES * expression.depth + 4 * expression.size;
    return this.borrow(() => call(this.write(expression), this.arena.reserve(spareBytes)));
  }

  private write(expression: Expression): number {
    if (expression.kind === "chain") return this.writeChain(expression);
    const { operands } = expression;
    const node = this.arena.reserve(8 + 4 * operands.length, 8);
    const at = node / 4;
    this.words[at] = KINDS[expression.kind];
    this.words[at + 1] = operands.length;
    for (let index = 0; index < operands.length; index++) this.words[at + 2 + index] = this.write(operands[index]);
    return node;
  }

  private writeChain({ steps }: Chain): number {
    const { words } = this;
    const node = this.arena.reserve(8 + STEP_BYTES * steps.length, 8);
    let at = node / 4;
    words[at++] = KINDS.chain;
    words[at++] = steps.length;
    for (const { slice, flags } of steps) {
      for (let word = 0; word < 4; word++) words[at++] = slice.masks[word];
      words[at++] = slice.address;
      words[at++] = slice.outlined === ((flags & NOT) ^ 1) ? flags | OUTLINED : flags;
    }
    return node;
  }
}
