import writeKernel from "../../kernels/compiled/table-write.ts";
import type { CategoryColumn, Cell, NumberArray, NumberFormat, TextColumn, Vector } from "../columns.ts";
import { writeText } from "../spans.ts";
import type { ListVector, OutputBatch, PickedVector } from "../types.ts";
import { formatValue } from "../values/format.ts";
import { isColumn, lengthOf, numbersOf, pickRows, sliceRows, textColumn, textsOf } from "../vectors.ts";
import { Workspace } from "../workspace.ts";

export type OutputFormat = "csv" | "tsv" | "jsonl";
type OutputVector = OutputBatch[number];

/** These four as in src/kernels/assembly/table-write.ts and table/format.ts. */
const STYLES = { json: 0, guarded: 1, raw: 2, verbatim: 3 };
const TYPES = { integer: 0, decimal: 0, date: 1, datetime: 2, time: 3 };
const GAP = 1;
/** A number among text, which needs no quotes. */
const BARE = 2;

const PLAIN_NUMBERS: NumberFormat = { type: "decimal", decimals: 0, zoned: false };
const MAX_NUMBER_BYTES = 36;
const MAX_SHORT_LABEL_BYTES = 256;
/** Rows are rendered about this many cells at a time, so that their text stays in the cache. */
const CELLS_AT_ONCE = 16_384;
const MAX_WEIGHT = 2 ** 21;
const ITEM_WEIGHT = 32;

function isList(vector: OutputVector): vector is ListVector {
  return "kind" in vector && vector.kind === "list";
}

function isPicked(vector: OutputVector): vector is PickedVector {
  return "kind" in vector && vector.kind === "picked";
}

export function rowsOf(vector: OutputVector): number {
  if (isList(vector)) return Math.max(0, vector.offsets.length - 1);
  return isPicked(vector) ? vector.rows.length : lengthOf(vector);
}

function slice(vector: Vector | PickedVector, from: number, to: number): Vector {
  return isPicked(vector) ? pickRows(vector.from, vector.rows.subarray(from, to)) : sliceRows(vector, from, to);
}

/** Roughly the bytes of some rows, where they may be many. */
function weigh(vector: OutputVector, from: number, to: number): number {
  if (isList(vector)) {
    const [first, last] = [vector.offsets[from], vector.offsets[to]];
    return ITEM_WEIGHT * (last - first) + weigh(vector.items, first, last);
  }
  return "kind" in vector && vector.kind === "text" ? vector.offsets[to] - vector.offsets[from] : 0;
}

/** Turns batches into lines of text. A list of cells is the address of its bounds, as the kernels have it. */
export class Renderer {
  private readonly space = new Workspace(writeKernel);
  private readonly labels = new WeakMap<readonly string[], { text: TextColumn; longest: number }>();
  private readonly style: number;
  private readonly glue: number;
  private readonly glueBytes: number;

  constructor(format: OutputFormat, names: readonly string[], raw: boolean) {
    this.space.kernel.setPowersOfTen(this.space.reserve(23 * 8));
    this.style = format === "jsonl" ? STYLES.json : raw ? STYLES.raw : STYLES.guarded;
    const glue = textColumn(
      format === "jsonl"
        ? [...names.map((name, index) => `${index === 0 ? "{" : ","}${JSON.stringify(name)}:`), "}\n"]
        : [...names.map((_, index) => (index === 0 ? "" : format === "csv" ? "," : "\t")), "\n"],
    );
    this.glue = this.text(glue, STYLES.verbatim);
    this.glueBytes = glue.bytes.length + 2;
  }

  /** Each piece is good until the next is asked for. */
  *render(batch: OutputBatch): Generator<Uint8Array> {
    const rows = rowsOf(batch[0]);
    const step = Math.max(64, Math.floor(CELLS_AT_ONCE / batch.length));
    for (let from = 0, count = step; from < rows; from += count) {
      count = Math.min(2 * count, step, rows - from);
      while (count > 1 && batch.some((vector) => weigh(vector, from, from + count) > MAX_WEIGHT)) count >>= 1;
      yield this.space.borrow(() => this.lines(batch, from, from + count));
    }
  }

  private lines(batch: OutputBatch, from: number, to: number): Uint8Array {
    const { space } = this;
    const rows = to - from;
    const columns = batch.map((vector) =>
      isList(vector) ? this.list(vector, from, to) : this.cells(slice(vector, from, to), this.style),
    );
    const out = space.reserve(columns.reduce((sum, bounds) => sum + this.bytesIn(bounds, rows), rows * this.glueBytes));
    const end = space.kernel.interleave(space.hold(Uint32Array.from(columns)), this.glue, columns.length, rows, out);
    return space.bytes.subarray(out, end);
  }

