// The shapes of cell that a parsing kernel may take by itself, as in src/table/builders/numbers.ts. It stops at any
// other, so that TypeScript sees the first cell of each shape, and every rare spelling.
export const GAP = 1;
export const DIGITS = 2;
export const FRACTION = 4;
/** Such as 1.234, which could also be a thousand and more. */
export const THREE_DECIMALS = 8;
/** Such as 08123, or a year of two digits. */
export const CODE = 16;
/** More digits than a double is sure to keep. */
export const LONG = 32;
export const DATE = 64;
export const DATETIME = 128;
export const ZONED = 256;
export const TIME = 512;
export const DAY_FIRST = 1024;
export const MONTH_FIRST = 2048;
/** Such as 03/04/2020. */
export const DAY_OR_MONTH = 4096;

/** A cell of this one byte is a gap, as in src/table/spans.ts. */
export const NULL_BYTE = 0xff;

/** Up to seven bytes and their count, in one word that is never 0. */
export function shortKey(start: usize, length: usize): u64 {
  return (load<u64>(start) & ((u64(1) << (length << 3)) - 1)) | (u64(length + 1) << 56);
}

/** `tokens` holds the short keys of the cells that mean a gap, and then a 0. */
export function isGap(start: usize, length: usize, tokens: usize): bool {
  if (length > 7) return false;
  const key = inline.always(shortKey(start, length));
  for (let at = tokens; load<u64>(at); at += 8) if (load<u64>(at) == key) return true;
  return false;
}

export function digitAt(at: usize): u32 {
  return u32(load<u8>(at)) - 48;
}
