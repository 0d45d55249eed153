import { InputError } from "../../src/control/errors.ts";

const MAX_HOSTS = 4096;

/** Splits `pc[1,3],gpu` at the commas that stand outside brackets. */
export function splitHostList(list: string): string[] {
  return list.split(/,(?![^[\]]*\])/).map((item) => item.trim());
}

/** The names that `pc[01-03,7]` stands for. Leading zeros set the width, and a name may hold several ranges. */
export function expandRanges(pattern: string): string[] {
  let names = [""];
  for (const [index, piece] of pattern.split(/\[([^[\]]*)\]/).entries()) {
    const endings = index % 2 === 0 ? [piece] : expandList(piece);
    checkHostCount(names.length * endings.length);
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  return names;
}

function expandList(list: string): string[] {
  const numbers: string[] = [];
  for (const range of list.split(",")) checkHostCount(numbers.push(...expandRange(range)));
  return numbers;
}

function expandRange(range: string): string[] {
  const [, first, last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(range) ?? [];
  if (first === undefined) throw new InputError(`[${range}] is not a range such as [01-16] or [1,3,5]`);
  const length = Number(last) - Number(first) + 1;
  if (length < 1) throw new InputError(`the range [${range}] runs backwards`);
  checkHostCount(length);
  return Array.from({ length }, (_, offset) => String(Number(first) + offset).padStart(first.length, "0"));
}

export function checkHostCount(count: number): void {
  if (count > MAX_HOSTS) throw new InputError(`a job takes at most ${MAX_HOSTS} hosts`);
}
