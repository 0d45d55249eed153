// Options are declared once, as data. The command line, `launch()` and the server all read the same declarations.
import { InputError } from "../src/control/errors.ts";

interface ValueByType {
  flag: boolean;
  /** `--name`, `--no-name`, or neither. */
  toggle: boolean;
  text: string;
  integer: number;
  number: number;
  choice: string;
  /** Written with commas. */
  list: readonly string[];
  /** Given once for each value. As an argument: all that is left of the command line. */
  repeated: readonly string[];
  column: string;
  /** A list with ranges, as the user wrote it. */
  columns: string;
  /** The path of a file or dataset to read, or "-". */
  input: string;
  /** The path of a file to write. */
  output: string;
  /** The path of a dataset to write. */
  dataset: string;
}

export type OptionType = keyof ValueByType;
export type OptionValue = ValueByType[OptionType];

export interface Option {
  readonly type: OptionType;
  readonly description: string;
  /** An argument, in the order of declaration. Others are spelled after their key: `dateOrder` is `--date-order`. */
  readonly positional?: true;
  readonly required?: true;
  readonly default?: OptionValue;
  readonly short?: string;
  /** The long spelling, where the key does not give it. */
  readonly long?: string;
  readonly placeholder?: string;
  readonly choices?: readonly string[];
  readonly min?: number;
  readonly max?: number;
}

export type Options = Readonly<Record<string, Option>>;

type ValueOf<O extends Option> = O extends { choices: readonly (infer Choice)[] } ? Choice : ValueByType[O["type"]];
type Always = { required: true } | { default: OptionValue };

export type OptionValues<Os extends Options> = {
  readonly [Key in keyof Os as Os[Key] extends Always ? Key : never]: ValueOf<Os[Key]>;
} & {
  readonly [Key in keyof Os as Os[Key] extends Always ? never : Key]?: ValueOf<Os[Key]>;
};

export function longName(key: string, option: Option): string {
  return option.long ?? key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** How a user writes the option: `--date-order`, `-k` or `FILE`. */
export function spelling(key: string, option: Option): string {
  if (option.positional) return option.placeholder ?? key.toUpperCase();
  const name = longName(key, option);
  return name.length === 1 ? `-${name}` : `--${name}`;
}

/** What the value should have been, if it is not that. */
function expectation({ type, choices, min, max }: Option, value: unknown): string | undefined {
  switch (type) {
    case "flag":
    case "toggle":
      return typeof value === "boolean" ? undefined : "true or false";
    case "integer":
    case "number": {
      const isNumber = type === "integer" ? Number.isSafeInteger(value) : Number.isFinite(value);
      if (isNumber && (value as number) >= (min ?? -Infinity) && (value as number) <= (max ?? Infinity))
        return undefined;
      const bounds = `${min === undefined ? "" : ` from ${min}`}${max === undefined ? "" : ` up to ${max}`}`;
      return `a ${type === "integer" ? "whole " : ""}number${bounds}`;
    }
    case "choice":
      return choices!.includes(value as string) ? undefined : `one of ${choices!.map((c) => `"${c}"`).join(", ")}`;
    case "list":
    case "repeated":
      return Array.isArray(value) && value.every((item) => typeof item === "string") ? undefined : "a list of text";
    default:
      return typeof value === "string" ? undefined : "text";
  }
}

/** Takes the declared options out of `given`, checks them and fills in defaults. */
export function checkOptions<Os extends Options>(options: Os, given: object): OptionValues<Os> {
  const values: Record<string, unknown> = {};
  for (const [key, option] of Object.entries(options)) {
    const value = (given as Record<string, unknown>)[key] ?? option.default;
    if (value === undefined) {
      if (option.required) throw new InputError(`${spelling(key, option)} is required`);
      continue;
    }
    const expected = expectation(option, value);
    if (expected) throw new InputError(`${spelling(key, option)} must be ${expected}, not ${JSON.stringify(value)}`);
    values[key] = value;
  }
  return values as OptionValues<Os>;
}
