// A column as queries hold it: one double a row, whatever its type. Text becomes its place in a sorted list.
import { familyOf as familyOfType, formatValue, type NumberFormat } from "../../../table/index.ts";

/** Cell c may have the values from `starts[c]` to `starts[c + 1]`. Cell 0 is the gap. The same on every rank. */
export interface Distributions {
  readonly starts: Uint32Array;
  readonly values: Float64Array;
  readonly degrees: Float64Array;
}

export interface Attribute {
  readonly name: string;
  /** Absent for text. */
  readonly format?: NumberFormat;
  /** It has no value on any rank, and so no type that could clash with another. */
  readonly blank: boolean;
  /** This rank's values, with NaN for a gap; or, in a fuzzy column, cells of `distributions`. */
  readonly cells: Float64Array;
  readonly distributions?: Distributions;
  /** The texts that occur in this column, in ascending order. */
  readonly ownTexts: readonly string[];
  /** What the values of a text column stand for: `ownTexts`, until `shareTexts` adds those of other columns. */
  texts: readonly string[];
}

/** Attributes of one family can be compared. */
export function familyOf({ format }: Attribute): string {
  return familyOfType(format?.type ?? "text");
}

export function clash(a: Attribute, b: Attribute): boolean {
  return !a.blank && !b.blank && familyOf(a) !== familyOf(b);
}

export function textOf({ format, texts }: Pick<Attribute, "format" | "texts">, value: number): string {
  return format ? formatValue(value, format) : texts[value];
}

export function lookUp(table: Float64Array, codes: ArrayLike<number>): Float64Array {
  const values = new Float64Array(codes.length);
  for (let row = 0; row < values.length; row++) values[row] = table[codes[row]];
  return values;
}

/** Merges two ascending lists of distinct texts, and tells where those of each have gone. */
function merge(a: readonly string[], b: readonly string[]): { texts: string[]; places: [Float64Array, Float64Array] } {
  const texts: string[] = [];
  const [left, right] = [new Float64Array(a.length), new Float64Array(b.length)];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const order = i === a.length ? 1 : j === b.length ? -1 : a[i] === b[j] ? 0 : a[i] < b[j] ? -1 : 1;
    const place = texts.push(order <= 0 ? a[i] : b[j]) - 1;
    if (order <= 0) left[i++] = place;
    if (order >= 0) right[j++] = place;
  }
  return { texts, places: [left, right] };
}

function recode(attribute: Attribute, places: Float64Array, texts: readonly string[]): void {
  const values = attribute.distributions?.values ?? attribute.cells;
  if (places.length < texts.length) {
    for (let row = 0; row < values.length; row++) if (values[row] >= 0) values[row] = places[values[row]];
  }
  attribute.texts = texts;
}

/** Recodes columns of text into one list of texts, so that their values can be compared. */
export function shareTexts(attributes: readonly Attribute[]): void {
  const textual = attributes.filter(({ format }) => !format);
  if (textual.length < 2) return;
  const halves = [textual.slice(0, textual.length >> 1), textual.slice(textual.length >> 1)];
  for (const half of halves) shareTexts(half);
  const { texts, places } = merge(halves[0][0].texts, halves[1][0].texts);
  for (const [side, half] of halves.entries()) for (const attribute of half) recode(attribute, places[side], texts);
}
