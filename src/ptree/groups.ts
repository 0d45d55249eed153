import { rankTexts, sortOrder, stringsOf, type TypedColumn, takeRows } from "../parallel/index.ts";
import { pickRows, type TextColumn } from "../table/index.ts";
import type { StoredColumn } from "./dataset/catalog.ts";
import { concatenate, joinArrays, type Values } from "./dataset/columns.ts";
import type { ColumnPart } from "./dataset/directory.ts";
import { type Coded, fieldOf, keyBits, occurring, type Piece, splitKeys } from "./dataset/piece.ts";
import type { Expression } from "./expression.ts";

/** Keys of up to this many bits are counted in a table with a place for each. Longer ones are sorted. */
const TABLE_BITS = 20;
/** Below this, strings cost less than setting up a kernel. */
const MANY_TEXTS = 4096;

/** Row i of the keys is a combination of values, which `counts[i]` rows have. */
export interface Groups {
  readonly keys: readonly Values[];
  readonly counts: Float64Array;
}

interface CodedGroups {
  readonly keys: readonly Coded[];
  readonly counts: Float64Array;
}

/** The first row of each distinct key, in ascending order of keys, and the total weight of its rows. */
function collapse(keys: readonly TypedColumn[], weights?: Float64Array): { rows: Uint32Array; counts: Float64Array } {
  const order = sortOrder(keys);
  const starts = new Uint8Array(order.length).fill(1, 0, 1);
  for (const key of keys) {
    const sorted = takeRows(key, order);
    for (let index = 1; index < order.length; index++) {
      if (sorted[index] !== sorted[index - 1] && !Object.is(sorted[index], sorted[index - 1])) starts[index] = 1;
    }
  }
  const [rows, counts] = [new Uint32Array(order.length), new Float64Array(order.length)];
  let group = -1;
  for (let index = 0; index < order.length; index++) {
    if (starts[index]) rows[++group] = order[index];
    counts[group] += weights ? weights[order[index]] : 1;
  }
  return { rows: rows.subarray(0, group + 1), counts: counts.slice(0, group + 1) };
}

async function byTable(piece: Piece, parts: readonly ColumnPart[], selected: Expression): Promise<CodedGroups> {
  const { engine } = piece.share;
  const bits = parts.flatMap(keyBits);
  await piece.prepare(selected, bits);
  return engine.borrow(() => {
    const table = engine.tally(bits, selected, piece.rows);
    const found = occurring(table);
    let shift = 0;
    const keys = parts.map((part) => {
      const width = keyBits(part).length;
      shift += width;
      return splitKeys(part, fieldOf(found, shift - width, width));
    });
    return { keys, counts: new Float64Array(takeRows(table, found)) };
  });
}

async function bySorting(piece: Piece, parts: readonly ColumnPart[], selected: Expression): Promise<CodedGroups> {
  const { engine } = piece.share;
  await piece.prepare(selected);
  const chosen = engine.borrow(() => engine.list(selected, piece.rows, -piece.rows.from).slice());
  const take = ({ codes, gaps }: Coded, rows: Uint32Array): Coded => ({
    codes: takeRows(codes, rows),
    gaps: takeRows(gaps, rows),
  });
  const cells: Coded[] = [];
  for (const part of parts) cells.push(await piece.withCodes(part, (coded) => take(coded, chosen)));
  const { rows, counts } = collapse(
    cells.flatMap(({ codes, gaps }, index) => (parts[index].gaps.rootCount > 0 ? [gaps, codes] : [codes])),
  );
  return { keys: cells.map((coded) => take(coded, rows)), counts };
}

/** Counts a piece's selected rows by their codes, so that only the combinations that occur become values. */
export async function groupsOf(piece: Piece, columns: readonly number[], selected: Expression): Promise<Groups> {
  const parts = columns.map((position) => piece.column(position));
  const count = parts.flatMap(keyBits).length <= TABLE_BITS ? byTable : bySorting;
  const { keys, counts } = await count(piece, parts, selected);
  const translators = await Promise.all(parts.map((part) => piece.translator(part)));
  return { keys: translators.map((translate, index) => translate(keys[index])), counts };
}

/** Each cell's place among the distinct texts. */
function placesOf(column: TextColumn): Uint32Array {
  if (column.gaps.length >= MANY_TEXTS) return rankTexts(column).ranks;
  const texts = stringsOf(column);
  const places = new Map([...new Set(texts)].sort().map((text, place) => [text, place]));
  return Uint32Array.from(texts, (text) => places.get(text)!);
}

function sortKeys(column: Values): TypedColumn[] {
  if (column.kind === "text") return [column.gaps, placesOf(column)];
  // What lies under a gap differs from one segment to the next.
  if (column.kind === "wide") return [column.gaps, column.values.map((value, row) => (column.gaps[row] ? 0n : value))];
  return [column.values];
}

/** Adds up equal keys, and sorts them with gaps last. */
export function mergeGroups(columns: readonly StoredColumn[], parts: readonly Groups[]): Groups {
  const keys = columns.map((column, index) =>
    concatenate(
      column,
      parts.map((part) => part.keys[index]),
    ),
  );
  const weights = joinArrays(
    Float64Array,
    parts.map((part) => part.counts),
  );
  const { rows, counts } = collapse(keys.flatMap(sortKeys), weights);
  return { keys: keys.map((key) => pickRows(key, rows)), counts };
}
