// Turns a test of values into an expression over one segment's slices, whose codes are that segment's own.
import { firstWhere, stringsOf } from "../../parallel/index.ts";
import { cellAt, type TextColumn } from "../../table/index.ts";
import { bytesOf } from "../../table/workspace.ts";
import type { Values } from "../dataset/columns.ts";
import type { ColumnPart } from "../dataset/directory.ts";
import type { Piece } from "../dataset/piece.ts";
import { Decimal, floorDivide } from "../decimal.ts";
import { and, type Expression, interval, literal, NONE, not, or } from "../expression.ts";
import type { Range, Test, Value } from "./bind.ts";
import { holds } from "./syntax.ts";

/** Past this many intervals, looking up each row's code is quicker than an OR of their trees. */
const MAX_INTERVALS = 64;

/** Codes from the first to the second. */
type Run = [low: bigint, high: bigint];

/** The least code whose value is above this one, or also equal to it. */
type Search = (value: Value, orEqual: boolean) => bigint;

const doubleBits = new DataView(new ArrayBuffer(8));

function floatKey(value: number): bigint {
  doubleBits.setFloat64(0, value);
  const bits = doubleBits.getBigInt64(0);
  return bits < 0n ? bits ^ (2n ** 63n - 1n) : bits;
}

function searchNumbers({ encoding, scale, base, step }: ColumnPart): Search {
  return (value, orEqual) => {
    const number = value as Decimal;
    const { whole, exact } =
      encoding === "float" ? { whole: floatKey(number.double), exact: true } : number.floor(scale);
    return floorDivide((exact && orEqual ? whole - 1n : whole) - base, step) + 1n;
  };
}

function searchLabels({ bytes, offsets }: TextColumn): Search {
  const labels = bytesOf(bytes);
  return (value, orEqual) => {
    const order = (code: number): number => (value as Buffer).compare(labels, offsets[code + 1], offsets[code + 2]);
    return BigInt(firstWhere(offsets.length - 2, (code) => order(code) < (orEqual ? 1 : 0)));
  };
}

/** Sorted, and with neighbours joined. */
function runsOf(ranges: readonly Range[], search: Search, { lowest, highest }: ColumnPart): Run[] {
  const found = ranges.map(({ low, high }): Run => {
    const from = low ? search(low.value, low.included) : 0n;
    return [from <= lowest ? 0n : from, high ? search(high.value, !high.included) - 1n : highest];
  });
  const runs: Run[] = [];
  for (const run of found.sort((a, b) => Number(a[0] - b[0]))) {
    if (run[0] > run[1] || run[0] > highest || run[1] < lowest) continue;
    const last = runs.at(-1);
    if (!last || run[0] > last[1] + 1n) runs.push(run);
    else if (run[1] > last[1]) last[1] = run[1];
  }
  return runs;
}

function runsPassing(dictionary: TextColumn, passes: (label: string) => boolean): Run[] {
  const runs: Run[] = [];
  const labels = stringsOf(dictionary);
  for (let code = 0, last = -2; code < labels.length - 1; code++) {
    if (!passes(labels[code + 1])) continue;
    if (code === last + 1) runs.at(-1)![1] = BigInt(code);
    else runs.push([BigInt(code), BigInt(code)]);
    last = code;
  }
  return runs;
}

async function inRuns(piece: Piece, part: ColumnPart, runs: readonly Run[], negated: boolean): Promise<Expression> {
  let inside: Expression;
  if (runs.length <= MAX_INTERVALS) {
    inside = or(runs.map(([low, high]) => interval(part.slices, low, high, part.highest)));
  } else {
    const { codes, lookUp } = await piece.distinct(part);
    const isInside = (code: number | bigint): boolean =>
      runs[firstWhere(runs.length, (at) => runs[at][1] >= code)]?.[0] <= code;
    const passes = new Uint8Array(codes.length).map((_, index) => Number(isInside(codes[index])));
    const rows = new Uint8Array(piece.length);
    await lookUp(passes, rows);
    inside = piece.derive(rows);
  }
  // A gap has the code 0, so a selection without that code need not read the gaps.
  const admitsGaps = (runs[0]?.[0] === 0n) !== negated;
  const selected = negated ? not(inside) : inside;
  return admitsGaps ? and([literal(part.gaps, false), selected]) : selected;
}

/** The sign of the difference between two columns in a row, or NaN for a gap. */
function orderOf(a: Values, b: Values): (row: number) => number {
  if (a.kind === "number" && b.kind === "number") {
    return (row) => (a.values[row] === b.values[row] ? 0 : a.values[row] - b.values[row]);
  }
  if (a.kind === "text" && b.kind === "text") {
    return (row) => {
      if (a.gaps[row] || b.gaps[row]) return Number.NaN;
      let [left, right] = [a.offsets[row], b.offsets[row]];
      for (; left < a.offsets[row + 1] && right < b.offsets[row + 1]; left++, right++) {
        if (a.bytes[left] !== b.bytes[right]) return a.bytes[left] - b.bytes[right];
      }
      return a.offsets[row + 1] - left - (b.offsets[row + 1] - right);
    };
  }
  return (row) => {
    const [left, right] = [a, b].map((column) => Decimal.parse(String(cellAt(column, row))));
    return left && right ? left.compare(right) : Number.NaN;
  };
}

export async function select(piece: Piece, test: Test): Promise<Expression> {
  if ("operands" in test) {
    const operands: Expression[] = [];
    for (const operand of test.operands) operands.push(await select(piece, operand));
    return test.type === "and" ? and(operands) : or(operands);
  }
  const part = piece.column(test.column);
  if (test.type === "gap") return literal(part.gaps, !test.negated);
  if (part.gaps.rootCount === part.gaps.rows) return NONE;
  if (test.type === "labels") {
    return inRuns(piece, part, runsPassing(await piece.dictionary(part), test.passes), test.negated);
  }
  if (test.type === "ranges") {
    const search = part.encoding === "dictionary" ? searchLabels(await piece.dictionary(part)) : searchNumbers(part);
    return inRuns(piece, part, runsOf(test.ranges, search, part), test.negated);
  }
  const order = orderOf(await piece.values(test.column), await piece.values(test.other));
  const [below, equal, above] = [-1, 0, 1].map((sign) => Number(holds(test.operator, sign)));
  const passes = new Uint8Array(piece.length);
  for (let row = 0; row < passes.length; row++) {
    const sign = order(row);
    passes[row] = sign < 0 ? below : sign > 0 ? above : sign === 0 ? equal : 0;
  }
  return piece.derive(passes);
}
