// Checks of what a program passes in. A call that fails one has no effect.
import { TuttiError } from "../control/errors.ts";
import { arrayType, type TypedArray } from "../messaging/values.ts";

export function badArgument(name: string, expected: string, given: unknown): TuttiError {
  let shown =
    typeof given === "string" ? `"${given}"` : typeof given === "object" && given ? "an object" : String(given);
  if (Array.isArray(given)) shown = `an array of ${given.length}`;
  return new TuttiError("ERR_TUTTI_ARGUMENT", `${name} must be ${expected}, not ${shown}`);
}

export function checkRank(name: string, rank: unknown, size: number): number {
  if (typeof rank === "number" && (rank | 0) === rank && rank >= 0 && rank < size) return rank | 0;
  throw badArgument(name, `a rank from 0 to ${size - 1}`, rank);
}

export function checkTag(tag: unknown): number {
  if (typeof tag === "number" && (tag | 0) === tag && tag >= 0) return tag | 0;
  throw badArgument("tag", "a whole number from 0 to 2147483647", tag);
}

/** In MPI the tag or root is one more argument, and a port that kept it there would silently get 0. */
export function checkOptions<Options>(options: Options): Options {
  if (options === undefined || typeof options === "object") return options;
  throw badArgument("options", "an object such as { tag: 1 } or { root: 1 }", options);
}

export function checkInto(into: unknown): TypedArray | undefined {
  if (into === undefined || arrayType(into) >= 0) return into as TypedArray | undefined;
  throw badArgument("into", "a typed array", into);
}

export function checkParts<Part>(
  name: string,
  parts: readonly Part[] | null | undefined,
  size: number,
): readonly Part[] {
  if (Array.isArray(parts) && parts.length === size) return parts;
  throw badArgument(name, `an array of ${size}, one for each rank`, parts);
}

export function checkIntoParts(into: readonly unknown[] | undefined, size: number): readonly TypedArray[] | undefined {
  if (into === undefined) return undefined;
  checkParts("into", into, size);
  for (let rank = 0; rank < size; rank++) {
    if (arrayType(into[rank]) < 0) throw badArgument(`into[${rank}]`, "a typed array", into[rank]);
  }
  return into as readonly TypedArray[];
}
