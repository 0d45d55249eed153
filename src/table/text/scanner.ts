import { isUtf8 } from "node:buffer";
import type { ReadSpace, Spans } from "../spans.ts";
import { counted } from "../values/format.ts";
import { Region } from "../workspace.ts";
import { BED_CELLS, CR, type Layout, LF, MAX_ROW_BYTES, STYLES, WRONG_WIDTH } from "./dialect.ts";
import type { ByteReader, TextSource } from "./source.ts";

/** A block and its list of separators stay in the second-level cache while each column is taken from them. */
const BLOCK_BYTES = 128 * 1024;
/** Each column costs a call for each block, so wide tables get longer ones. */
const BLOCK_BYTES_PER_COLUMN = 512;
/** A window that has grown for one long row needs no more room for cells than this. */
const MAX_BLOCK_CELLS = 2 ** 24;

/** Whole rows, good until the scanner is next used. */
export interface Block {
  readonly rows: number;
  /** The first line, counted from where the scanner started. */
  readonly line: number;
  /** Each row's distance from that line, unless it is the row's own index. */
  readonly rowLines: Uint32Array | undefined;
  column(position: number): Spans;
}

export function lineOf({ line, rowLines }: Block, row: number): number {
  return line + (rowLines?.[row] ?? row);
}

export class Fault {
  constructor(
    /** Counted from where the scanner started. */
    readonly line: number,
    readonly message: string,
  ) {}
}

export function undecodable(encoding: string): string {
  return `the text is not valid ${encoding}; name its encoding with --encoding, such as --encoding windows-1252`;
}

/** The lines before the first that is not UTF-8. */
export function validLines(bytes: Buffer): number {
  return bytes
    .toString("latin1")
    .split(/\r\n?|\n/)
    .findIndex((line) => !isUtf8(Buffer.from(line, "latin1")));
}

/** Moves a window along a text, and splits it into rows and cells. */
export class Scanner {
  /** Of the next row. Infinity at the end of the text. */
  position = 0;
  line = 0;
  private reader: ByteReader | undefined;
  private readonly window: Region;
  private readonly ends: Region;
  private readonly text: Region;
  private readonly rowLines: Region;
  /** The unread bytes, as addresses. */
  private from = 0;
  private to = 0;
  private exhausted = false;
  /** The most cells in a block. */
  private room = 0;

