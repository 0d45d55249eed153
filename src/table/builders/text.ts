import type { TextColumn, WideColumn } from "../columns.ts";
import type { Spans } from "../spans.ts";
import { matcherOf, NOT_AVAILABLE } from "../values/gaps.ts";
import { readCell } from "../values/parse.ts";
import type { Spelling } from "../values/reading.ts";
import { cellAt } from "../vectors.ts";
import { Builder, Growing } from "./builder.ts";

/** What a shard holds besides gaps and NA. */
export type Neighbours = "nothing" | "codes" | "text";

function isCapital(byte: number): boolean {
  return byte >= 65 && byte <= 90;
}

export class TextBuilder extends Builder {
  private readonly bytes = new Growing(this.site, Uint8Array);
  private readonly offsets = new Growing(this.site, Uint32Array);

  override addSpans({ ends, stride, trim, rows, bytes }: Spans): void {
    const { space } = this.site;
    if (this.offsets.length === 0) this.offsets.append([0]);
    const offsets = space.staging.fit(4 * rows + bytes);
    const text = offsets + 4 * rows;
    const length = space.kernel.copyText(ends, stride, trim, rows, text, offsets, this.bytes.length);
    this.bytes.append(space.bytes.subarray(text, text + length));
    this.offsets.append(space.words.subarray(offsets / 4, offsets / 4 + rows));
  }

  neighbours(): Neighbours {
    const [bytes, offsets] = [this.bytes.filled(), this.offsets.filled()];
    const isMarker = matcherOf(bytes, [...this.gaps.always, NOT_AVAILABLE]);
    let found: Neighbours = "nothing";
    for (let row = 1; row < offsets.length; row++) {
      const start = offsets[row - 1];
      if (isMarker(start, offsets[row])) continue;
      if (offsets[row] - start !== 2 || !isCapital(bytes[start]) || !isCapital(bytes[start + 1])) return "text";
      found = "codes";
    }
    return found;
  }

  /** Takes the bytes of the markers out, and notes their rows as gaps. */
  finish(markers: readonly string[]): TextColumn {
    const bytes = this.bytes.filled();
    const offsets = this.offsets.length > 0 ? this.offsets.filled() : new Uint32Array(1);
    const gaps = new Uint8Array(offsets.length - 1);
    const isMarker = matcherOf(bytes, markers);
    let missing = 0;
    let removed = 0;
    for (let row = 0, start = 0; row < gaps.length; row++) {
      const end = offsets[row + 1];
      if (isMarker(start, end)) {
        gaps[row] = 1;
        missing++;
        removed += end - start;
      } else if (removed > 0) for (let at = start; at < end; at++) bytes[at - removed] = bytes[at];
      if (removed > 0) offsets[row + 1] = end - removed;
      start = end;
    }
    const kept = bytes.subarray(0, bytes.length - removed);
    return { kind: "text", type: "text", name: this.info.name, missing, bytes: kept, offsets, gaps };
  }
}

/** The numbers in a column of text, times 10^decimals, if they all fit in 64 bits. */
export function widen(column: TextColumn, decimals: number, spelling: Spelling): WideColumn | undefined {
  const { name, missing, gaps } = column;
  const values = new BigInt64Array(gaps.length);
  for (let row = 0; row < values.length; row++) {
    if (gaps[row]) continue;
    const text = cellAt(column, row) as string;
    const exact = /^-?\d{1,19}$/.test(text) ? { digits: text, exponent: 0 } : readCell(text, spelling).exact;
    if (!exact) return undefined;
    const value = BigInt(exact.digits + "0".repeat(decimals + exact.exponent));
    if (BigInt.asIntN(64, value) !== value) return undefined;
    values[row] = value;
  }
  return { kind: "wide", type: decimals > 0 ? "decimal" : "integer", name, missing, decimals, values, gaps };
}
