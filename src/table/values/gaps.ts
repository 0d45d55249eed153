import { NULL_BYTE } from "../spans.ts";

const MARKERS = ["", "?", "*"];
const MARKERS_AMONG_NUMBERS = ["-", "NaN", "nan"];
/** Missing, except among two-letter codes, where it is Namibia. */
export const NOT_AVAILABLE = "NA";

/** Which cells are missing. */
export class Gaps {
  readonly always: ReadonlySet<string>;
  /** Includes `always`. */
  readonly amongNumbers: ReadonlySet<string>;
  readonly byDefault: boolean;

  /** With no list the defaults apply. */
  constructor(markers?: readonly string[]) {
    this.byDefault = markers === undefined;
    this.always = new Set(markers ?? MARKERS);
    this.amongNumbers = new Set(markers ? ["", ...markers] : [...MARKERS, ...MARKERS_AMONG_NUMBERS, NOT_AVAILABLE]);
  }

  /** The gaps in a file of text, where an empty cell is one whatever the user lists. */
  static inText(markers?: readonly string[]): Gaps {
    return new Gaps(markers && ["", ...markers.map((marker) => marker.trim())]);
  }
}

export function isTwoLetterCode(text: string): boolean {
  return /^[A-Z]{2}$/.test(text);
}

/** Tests whether a stretch of bytes is one of the markers, and mostly says no from its length or first byte. */
export function matcherOf(bytes: Uint8Array, markers: readonly string[]): (start: number, end: number) => boolean {
  const patterns = [Buffer.of(NULL_BYTE), ...markers.map((marker) => Buffer.from(marker))];
  const longest = Math.max(...patterns.map((pattern) => pattern.length));
  const empty = markers.includes("");
  const starts = new Uint8Array(256);
  for (const pattern of patterns) if (pattern.length > 0) starts[pattern[0]] = 1;
  return (start, end) => {
    if (start === end) return empty;
    if (end - start > longest || !starts[bytes[start]]) return false;
    for (const pattern of patterns) {
      let at = 0;
      while (at < pattern.length && pattern[at] === bytes[start + at]) at++;
      if (at === pattern.length && at === end - start) return true;
    }
    return false;
  };
}