  constructor(
    private readonly space: ReadSpace,
    private readonly source: TextSource,
    private readonly layout: Layout,
    /** The rows that start before this position are the scanner's. */
    private readonly limit: number,
  ) {
    [this.window, this.ends, this.text, this.rowLines] = Array.from({ length: 4 }, () => new Region(space));
    this.resize(Math.min(Math.max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * layout.width), MAX_BLOCK_CELLS));
    this.setDelimiter(layout.delimiter);
  }

  async seek(position: number): Promise<void> {
    await this.close();
    this.reader = position === Infinity ? undefined : this.source.from(position, this.limit);
    this.position = position;
    this.line = 0;
    this.from = this.to = this.window.address;
    this.exhausted = position === Infinity;
  }

  /**
   * Goes to what looks like the first row that starts at `position` or later. A line break may lie inside a quoted
   * cell, so lines from which the text makes no sense are passed over. Even so it is a guess, for the caller to verify.
   */
  async seekRowNear(position: number): Promise<void> {
    await this.seek(position - 1);
    while (!this.skipLine()) {
      this.advance(Math.max(this.from, this.to - 1));
      if (this.exhausted) return this.seek(Infinity);
      await this.fill();
    }
    const first = { from: this.from, position: this.position };
    for (let tries = 0; this.layout.style === "csv" && !this.makesSense(); tries++) {
      if (tries < 1000 && this.skipLine()) continue;
      Object.assign(this, first);
      break;
    }
  }

  /** The next rows, or `undefined` if there are none. Throws a Fault. */
  async next(): Promise<Block | undefined> {
    const { limit } = this;
    while (this.position < limit) {
      const { from } = this;
      const reach = Math.min(this.to, from + (limit - this.position));
      const block = from < this.to ? (this.splitPlain(reach) ?? this.split(reach)) : undefined;
      if (block && block.rows > 0) return block;
      if (this.from > from) continue;
      if (!this.exhausted) await this.fill();
      else if (from < this.to) throw new Fault(this.line, "a quote opens in this row and is never closed");
      else this.position = Infinity;
    }
    return undefined;
  }

  async close(): Promise<void> {
    await this.reader?.close?.();
  }

  private setDelimiter(delimiter: string): void {
    this.space.kernel.setDialect(delimiter.charCodeAt(0), STYLES[this.layout.style], this.layout.width);
  }

  private resize(bytes: number): void {
    this.window.fit(bytes, this.to - this.from);
    const { size } = this.window;
    this.room = Math.min(size, MAX_BLOCK_CELLS);
    this.ends.fit(4 * (this.room + 2));
    this.text.fit(size + this.room);
    this.rowLines.fit(4 * this.room);
  }

  private async fill(): Promise<void> {
    const { space, window } = this;
    const unread = this.to - this.from;
    if (unread >= MAX_ROW_BYTES) {
      throw new Fault(this.line, `this row is longer than ${MAX_ROW_BYTES / 2 ** 20} MiB; is a quote never closed?`);
    }
    space.bytes.copyWithin(window.address, this.from, this.to);
    if (2 * unread > window.size) this.resize(2 * window.size);
    const room = space.bytes.subarray(window.address + unread, window.address + window.size - 1);
    const count = await this.reader!.read(room);
    this.from = window.address;
    this.to = this.from + unread + count;
    this.exhausted = count < room.length;
    if (this.exhausted && this.to > this.from && space.bytes[this.to - 1] !== LF) space.bytes[this.to++] = LF;
    space.bytes[this.to] = LF;
  }

  private advance(address: number): void {
    this.position += address - this.from;
    this.from = address;
  }

  private skipLine(): boolean {
    const { bytes } = this.space;
    for (let at = this.from; at < this.to; at++) {
      if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) {
        this.advance(at + 1);
        return true;
      }
    }
    return false;
  }

  private makesSense(): boolean {
    this.runSplit(Math.min(this.to, this.from + 8192));
    return this.space.kernel.splitFault() === 0;
  }

  private splitPlain(reach: number): Block | undefined {
    const { space, from } = this;
    const unread = space.bytes.subarray(from, this.to);
    const after = unread.indexOf(LF, reach - from - 1);
    const length = (after >= 0 ? after : unread.lastIndexOf(LF)) + 1;
    if (length === 0 || length > this.room) return undefined;
    const crlf = Number(unread[length - 2] === CR);
    const rows = space.kernel.splitPlain(from, from + length, this.ends.address, crlf);
    return rows < 0 ? undefined : this.take(from + length, rows, rows, crlf);
  }

  private runSplit(reach: number): number {
    const { from, to, text, ends, room, rowLines } = this;
    return this.space.kernel.split(from, reach, to, text.address, ends.address, room, rowLines.address);
  }

  private split(reach: number): Block {
    const { kernel } = this.space;
    let rows = this.runSplit(reach);
    if (rows === 0 && this.layout.style === "bed" && kernel.splitFault() !== 0 && kernel.splitCells() < BED_CELLS) {
      // Among rows of tabs, BED allows one with spaces.
      this.setDelimiter(" ");
      rows = this.runSplit(kernel.splitStop() + 1);
      this.setDelimiter(this.layout.delimiter);
    }
    const block = this.take(kernel.splitStop(), rows, kernel.splitLines(), 0);
    // The next call starts at the fault.
    if (rows > 0 || kernel.splitFault() === 0) return block;
    if (kernel.splitFault() !== WRONG_WIDTH) {
      throw new Fault(
        this.line,
        'a quote opens in this row and is not closed at the end of a cell; write a quote inside quotes as ""',
      );
    }
    throw new Fault(this.line, this.describeWidth(kernel.splitCells()));
  }

  private describeWidth(cells: number): string {
    const { width, widthFrom, style } = this.layout;
    const found = `this row has ${counted(cells, "cell")}`;
    if (style === "bed") {
      return `${found}, and ${cells > width ? `${widthFrom} ${width}` : "BED needs a chromosome, a start and an end"}`;
    }
    const advice = cells > width ? "quote a cell that holds the delimiter" : "leave missing cells empty";
    return `${found}, and ${widthFrom} has ${width}; ${advice}, or set --delimiter or --skip`;
  }

  private take(stop: number, rows: number, lines: number, crlf: number): Block {
    const { space, line, from } = this;
    const { width } = this.layout;
    const taken = space.bytes.subarray(from, stop);
    if (!isUtf8(taken)) throw new Fault(line + validLines(taken), undecodable(this.source.encoding));
    this.advance(stop);
    this.line += lines;
    const ends = this.ends.address;
    const table = this.rowLines.address / 4;
    return {
      rows,
      line,
      rowLines: lines === rows ? undefined : space.words.slice(table, table + rows),
      column: (position: number): Spans => {
        const trim = position === width - 1 ? crlf : 0;
        return { kind: "spans", ends: ends + 4 * position, stride: 4 * width, trim, rows, bytes: stop - from };
      },
    };
  }
}
