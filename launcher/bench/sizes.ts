import { InputError } from "../../src/control/errors.ts";

const UNITS = ["B", "KiB", "MiB", "GiB"];
const LARGEST_BYTES = 2 ** 30;

export function sizeLabel(bytes: number): string {
  const power = UNITS.findLastIndex((_, power) => bytes % 1024 ** power === 0);
  return `${bytes / 1024 ** power} ${UNITS[power]}`;
}

/** Reads `8`, `64k` or `1MiB`. */
export function parseSize(text: string): number {
  const [, count, prefix = ""] = /^(\d+)\s*([kmg])?(?:i?b)?$/i.exec(text.trim()) ?? [];
  const bytes = Number(count) * 1024 ** ["", "k", "m", "g"].indexOf(prefix.toLowerCase());
  if (bytes >= 8 && bytes <= LARGEST_BYTES && bytes % 8 === 0) return bytes;
  throw new InputError(`--sizes takes multiples of 8 bytes up to 1 GiB, such as 8,64k,1m, not "${text}"`);
}
