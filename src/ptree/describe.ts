import { firstWhere } from "../parallel/index.ts";
import { cellAt, formatValue, type NumberFormat, type ValueType } from "../table/index.ts";
import type { Condition } from "./condition/syntax.ts";
import type { Values } from "./dataset/columns.ts";
import type { ColumnPart } from "./dataset/directory.ts";
import { VERSION } from "./dataset/format.ts";
import type { Piece } from "./dataset/piece.ts";
import type { ColumnKey, Store } from "./store.ts";

type Shown = string | number | null;

export interface ColumnDescription {
  readonly name: string;
  readonly type: ValueType;
  readonly missing: number;
  /** For numbers, dates and times; null if there are only gaps. */
  readonly min?: Shown;
  readonly max?: Shown;
  /** The most slices that a segment needs for it. */
  readonly bits: number;
  readonly bytes: number;
  /** The ones in each bit, top bit first, for whole numbers from 0 to 65,535. */
  readonly rootCounts?: readonly number[];
}

export interface Description {
  readonly dataset: string;
  readonly format: number;
  readonly rows: number;
  /** Of the file, with what appends have left unused. */
  readonly bytes: number;
  readonly segments: number;
  readonly columns: readonly ColumnDescription[];
}

export interface Distribution {
  readonly name: string;
  readonly missing: number;
  /** Numbers, dates and times of many values: each bin starts at `from`, and only the last includes `to`. */
  readonly bins?: readonly { readonly from: Shown; readonly to: Shown; readonly count: number }[];
  /** Otherwise the values: numbers in ascending order, and text with the most frequent first. */
  readonly values?: readonly { readonly value: Shown; readonly count: number }[];
  /** The rows whose value is not listed. */
  readonly others?: number;
}

interface PartSummary {
  readonly bytes: number;
  readonly bits: number;
  /** Lowest bit first, if the codes are the values. */
  readonly rootCounts: number[] | undefined;
  /** Two rows: the least value and the greatest. */
  readonly extremes: Values | undefined;
}

async function summarize(piece: Piece, part: ColumnPart): Promise<PartSummary> {
  const { encoding, scale, base, step, slices, gaps, bytes, lowest, highest } = part;
  const isPlain = encoding === "scaled" && scale === 0 && base === 0n && step === 1n && slices.length <= 16;
  const ends = { codes: BigUint64Array.of(lowest, highest), gaps: new Uint8Array(2) };
  const hasNumbers = encoding !== "dictionary" && gaps.rootCount < gaps.rows;
  return {
    bytes,
    bits: slices.length,
    rootCounts: isPlain ? slices.map(({ rootCount }) => rootCount).reverse() : undefined,
    extremes: hasNumbers ? (await piece.translator(part))(ends) : undefined,
  };
}

/** For each column, a summary of each segment. It reads no slice. */
function summaries(store: Store, positions: readonly number[]): Promise<PartSummary[][]> {
  return store.inTurn(async (comm) => {
    const own: PartSummary[][] = [];
    await store.overPieces(async (piece) => {
      if (piece.rows.from === 0) own.push(await Promise.all(positions.map((at) => summarize(piece, piece.column(at)))));
    });
    const segments = (await comm.allgather(own)).flat();
    return positions.map((_, index) => segments.map((segment) => segment[index]));
  });
}

/** The column that holds the least value in its row 0, and the one that holds the greatest in its row 1. */
function extremesOf(parts: readonly PartSummary[]): [Values, Values] | undefined {
  const all = parts.flatMap(({ extremes }) => (extremes && extremes.kind !== "text" ? [extremes] : []));
  if (all.length === 0) return undefined;
  const least = all.reduce((best, each) => (each.values[0] < best.values[0] ? each : best));
  return [least, all.reduce((best, each) => (each.values[1] > best.values[1] ? each : best))];
}

/** JSON has no infinity. */
export function shownAt(column: Values, row: number): Shown {
  const cell = cellAt(column, row);
  return typeof cell === "number" && !Number.isFinite(cell) ? String(cell) : cell;
}

