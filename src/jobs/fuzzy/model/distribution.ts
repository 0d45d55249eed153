// A cell such as {28/0.7, 23/0.1}: the values that it may have, each with its possibility.
import { quoted } from "../../../table/values/format.ts";

export interface Distribution {
  readonly values: readonly string[];
  readonly degrees: readonly number[];
}

/** A value, quoted or bare, then the last slash, a degree, and a separator or the closing brace. */
const ITEM =
  /(?:\s*'((?:[^']|'')*)'\s*|\s*"((?:[^"]|"")*)"\s*|([^,;{}]+?))\/\s*([+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*(?:[,;]|(\}\s*$))/iy;

/** Every cell that starts with a brace is meant as one. Text that starts so is written `{'{text'/1}`. */
export function isDistribution(cell: string): boolean {
  return cell.startsWith("{");
}

/** Adds a cell's values and degrees to the lists, as far as it can. Returns what is wrong with it, if anything. */
export function readItems(
  cell: string,
  { values, degrees }: { values: string[]; degrees: number[] },
): string | undefined {
  ITEM.lastIndex = 1;
  for (let closed = false; !closed; ) {
    const match = ITEM.exec(cell);
    const value = match && (match[1]?.replaceAll("''", "'") ?? match[2]?.replaceAll('""', '"') ?? match[3].trim());
    if (!value) return `${quoted(cell)} is not a distribution; write one as {value/0.7, value/0.2}`;
    const degree = Number(match[4].includes(",") ? match[4].replace(",", ".") : match[4]);
    if (!(degree >= 0 && degree <= 1)) return `the possibility ${match[4]} in ${quoted(cell)} is not between 0 and 1`;
    values.push(value);
    degrees.push(degree);
    closed = match[5] !== undefined;
  }
  return undefined;
}

/** The distribution, or else what is wrong with the cell. */
export function parseDistribution(cell: string): Distribution | string {
  const items = { values: [], degrees: [] };
  const fault = readItems(cell, items);
  return fault ?? (new Set(items.values).size < items.values.length ? `${quoted(cell)} lists a value twice` : items);
}

export function printDistribution({ values, degrees }: Distribution): string {
  const item = (value: string, index: number): string =>
    `${/[,;{}]|^['"\s]|\s$/.test(value) ? `'${value.replaceAll("'", "''")}'` : value}/${degrees[index]}`;
  return `{${values.map(item).join(", ")}}`;
}
