import readKernel, { type Exports } from "../kernels/compiled/table-read.ts";
import type { TextColumn } from "./columns.ts";
import { Region, Workspace } from "./workspace.ts";

/**
 * One column of a block of text that lies in a ReadSpace, good until the next block. Cell i lies between the
 * separators whose addresses are stored at `ends + i * stride` and 4 bytes on, less `trim` bytes at its end.
 */
export interface Spans {
  readonly kind: "spans";
  readonly ends: number;
  readonly stride: number;
  readonly trim: number;
  readonly rows: number;
  /** At least the length of all the cells. */
  readonly bytes: number;
}

/** Stands for a gap in sources that tell one from empty text. No UTF-8 holds this byte. */
export const NULL_BYTE = 0xff;

/** The memory of one read, which its feeder and its builders share. */
export class ReadSpace extends Workspace<Exports> {
  /** Where a kernel leaves its results, to be copied out at once. */
  readonly staging = new Region(this);
  private readonly cellText = new Region(this);
  private readonly cellEnds = new Region(this);

  constructor() {
    super(readKernel);
    this.kernel.setPowersOfTen(this.reserve(23 * 8));
  }

  text(start: number, end: number): string | null {
    return end === start + 1 && this.bytes[start] === NULL_BYTE ? null : this.bytes.toString("utf8", start, end);
  }

  cell({ ends, stride, trim }: Spans, row: number): string | null {
    const entry = (ends + row * stride) / 4;
    return this.text(this.words[entry] + 1, this.words[entry + 1] - trim);
  }

  spansOfText({ bytes, offsets, gaps }: TextColumn, from: number, to: number): Spans {
    const length = offsets[to] - offsets[from];
    const gap = this.cellText.fit(1 + length);
    const ends = this.cellEnds.fit(8 * (to - from));
    const base = gap + 1 - offsets[from];
    const { words } = this;
    this.bytes[gap] = NULL_BYTE;
    this.bytes.set(bytes.subarray(offsets[from], offsets[to]), gap + 1);
    for (let row = from, entry = ends / 4; row < to; row++) {
      words[entry++] = gaps[row] ? gap - 1 : base + offsets[row] - 1;
      words[entry++] = gaps[row] ? gap + 1 : base + offsets[row + 1];
    }
    return { kind: "spans", ends, stride: 8, trim: 0, rows: to - from, bytes: length + to - from };
  }

  spansOf(cells: readonly (string | null)[]): Spans {
    let most = 0;
    for (const cell of cells) most += 3 * (cell?.length ?? 1) + 1;
    const start = this.cellText.fit(most);
    const ends = this.cellEnds.fit(4 * (cells.length + 1));
    const { bytes, words } = this;
    let at = start;
    let entry = ends / 4;
    words[entry] = start - 1;
    for (const cell of cells) {
      if (cell === null) bytes[at++] = NULL_BYTE;
      else at += writeText(bytes, at, cell);
      words[++entry] = at++;
    }
    return { kind: "spans", ends, stride: 4, trim: 0, rows: cells.length, bytes: at - start };
  }
}

/** Writes UTF-8 and returns its length. For short ASCII a loop is several times as fast as the native call. */
export function writeText(bytes: Buffer, at: number, text: string): number {
  if (text.length > 32) return bytes.write(text, at);
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit > 127) return bytes.write(text, at);
    bytes[at + index] = unit;
  }
  return text.length;
}
