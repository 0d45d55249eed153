import type { NumberFormat, ValueType } from "../columns.ts";

/** The end of JavaScript's calendar, in the year 275,760. */
const LAST_DATE = 8.64e15;

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}

/** Numbers in their shortest form, and dates and times in that of ISO 8601. A gap is empty. */
export function formatValue(value: number, { type, decimals, zoned }: NumberFormat): string {
  if (Number.isNaN(value)) return "";
  if (type === "integer" || type === "decimal" || Math.abs(value) > LAST_DATE) return String(value);
  const day = (time: number): string => new Date(time).toISOString().slice(0, -14);
  if (type === "date") return day(value);

  let seconds = Math.floor(value / 1000);
  let micros = Math.round((value - seconds * 1000) * 1000);
  if (micros === 1e6) [seconds, micros] = [seconds + 1, 0];
  const digits = String(micros).padStart(6, "0");
  const fraction = digits.replace(/0+$/, "").padEnd(Math.min(decimals, 6), "0");
  const inDay = type === "time" ? seconds : ((seconds % 86_400) + 86_400) % 86_400;
  const parts = [Math.floor(inDay / 3600), Math.floor(inDay / 60) % 60, inDay % 60];
  const clock = parts.map(twoDigits).join(":") + (fraction && `.${fraction}`);
  return type === "time" ? clock : `${day(seconds * 1000)}T${clock}${zoned ? "Z" : ""}`;
}

export function formatWide(value: bigint, decimals: number): string {
  if (decimals === 0) return String(value);
  const digits = String(value < 0n ? -value : value).padStart(decimals + 1, "0");
  return `${value < 0n ? "-" : ""}${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

const FAMILIES = {
  integer: "numbers",
  decimal: "numbers",
  date: "dates",
  datetime: "dates",
  time: "times of day",
  text: "text",
};

/** Values of one family can be compared. */
export function familyOf(type: ValueType): string {
  return FAMILIES[type];
}

/** What prints the values of several columns of one family. */
export function commonFormat(formats: readonly NumberFormat[]): NumberFormat {
  const { type } = formats.find(({ type }) => type === "decimal" || type === "datetime") ?? formats[0];
  return {
    type,
    decimals: Math.max(...formats.map(({ decimals }) => decimals)),
    zoned: formats.some(({ zoned }) => zoned),
  };
}

/** A cell or a name as a message shows it: short, on one line, and with no control characters for the terminal. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 57)}...` : text);
}

/** A count with its thousands grouped. */
export function figure(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}