  private bytesIn(bounds: number, rows: number): number {
    return this.space.words[bounds / 4 + rows] - this.space.words[bounds / 4];
  }

  private reserveCells(rows: number, bytes: number): number {
    const bounds = this.space.reserve(4 * (rows + 1) + bytes);
    this.space.words[bounds / 4] = bounds + 4 * (rows + 1);
    return bounds;
  }

  private holdWords(values: NumberArray): number {
    const address = this.space.reserve(4 * values.length);
    this.space.words.set(values, address / 4);
    return address;
  }

  private cells(vector: Vector, style: number): number {
    const numbers = numbersOf(vector);
    if (numbers) return this.numbers(numbers, isColumn(vector) ? (vector as NumberFormat) : PLAIN_NUMBERS, style);
    if (!isColumn(vector)) return this.mixed(Array.from<Cell>(vector), style);
    if (vector.kind === "category") return this.category(vector, style);
    if (vector.kind === "text") return this.text(vector, style);
    const digits = textColumn(textsOf(vector, 0, lengthOf(vector), "text"));
    return this.text({ ...digits, gaps: digits.gaps.map((gap) => gap || BARE) }, style);
  }

  private numbers(values: NumberArray, format: NumberFormat, style: number): number {
    const { space } = this;
    const rows = values.length;
    const json = style === STYLES.json;
    const type = TYPES[format.type];
    const address = space.reserve(8 * rows);
    const bounds = this.reserveCells(rows, rows * MAX_NUMBER_BYTES);
    space.doubles.set(values, address / 8);
    for (let row = 0; ; row++) {
      row = space.kernel.formatNumbers(address, row, rows, bounds, type, format.decimals, format.zoned, json);
      if (row === rows) return bounds;
      const text = formatValue(values[row], format);
      const quote = json && (type !== TYPES.decimal || !Number.isFinite(values[row]));
      const at = space.words[bounds / 4 + row];
      space.words[bounds / 4 + row + 1] = at + writeText(space.bytes, at, quote ? `"${text}"` : text);
    }
  }

  private text({ bytes, offsets, gaps }: TextColumn, style: number): number {
    const { space } = this;
    const rows = gaps.length;
    const base = space.hold(bytes.subarray(offsets[0], offsets[rows])) - offsets[0];
    return this.escape(base, space.hold(offsets), space.hold(gaps), rows, style);
  }

  private escape(base: number, offsets: number, kinds: number, rows: number, style: number): number {
    const bounds = this.reserveCells(rows, (style === STYLES.json ? 6 : 2) * this.bytesIn(offsets, rows) + 4 * rows);
    this.space.kernel.escapeText(base, offsets, kinds, rows, bounds, style);
    return bounds;
  }

  private mixed(cells: readonly Cell[], style: number): number {
    const column = textColumn(cells);
    cells.forEach((cell, row) => {
      if (typeof cell === "boolean" || typeof cell === "bigint" || Number.isFinite(cell)) column.gaps[row] = BARE;
    });
    return this.text(column, style);
  }

  private category({ codes, labels, numbers }: CategoryColumn, style: number): number {
    if (numbers) return this.cells(pickRows(numbers, codes), style);
    if (!this.labels.has(labels)) {
      const text = textColumn(labels);
      text.gaps[0] = GAP;
      const longest = labels.reduce((most, _, code) => Math.max(most, text.offsets[code + 1] - text.offsets[code]), 0);
      this.labels.set(labels, { text, longest });
    }
    const { text, longest } = this.labels.get(labels)!;
    if (labels.length > codes.length || longest > MAX_SHORT_LABEL_BYTES) return this.text(pickRows(text, codes), style);
    const rendered = this.text(text, style);
    const bounds = this.reserveCells(codes.length, codes.length * (6 * longest + 4));
    this.space.kernel.pickLabels(rendered, this.holdWords(codes), codes.length, bounds);
    return bounds;
  }

  private list({ items, offsets }: ListVector, from: number, to: number): number {
    const rows = to - from;
    const json = this.style === STYLES.json;
    const count = offsets[to] - offsets[from];
    const vector = slice(items, offsets[from], offsets[to]);
    const cells = this.cells(vector, json ? STYLES.json : STYLES.verbatim);
    const bounds = this.reserveCells(rows, this.bytesIn(cells, count) + count + 2 * rows);
    this.space.kernel.joinItems(cells, this.holdWords(offsets.subarray(from, to + 1)), rows, bounds, json);
    const digitsOnly = ArrayBuffer.isView(vector) || (isColumn(vector) && vector.type !== "text");
    return json || digitsOnly ? bounds : this.escape(0, bounds, 0, rows, this.style);
  }
}
