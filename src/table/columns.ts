/** A date, or a date with a time, counts milliseconds since 1970 (UTC), and a time of day milliseconds since midnight. */
export type NumberType = "integer" | "decimal" | "date" | "datetime" | "time";
export type ValueType = NumberType | "text";

/** One value as JavaScript holds it. `null`, `undefined` and NaN are gaps. */
export type Cell = string | number | bigint | boolean | Date | null | undefined;

/** What it takes to print a column's numbers as the file meant them. */
export interface NumberFormat {
  readonly type: NumberType;
  /** The most digits after the point in any cell of the whole file; for times, after the seconds. */
  readonly decimals: number;
  /** The dates with times named their zones, and are now in UTC. */
  readonly zoned: boolean;
}

interface Named {
  readonly name: string;
  /** Gaps in the whole table, not just in this shard. */
  readonly missing: number;
}

export interface NumberColumn extends Named, NumberFormat {
  readonly kind: "number";
  /** NaN is a gap. */
  readonly values: Float64Array;
}

/** Numbers with more digits than a double holds: row i is `values[i] / 10 ** decimals`. */
export interface WideColumn extends Named {
  readonly kind: "wide";
  readonly type: "integer" | "decimal";
  readonly decimals: number;
  readonly values: BigInt64Array;
  /** 1 where the cell is missing. */
  readonly gaps: Uint8Array;
}

export type Codes = Uint8Array | Uint16Array | Uint32Array;

export interface CategoryColumn extends Named {
  readonly kind: "category";
  readonly type: ValueType;
  /** 0 is a gap. The array is the narrowest that holds every code, and of the same type on every rank. */
  readonly codes: Codes;
  /** By code, the same on every rank: "" for the gap, then the values that occur, in ascending order. */
  readonly labels: readonly string[];
  /** By code, unless the type is text. Two spellings of a number, such as 1 and 1.0, share a code. */
  readonly numbers?: NumberColumn;
  /** The values that the file allows (ARFF), whether or not they occur. */
  readonly declared?: readonly string[];
}

/** Text with no dictionary and no string for each cell: row i is the UTF-8 from `offsets[i]` to `offsets[i + 1]`. */
export interface TextColumn extends Named {
  readonly kind: "text";
  readonly type: "text";
  readonly bytes: Uint8Array;
  readonly offsets: Uint32Array;
  /** 1 where the cell is missing, and so has no bytes. */
  readonly gaps: Uint8Array;
}

export type Column = NumberColumn | WideColumn | CategoryColumn | TextColumn;

export type NumberArray = Float64Array | Float32Array | Int32Array | Int16Array | Int8Array | Codes;

/** Some rows of one column, in whichever form is nearest to hand. */
export type Vector = Column | NumberArray | BigInt64Array | readonly Cell[];
