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
