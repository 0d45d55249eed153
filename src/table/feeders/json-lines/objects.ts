import { NULL_BYTE, type ReadSpace, writeText } from "../../spans.ts";
import { MAX_COLUMNS, TOO_MANY_COLUMNS } from "../../text/dialect.ts";
import { type Block, Fault, lineOf } from "../../text/scanner.ts";
import { textColumn } from "../../vectors.ts";
import { Region } from "../../workspace.ts";
import { type Columns, Grid, rowsAtOnce } from "../grid.ts";

/** What a value is, as in src/kernels/assembly/table/json.ts. */
export const KINDS = { integer: 1, decimal: 2, date: 4, datetime: 8, time: 16, text: 32 };

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]/g;
/** Not JSON, but Python writes them. */
const PYTHON_NUMBERS = /([:,[]\s*)(?:NaN|-?Infinity)/g;
const ADVICE = "jq -c '.[]' turns an array of objects into JSON Lines";

/** The keys of a line's object, each with its value as it is written, so that no number loses a digit. */
export function fieldsOf(text: string, line: number): Map<string, string> {
  try {
    JSON.parse(/NaN|Infinity/.test(text) ? text.replace(PYTHON_NUMBERS, "$1 1") : text);
  } catch (error) {
    throw new Fault(
      line,
      `this line is not JSON (${(error as Error).message})${/^(\[|\{$)/.test(text) ? `; ${ADVICE}` : ""}`,
    );
  }
  if (!text.startsWith("{")) throw new Fault(line, `each line must hold one JSON object; ${ADVICE}`);
  const fields = new Map<string, string>();
  let depth = 0;
  let keyStart = 1;
  let valueStart = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "{" || token === "[") depth++;
    if (depth === 1 && token === ":") valueStart = index + 1;
    if (depth === 1 && (token === "," || token === "}") && valueStart > 0) {
      fields.set(stringOf(text.slice(keyStart, valueStart - 1).trim()), text.slice(valueStart, index).trim());
      keyStart = index + 1;
    }
    if (token === "}" || token === "]") depth--;
  }
  return fields;
}

function stringOf(token: string): string {
  return token.includes("\\") ? JSON.parse(token) : token.slice(1, -1);
}

/** An object or an array stays JSON, as text. */
export function cellOf(value: string = "null"): string | null {
  return value === "null" || value === "NaN" ? null : value.startsWith('"') ? stringOf(value) : value;
}

/** Splits lines of JSON into a grid of cells. A kernel takes flat objects with known keys, and `fieldsOf` the rest. */
export class ObjectSplitter {
  private readonly columns = new Map<string, number>();
  private readonly kinds: number;
  private readonly keys: Region;
  private readonly index: Region;
  private readonly grid: Grid;
  private readonly spare: Region;
  /** The keys that the kernel knows. */
  private width = -1;

  /** With no keys it finds them, and the kinds of their values. */
  constructor(
    private readonly space: ReadSpace,
    keys?: readonly string[],
  ) {
    this.grid = new Grid(space);
    [this.keys, this.index, this.spare] = Array.from({ length: 3 }, () => new Region(space));
    for (const key of keys ?? []) this.columns.set(key, this.columns.size);
    this.kinds = keys ? 0 : space.reserve(MAX_COLUMNS);
  }

  found(): [key: string, kinds: number][] {
    return [...this.columns].map(([key, column]) => [key, this.space.bytes[this.kinds + column]]);
  }

  /** For each run of the block's lines, a way to its columns that is good until the next. */
  *split(block: Block): Generator<Columns> {
    const { space } = this;
    const lines = block.column(0);
    space.kernel.setSpare(this.spare.fit(2 * lines.bytes));
    for (let from = 0; from < block.rows; ) {
      if (this.width < this.columns.size) this.storeKeys();
      const { width } = this;
      const rows = Math.min(block.rows - from, width === 0 ? 1 : rowsAtOnce(width));
      const grid = this.grid.fit(lines, rows, width, (message) => new Fault(lineOf(block, from), message));
      for (let row = 0; row < rows; row++) {
        row = space.kernel.splitObjects(
          lines.ends + 4 * from,
          lines.trim,
          row,
          rows,
          grid,
          this.keys.address,
          width,
          this.kinds,
        );
        if (row === rows) break;
        const line = lineOf(block, from + row);
        this.place(fieldsOf(space.cell(lines, from + row)!, line), grid + 8 * width * row, line);
      }
      yield this.grid.columns(rows, width, lines.bytes + rows);
      from += rows;
    }
  }

  private storeKeys(): void {
    const { bytes, offsets } = textColumn([...this.columns.keys()]);
    const address = this.keys.fit(offsets.byteLength + bytes.length);
    const text = address + offsets.byteLength;
    this.space.words.set(
      offsets.map((offset) => text + offset),
      address / 4,
    );
    this.space.bytes.set(bytes, text);
    this.width = this.columns.size;
    const bits = 34 - Math.clz32(this.width);
    this.space.kernel.indexKeys(address, this.width, this.index.fit(4 << bits), bits);
  }

  private place(fields: Map<string, string>, cells: number, line: number): void {
    const { space, columns, kinds } = this;
    for (const [key, value] of fields) {
      if (kinds && !columns.has(key)) columns.set(key, columns.size);
      if (columns.size > MAX_COLUMNS) throw new Fault(line, TOO_MANY_COLUMNS);
      const column = columns.get(key);
      if (column === undefined) throw new Fault(line, "the file has changed since it was opened");
      const cell = cellOf(value);
      const start = space.kernel.getSpare();
      space.bytes[start] = NULL_BYTE;
      const end = start + (cell === null ? 1 : writeText(space.bytes, start, cell));
      space.kernel.setSpare(end);
      if (!kinds) {
        space.words[cells / 4 + 2 * column] = start - 1;
        space.words[cells / 4 + 2 * column + 1] = end;
      } else if (value.startsWith('"')) space.bytes[kinds + column] |= space.kernel.kindOfText(start, end);
      else if (cell !== null)
        space.bytes[kinds + column] |= /^-?\d+$/.test(cell)
          ? KINDS.integer
          : /^-?[\dI]/.test(cell)
            ? KINDS.decimal
            : KINDS.text;
    }
  }
}
