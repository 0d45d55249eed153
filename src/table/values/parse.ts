import type { NumberFormat } from "../columns.ts";
import type { InputOptions } from "../types.ts";
import { readNumber } from "./numbers.ts";
import type { Reading, Spelling } from "./reading.ts";
import { atMidnight, readTime } from "./times.ts";

const TEXT: Reading = { value: Number.NaN, decimals: 0, traits: ["text"] };
/** Nothing longer is taken for a number or a time. */
const MAX_VALUE_LENGTH = 400;
const FULL_WIDTH_TO_ASCII = 0xfee0;

/** Undoes what word processors and East Asian keyboards do to digits, signs and spaces. */
function plain(text: string): string {
  if (!/[^ -~]/.test(text)) return text.trim();
  return text
    .replace(/[！-～]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - FULL_WIDTH_TO_ASCII))
    .replace(/\s/g, " ")
    .replace("−", "-")
    .replaceAll("’", "'")
    .trim();
}

/** Every spelling of a number, date or time. The kernels take the common ones by themselves, to the same values. */
export function readCell(cell: string, spelling: Spelling): Reading {
  if (cell.length > MAX_VALUE_LENGTH) return TEXT;
  const text = plain(cell);
  const reading = readNumber(text, spelling) ?? (/\d/.test(text) ? readTime(text, spelling) : undefined) ?? TEXT;
  const { timezone } = spelling.stated;
  return spelling.datesAreZoned && timezone && reading.traits[0] === "date" ? atMidnight(reading, timezone) : reading;
}

export function spellingOf(
  { decimal, dateOrder, timezone }: InputOptions,
  likely: Pick<InputOptions, "decimal" | "dateOrder"> = {},
): Spelling {
  return {
    mark: decimal ?? likely.decimal ?? ".",
    order: dateOrder ?? likely.dateOrder ?? "dmy",
    stated: { decimal, dateOrder, timezone },
  };
}

/**
 * Reads what a user typed as a value to compare with a column's; `undefined` if it is none, is ambiguous, or is an
 * integer that a double would round. Beside zoned times, one with no zone is in `options.timezone`, or else UTC.
 */
export function parseValue(text: string, format: NumberFormat, options: InputOptions = {}): number | undefined {
  const timezone = format.zoned ? (options.timezone ?? "UTC") : undefined;
  const { value, traits } = readCell(text, { ...spellingOf({ ...options, timezone }), datesAreZoned: true });
  const fitting = {
    integer: ["number"],
    decimal: ["number"],
    date: ["date", "datetime"],
    datetime: format.zoned ? ["zoned"] : ["date", "datetime"],
    time: ["time"],
  }[format.type];
  const doubtful = traits.includes("dayOrMonth") || traits.includes("roundedInteger");
  if (doubtful || (traits.includes("commaOrThousands") && !options.decimal)) return undefined;
  return fitting.includes(traits[0]) ? value : undefined;
}
