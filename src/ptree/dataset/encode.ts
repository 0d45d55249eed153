// Turns the rows of one segment into its bytes. Equal rows give equal bytes, on any rank.
import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { TuttiError } from "../../control/errors.ts";
import type { ByteColumn } from "../../parallel/index.ts";
import { lengthOf, type NumberColumn, type TextColumn, type WideColumn } from "../../table/index.ts";
import { powerOfTen } from "../decimal.ts";
import { Engine, type WideCodes } from "../engine.ts";
import { SEGMENT_ROWS } from "../slice.ts";
import type { SegmentEntry } from "./catalog.ts";
import type { Values } from "./columns.ts";
import { type Coding, type EncodedColumn, layOut, MAX_SCALE } from "./directory.ts";
import { distinctCells } from "./distinct.ts";

/** Whole numbers below this are their own codes, so that the slices of a pixel or a count are its true bits. */
const PLAIN_LIMIT = 2n ** 16n;
const MAX_TEXT_BYTES = 2 ** 30;
const NO_DICTIONARY = new Uint8Array();

export interface EncodedSegment {
  readonly entry: Omit<SegmentEntry, "offset">;
  readonly bytes: Uint8Array;
}

/** Keeps its memory from one segment to the next. */
export class SegmentEncoder {
  private readonly engine = new Engine(3 * MAX_TEXT_BYTES);

  encode(columns: readonly Values[]): EncodedSegment {
    const parts = layOut(columns.map((column) => this.engine.borrow(() => this.column(column))));
    const bytes = Buffer.concat(parts);
    const id = createHash("sha256").update(bytes).digest("hex").slice(0, 32);
    const directory = { directoryLength: parts[0].length, directoryChecksum: crc32(parts[0]) };
    return { bytes, entry: { id, rows: lengthOf(columns[0]), length: bytes.length, ...directory } };
  }

  private column(column: Values): EncodedColumn {
    return column.kind === "text"
      ? this.text(column)
      : column.kind === "wide"
        ? this.wide(column)
        : this.numbers(column);
  }

  private numbers({ values, type, decimals }: NumberColumn): EncodedColumn {
    const { arena, kernel } = this.engine;
    const keys = arena.allocate(BigUint64Array, values.length);
    const gaps = arena.allocate(Uint8Array, values.length);
    const arrays = [keys.byteOffset, gaps.byteOffset, this.engine.hold(values), values.length] as const;
    // Times count milliseconds, and their decimals are those of seconds.
    const scale = Math.min(type === "decimal" ? decimals : Math.max(0, decimals - 3), MAX_SCALE);
    // Up to 2^52, no two keys give the same double, so a key is also the decimal that its double prints as.
    const limit = scale === 0 ? 2 ** 53 : 2 ** 52;
    if (kernel.scaleNumbers(...arrays, powerOfTen(scale), limit)) return this.keys("scaled", scale, keys, gaps);
    kernel.orderNumbers(...arrays);
    return this.keys("float", 0, keys, gaps);
  }

  private wide({ values, gaps, decimals }: WideColumn): EncodedColumn {
    const keys = new BigUint64Array(this.engine.arena.buffer, this.engine.hold(values), values.length);
    return this.keys("scaled", decimals, keys, gaps);
  }

  private keys(encoding: Coding["encoding"], scale: number, keys: BigUint64Array, gaps: Uint8Array): EncodedColumn {
    const { arena, kernel } = this.engine;
    const arrays = [keys.byteOffset, this.engine.hold(gaps), keys.length] as const;
    const survey = arena.allocate(BigInt64Array, 3);
    kernel.surveyKeys(survey.byteOffset, ...arrays);
    const [least, most] = survey[0] <= survey[1] ? survey : [0n, 0n];
    const plain = scale === 0 && least >= 0n && most < PLAIN_LIMIT;
    const [base, step] = plain ? [0n, 1n] : [least, BigInt.asUintN(64, survey[2]) || 1n];
    kernel.keysToCodes(...arrays, base, step);
    const coding = { encoding, scale, base, step, lowest: (least - base) / step, highest: (most - base) / step };
    return this.sliced(coding, keys, gaps, NO_DICTIONARY);
  }

  private text(column: TextColumn): EncodedColumn {
    const { engine } = this;
    const { gaps, offsets, name } = column;
    if (offsets[gaps.length] - offsets[0] > MAX_TEXT_BYTES) {
      const limit = `${MAX_TEXT_BYTES / 2 ** 30} GiB of text in ${SEGMENT_ROWS} consecutive rows`;
      throw new TuttiError("ERR_TUTTI_LIMIT", `column ${name} has over ${limit}`);
    }
    const { ids, cells } = distinctCells(engine, column);
    const count = cells.offsets.length - 1;
    const order = engine.arena.allocate(Uint32Array, count);
    const spare = engine.arena.reserve(24 * count + 16);
    engine.kernel.sortLabels(order.byteOffset, cells.bytes.byteOffset, cells.offsets.byteOffset, count, spare);
    // Gaps have no bytes, so they were taken for the empty label. It sorts first, and stays only if a row has it.
    const labels = gaps.includes(1) && !hasEmptyText(column) ? order.subarray(1) : order;
    const codeOf = new Uint32Array(count + 1);
    for (let code = 0; code < labels.length; code++) codeOf[labels[code] + 1] = code;
    const dictionary = labels.length > 0 ? this.dictionary(cells, labels) : NO_DICTIONARY;
    const highest = BigInt(Math.max(0, labels.length - 1));
    const coding = { encoding: "dictionary", scale: 0, base: 0n, step: 1n, lowest: 0n, highest } as const;
    return this.sliced(coding, engine.recode(ids, codeOf), gaps, dictionary);
  }

  /** The block of the labels that are these rows of `cells`, which lie in the arena. */
  private dictionary({ bytes, offsets }: ByteColumn, rows: Uint32Array): Uint8Array {
    const { arena, kernel } = this.engine;
    const spans = arena.allocate(Uint32Array, 2 * rows.length);
    for (let label = 0; label < rows.length; label++) {
      spans[2 * label] = bytes.byteOffset + offsets[rows[label]] - 1;
      spans[2 * label + 1] = bytes.byteOffset + offsets[rows[label] + 1];
    }
    const head = 4 * (rows.length + 1);
    const block = arena.allocate(Uint8Array, head + offsets.at(-1)! + 16).fill(0, 0, 4);
    const length = kernel.copyText(
      spans.byteOffset,
      8,
      0,
      rows.length,
      block.byteOffset + head,
      block.byteOffset + 4,
      0,
    );
    return block.slice(0, head + length);
  }

  private sliced(coding: Coding, codes: WideCodes, gaps: Uint8Array, dictionary: Uint8Array): EncodedColumn {
    const { engine } = this;
    const bits = coding.highest === 0n ? 0 : coding.highest.toString(2).length;
    const slices = [...engine.slice(gaps, 1), ...engine.slice(codes, bits)];
    return {
      ...coding,
      dictionary,
      slices: slices.map((slice) => ({ slice, leaves: engine.leavesOf(slice).slice() })),
    };
  }
}

function hasEmptyText({ gaps, offsets }: TextColumn): boolean {
  for (let row = 0; row < gaps.length; row++) if (offsets[row] === offsets[row + 1] && !gaps[row]) return true;
  return false;
}
