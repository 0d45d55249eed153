import { isUtf8 } from "node:buffer";
import { InputError } from "../../control/errors.ts";
import { ReadSpace } from "../spans.ts";
import { CR, type Dialect, LF, MAX_COLUMNS, MAX_ROW_BYTES, STYLES, TOO_MANY_COLUMNS } from "./dialect.ts";
import { undecodable, validLines } from "./scanner.ts";
import { headOf, type TextSource } from "./source.ts";

const FIRST_BYTES = 64 * 1024;
/** Types are guessed from this many rows, or fewer where they hold more cells than this. */
const SAMPLE_ROWS = 64;
const SAMPLE_CELLS = 20_000;
const LEAST_SAMPLE_ROWS = 8;

export interface Place {
  readonly position: number;
  /** From 1. */
  readonly line: number;
}

export interface Row extends Place {
  readonly cells: string[];
  /** Where the line after it starts. */
  readonly after: Place;
}

export const TOP: Place = { position: 0, line: 1 };

/** The first lines of a text, from which its layout is worked out. Every rank reads them for itself. */
export class Head {
  private readonly space = new ReadSpace();
  private readonly address: number;
  private readonly text: number;
  private readonly ends: number;

  private constructor(
    readonly source: TextSource,
    /** Whole lines. */
    readonly bytes: Buffer,
    /** Whether this is all of the text. */
    readonly whole: boolean,
  ) {
    const { space } = this;
    this.address = space.reserve(bytes.length + 1);
    this.text = space.reserve(bytes.length);
    this.ends = space.reserve(4 * (MAX_COLUMNS + 3));
    space.bytes.set(bytes, this.address);
    space.bytes[this.address + bytes.length] = LF;
  }

  /** Reads on until the head is `enough`, or is as long as a row may be. */
  static async read(source: TextSource, enough: (head: Head) => boolean): Promise<Head> {
    for (let length = FIRST_BYTES; ; length *= 4) {
      const bytes = await headOf(source, length);
      const whole = bytes.length < length;
      const end = whole ? bytes.length : Math.max(bytes.lastIndexOf(LF), bytes.lastIndexOf(CR, -2)) + 1;
      const lines = bytes.subarray(0, end);
      if (bytes.subarray(0, 256).filter((byte) => byte === 0).length > Math.min(bytes.length, 256) / 4) {
        throw new InputError(`${source.name} is not text; if it is UTF-16, say so with --encoding utf-16le`);
      }
      if (!isUtf8(lines))
        throw new InputError(`${source.name}, line ${1 + validLines(lines)}: ${undecodable(source.encoding)}`);
      const head = new Head(
        source,
        lines.at(-1) === LF || end === 0 ? lines : Buffer.concat([lines, Buffer.of(LF)]),
        whole,
      );
      if (whole || enough(head)) return head;
      if (length < MAX_ROW_BYTES) continue;
      if (end > 0) return head;
      throw new InputError(`${source.name}, line 1: this row is longer than ${MAX_ROW_BYTES / 2 ** 20} MiB`);
    }
  }

  /** The rows from a place on that are neither blank nor comments, up to the first that is broken. */
  *rows(dialect: Dialect, from: Place): Generator<Row> {
    const { space, address, ends } = this;
    const { kernel } = space;
    const to = address + this.bytes.length;
    const rowLine = ends + 4 * (MAX_COLUMNS + 2);
    for (let at = from; ; ) {
      kernel.setDialect(dialect.delimiter.charCodeAt(0), STYLES[dialect.style], 0);
      if (kernel.split(address + at.position, to, to, this.text, ends, MAX_COLUMNS, rowLine) === 0) return;
      const start = this.skipLines(at, space.words[rowLine / 4]);
      if (kernel.splitCells() > MAX_COLUMNS) {
        throw new InputError(`${this.source.name}, line ${start.line}: ${TOO_MANY_COLUMNS}`);
      }
      const cells: string[] = [];
      for (let entry = ends / 4, count = kernel.splitCells(); cells.length < count; entry++) {
        cells.push(space.text(space.words[entry] + 1, space.words[entry + 1])!);
      }
      at = { position: kernel.splitStop() - address, line: at.line + kernel.splitLines() };
      yield { ...start, cells, after: at };
    }
  }

  sample(dialect: Dialect, from: Place, most: number = SAMPLE_ROWS): Row[] {
    const rows: Row[] = [];
    let cells = 0;
    for (const row of this.rows(dialect, from)) {
      rows.push(row);
      cells += row.cells.length;
      if (rows.length >= most || (cells >= SAMPLE_CELLS && rows.length >= LEAST_SAMPLE_ROWS)) break;
    }
    return rows;
  }

  /** The lines from a place on that are not blank, each as a row of one cell. */
  lines(from: Place): Generator<Row> {
    return this.rows({ delimiter: "\n", style: "lines" }, from);
  }

  /** Whether there is a sample's worth of rows from a place on. */
  hasSample(dialect: Dialect, from: Place): boolean {
    return this.sample(dialect, from, LEAST_SAMPLE_ROWS).length === LEAST_SAMPLE_ROWS;
  }

  skipLines(from: Place, count: number): Place {
    const { bytes } = this;
    let { position, line } = from;
    for (; line < from.line + count && position < bytes.length; position++) {
      if (bytes[position] === LF || (bytes[position] === CR && bytes[position + 1] !== LF)) line++;
    }
    return { position, line };
  }
}
