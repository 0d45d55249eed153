import { quoted } from "../../../table/index.ts";
// A cell such as {28/0.7, 23/0.1}: the values that it may have, each with its possibility.

export interface Distribution {
  readonly values: readonly string[];
  readonly degrees: readonly number[];
}

/** A value, quoted or bare, then the last slash, a degree, and a separator or the closing brace. */
const ITEM =
  /(?:\s*'((?:[^']|'')*)'\s*|\s*"((?:[^"]|"")*)"\s*|([^,;{}]+?))\/\s*([+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*(?:[,;]|(\}\s*$))/iy;

/** Every cell that starts with a brace is meant as one. Text that starts so is written `{'{text'/1}`. */
export function isDistribution(cell: string): boolean {
  return cell[0] === "{";
}

/** The items of any number of cells. A value that is a plain whole number may be held as one, which saves a string. */
export interface Items {
  readonly values: (string | number)[];
  readonly degrees: number[];
}

const SPACE = 32;
const COMMA = 44;
const POINT = 46;
const SLASH = 47;
const ZERO = 48;
const CLOSE = 125;
const EXACT_DIGITS = 15;

/** Takes the commonest kind of item, `28/0.7` before ", " or the end, as ITEM would. Returns where it ends, or 0. */
function readPlainItem(cell: string, start: number, { values, degrees }: Items): number {
  let at = start;
  let value = 0;
  let code = cell.charCodeAt(at);
  for (; (code - ZERO) >>> 0 < 10 && at < cell.length - 1; code = cell.charCodeAt(++at))
    value = 10 * value + code - ZERO;
  const isCode = cell.charCodeAt(start) === ZERO && at > start + 1;
  if (code !== SLASH || at === start || at - start > EXACT_DIGITS || isCode) return 0;
  const slash = at;
  let digits = 0;
  let scale = 0;
  while (at < cell.length - 1) {
    code = cell.charCodeAt(++at);
    if (code === POINT && scale === 0) scale = 1;
    else if ((code - ZERO) >>> 0 >= 10) break;
    else {
      digits = 10 * digits + code - ZERO;
      scale *= 10;
    }
  }
  const isLast = at === cell.length - 1;
  const ends = isLast ? code === CLOSE : code === COMMA && cell.charCodeAt(at + 1) === SPACE;
  const degree = digits / (scale || 1);
  if (!ends || at === slash + 1 || scale === 1 || at - slash > EXACT_DIGITS || degree > 1) return 0;
  values.push(value);
  degrees.push(degree);
  return isLast ? at + 1 : at + 2;
}

/** Adds a cell's items, as far as it can. Returns what is wrong with it, if anything. */
export function readItems(cell: string, items: Items): string | undefined {
  let at = 1;
  for (let end = readPlainItem(cell, at, items); end > 0; end = readPlainItem(cell, at, items)) {
    if (end === cell.length && cell.endsWith("}")) return undefined;
    at = end;
  }
  ITEM.lastIndex = at;
  for (let closed = false; !closed; ) {
    const match = ITEM.exec(cell);
    const value = match && (match[1]?.replaceAll("''", "'") ?? match[2]?.replaceAll('""', '"') ?? match[3].trim());
    if (!value) return `${quoted(cell)} is not a distribution; write one as {value/0.7, value/0.2}`;
    const degree = Number(match[4].includes(",") ? match[4].replace(",", ".") : match[4]);
    if (!(degree >= 0 && degree <= 1)) return `the possibility ${match[4]} in ${quoted(cell)} is not between 0 and 1`;
    items.values.push(value);
    items.degrees.push(degree);
    closed = match[5] !== undefined;
  }
  return undefined;
}

/** The distribution, or else what is wrong with the cell. */
export function parseDistribution(cell: string): Distribution | string {
  const items: Items = { values: [], degrees: [] };
  const fault = readItems(cell, items);
  const values = items.values.map(String);
  return fault ?? (new Set(values).size < values.length ? `${quoted(cell)} lists a value twice` : { ...items, values });
}

export function printDistribution({ values, degrees }: Distribution): string {
  const item = (value: string, index: number): string =>
    `${/[,;{}]|^['"\s]|\s$/.test(value) ? `'${value.replaceAll("'", "''")}'` : value}/${degrees[index]}`;
  return `{${values.map(item).join(", ")}}`;
}
