export { counted, figure } from "../../../src/table/values/format.ts";
export { sizeInBytes } from "../../jobs/datasets.ts";

export type Shown = string | number | null;

export function percent(part: number, whole: number): string {
  const share = whole === 0 ? 0 : part / whole;
  if (share > 0 && share < 0.001) return "< 0.1%";
  return share < 1 && share > 0.999
    ? "> 99.9%"
    : share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
}

export function duration(seconds: number): string {
  if (seconds < 1) return `${Math.round(1000 * seconds)} ms`;
  return seconds < 100 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function shown(value: Shown): string {
  return value === null ? "(gap)" : String(value);
}

/** Where a number, a date or a time lies on an axis. A time without a zone is drawn as it is written. */
export function positionOf(value: Shown): number {
  if (typeof value !== "string") return value ?? NaN;
  if (/^\d+:\d\d/.test(value)) return 1000 * value.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
  return /^\d{4}-\d\d-/.test(value) ? Date.parse(value.replace(/(T.*\d)$/, "$1Z")) : Number(value);
}

/** What names each column in an option. A position stands in for a header that could be taken for something else. */
export function columnTokens(columns: readonly { readonly name: string }[]): string[] {
  const names = columns.map(({ name }) => name);
  const uses = new Map<string, number>();
  for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
  const hasCommas = names.some((name) => name.includes(","));
  const isPlain = (name: string): boolean => !hasCommas && uses.get(name) === 1 && /^\p{L}(?:.*\S)?$/u.test(name);
  return names.map((name, at) => (isPlain(name) ? name : `#${at + 1}`));
}
