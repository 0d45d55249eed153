// What the commands on datasets share.
import type { Option } from "../options.ts";

const LONGEST_CELL = 60;

export const datasetArgument = {
  type: "input",
  positional: true,
  required: true,
  description: "a dataset from tutti capture",
} as const satisfies Option;

export function sizeInBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${" kMGT"[power]}B`;
}

/** Text cut to the width of a summary's cell. */
export function cellText(text: string): string {
  return text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL - 3)}...` : text;
}
