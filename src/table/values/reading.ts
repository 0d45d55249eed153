export type Mark = "." | ",";
export type DateOrder = "dmy" | "mdy" | "ymd";

/** What a cell shows about its column. */
export type Trait =
  | "gap"
  | "text"
  | "number"
  | "date"
  | "datetime"
  | "zoned"
  | "time"
  /** A number or date only if one is needed: 08123, +4930123456, 10.11.12. */
  | "code"
  /** Beyond 2^53. */
  | "huge"
  /** A double loses some of its digits. */
  | "rounded"
  | "roundedInteger"
  /** The decimal mark can only be this one. */
  | "point"
  | "comma"
  /** 1.234 and 1,234. */
  | "pointOrThousands"
  | "commaOrThousands"
  | "dmy"
  | "mdy"
  /** 03/04/2020. */
  | "dayOrMonth";

/** How to read the cells that could be read in two ways. */
export interface Spelling {
  readonly mark: Mark;
  readonly order: DateOrder;
  /** The column mixes plain dates with times in the user's zone. */
  readonly datesAreZoned?: boolean;
  /** What the user has said. A cell that contradicts it is text. */
  readonly stated: { readonly decimal?: Mark; readonly dateOrder?: DateOrder; readonly timezone?: string };
}

export interface Reading {
  readonly value: number;
  readonly decimals: number;
  /** The first is its kind: text, number, date, datetime, zoned or time. */
  readonly traits: readonly Trait[];
  /** A number is exactly `digits * 10 ** exponent`. */
  readonly exact?: { readonly digits: string; readonly exponent: number };
}