/** Collective. The columns with their gaps, ranges and sizes. */
export async function describeStore(store: Store): Promise<Description> {
  const parts = await summaries(store, [...store.columns.keys()]);
  const columns = store.columns.map(({ name, type, missing }, position): ColumnDescription => {
    const own = parts[position];
    const bits = own.reduce((most, part) => Math.max(most, part.bits), 0);
    const [min = null, max = null] = extremesOf(own)?.map(shownAt) ?? [];
    const onesIn = (bit: number): number => own.reduce((sum, { rootCounts }) => sum + (rootCounts![bit] ?? 0), 0);
    const isPlain = type === "integer" && own.every(({ rootCounts }) => rootCounts);
    return {
      ...{ name, type, missing, ...(type !== "text" && { min, max }), bits },
      bytes: own.reduce((sum, { bytes }) => sum + bytes, 0),
      ...(isPlain && { rootCounts: Array.from({ length: bits }, (_, index) => onesIn(bits - 1 - index)) }),
    };
  });
  const { end, catalog } = store.share.file;
  return {
    dataset: store.name,
    format: VERSION,
    rows: store.rows,
    bytes: end,
    segments: catalog.segments.length,
    columns,
  };
}

/** Collective. Reads every block, and throws for the first that is damaged. */
export function verifyStore(store: Store): Promise<void> {
  return store.inTurn(() =>
    store.overPieces(async (piece) => {
      if (piece.rows.from > 0) return;
      for (const position of store.columns.keys()) {
        const part = piece.column(position);
        await store.share.load([part.gaps, ...part.slices]);
        if (part.encoding === "dictionary" && part.gaps.rootCount < part.gaps.rows) await piece.dictionary(part);
        piece.forget();
      }
    }),
  );
}

/** The rows with the highest counts, of which equal ones keep their order. */
function commonest(counts: Float64Array, most: number): number[] {
  const rows: number[] = [];
  for (let row = 0; row < counts.length; row++) {
    if (rows.length === most && counts[row] <= counts[rows[most - 1]]) continue;
    rows.splice(
      firstWhere(rows.length, (at) => counts[rows[at]] < counts[row]),
      0,
      row,
    );
    rows.length = Math.min(rows.length, most);
  }
  return rows;
}

async function listValues(store: Store, position: number, most: number): Promise<Partial<Distribution>> {
  const { keys, counts } = await store.countBy([position]);
  const { kind, missing } = store.columns[position];
  const known = counts.subarray(0, Math.max(0, counts.length - Math.sign(missing)));
  const rows = kind === "text" || known.length > most ? commonest(known, most) : [...known.keys()];
  const values = rows.map((row) => ({ value: shownAt(keys[0], row), count: counts[row] }));
  return { values, others: values.reduce((rest, { count }) => rest - count, store.rows - missing) };
}

/** Collective. A column's histogram of up to `most` bars. */
export async function distribution(store: Store, column: ColumnKey, most: number = 20): Promise<Distribution> {
  const position = store.column(column);
  const stored = store.columns[position];
  const { name, missing, type } = stored;
  const extremes = extremesOf((await summaries(store, [position]))[0]);
  const [low = 0, high = 0] =
    extremes?.map((each, row) => (each.kind === "number" ? each.values[row] : Number(cellAt(each, row)))) ?? [];
  const unit = { integer: 1, decimal: 0, date: 86_400_000, datetime: 1000, time: 1000, text: 0 }[type];
  const width = unit ? unit * Math.ceil((high - low + unit) / unit / most) : (high - low) / most;
  if (!(width > unit && width < Infinity)) return { name, missing, ...(await listValues(store, position, most)) };

  const format = stored as NumberFormat;
  const rounded = (edge: number): number => (unit ? edge : Number(edge.toPrecision(12)));
  const edges = Array.from({ length: most - 1 }, (_, bin) => rounded(low + (bin + 1) * width));
  const inner = [...new Set(edges)].filter((edge) => edge > low && edge <= high);
  const operand = { type: "column", name: `#${position + 1}`, position: position + 1 } as const;
  const isBelow = (edge: number): Condition => {
    return { type: "compare", operator: "<", left: operand, right: { type: "text", text: formatValue(edge, format) } };
  };
  const below = [0, ...(await store.countEach(inner.map(isBelow))), store.rows - missing];
  const [min, max] = extremes!.map(shownAt);
  const ends = [min, ...inner.map((edge) => (unit > 1 ? formatValue(edge, format) : edge)), max];
  const bins = ends.slice(1).map((to, bin) => ({ from: ends[bin], to, count: below[bin + 1] - below[bin] }));
  return { name, missing, bins };
}
