import { InputError } from "../control/errors.ts";
import { counted, quoted } from "./values/format.ts";

const NAMES_LISTED = 60;

/** Ways to compare a header with what was typed, strictest first. */
const LIKENESSES: readonly ((name: string) => string)[] = [
  (name) => name,
  (name) => name.normalize("NFKC").trim().toLowerCase(),
  (name) =>
    name
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[\s_-]+/g, ""),
];

/** Turns the columns that a user names into positions from 0. */
export class Selector {
  /** For each likeness that has been needed, the positions of the headers under it. */
  private readonly indexes: Map<string, number[]>[] = [];

  constructor(
    private readonly source: string,
    private readonly names: readonly string[],
  ) {}

  column(token: string): number {
    return this.find(token) ?? this.refuse(token);
  }

  select(list: string | readonly string[]): number[] {
    return [...new Set([list].flat().flatMap((text) => this.list(text)))];
  }

  private list(text: string): number[] {
    const parts = text.split(",");
    const longest = this.names.reduce((most, name) => Math.max(most, name.split(",").length), 1);
    const positions: number[][] = [];
    for (let from = 0; from < parts.length; ) {
      // A header may hold commas itself.
      const joined = (to: number): string => parts.slice(from, to).join(",");
      let to = Math.min(parts.length, from + longest);
      while (to > from + 1 && this.named(joined(to)) === undefined) to--;
      positions.push(this.range(joined(to).trim()));
      from = to;
    }
    return positions.flat();
  }

  private range(token: string): number[] {
    const single = this.find(token);
    if (single !== undefined) return [single];
    for (let dash = token.indexOf("-", 1); dash > 0; dash = token.indexOf("-", dash + 1)) {
      const [from, to] = [token.slice(0, dash).trim(), token.slice(dash + 1).trim()];
      // In #7-15, the sign is about both ends.
      const [first, last] = [this.find(from), this.find(from.startsWith("#") && /^\d+$/.test(to) ? `#${to}` : to)];
      if (first === undefined || last === undefined) continue;
      if (first > last) throw new InputError(`the range of columns ${token} runs backwards`);
      return Array.from({ length: last - first + 1 }, (_, index) => first + index);
    }
    return this.refuse(token);
  }

  private find(token: string): number | undefined {
    if (/^#\d+$/.test(token)) return this.at(token.slice(1)) ?? this.named(token);
    const named = this.named(token) ?? (token.startsWith("name:") ? this.named(token.slice(5)) : undefined);
    const placed = this.at(token);
    if (named === undefined || placed === undefined || named === placed) return named ?? placed;
    throw new InputError(
      `${this.source}: ${token} is both the header of column ${named + 1} and the position of column ${quoted(this.names[placed])}; write name:${token} or #${token}`,
    );
  }

  private at(token: string): number | undefined {
    return /^\d+$/.test(token) && Number(token) >= 1 && Number(token) <= this.names.length
      ? Number(token) - 1
      : undefined;
  }

  private named(token: string): number | undefined {
    // Without its dash, the range 1-2 would be the header 12.
    for (let level = 0; level < (/\p{L}/u.test(token) ? LIKENESSES.length : 2); level++) {
      const found = this.indexAt(level).get(LIKENESSES[level](token)) ?? [];
      if (found.length === 1) return found[0];
      if (found.length > 1) {
        const choices = found
          .slice(0, NAMES_LISTED)
          .map((position) => `#${position + 1}`)
          .join(" or ");
        throw new InputError(`${this.source} has ${found.length} columns called ${quoted(token)}; write ${choices}`);
      }
    }
    return undefined;
  }

  private indexAt(level: number): Map<string, number[]> {
    if (!this.indexes[level]) {
      const index = new Map<string, number[]>();
      for (const [position, name] of this.names.entries()) {
        const key = LIKENESSES[level](name);
        if (!index.get(key)?.push(position)) index.set(key, [position]);
      }
      this.indexes[level] = index;
    }
    return this.indexes[level];
  }

  private refuse(token: string): never {
    const { source, names } = this;
    const listed = names.slice(0, NAMES_LISTED).map(quoted).join(", ");
    const more = names.length > NAMES_LISTED ? ` and ${names.length - NAMES_LISTED} more` : "";
    const known = names.every((name, position) => name === String(position + 1))
      ? `it has no header, and ${counted(names.length, "column")} numbered from 1 (--header takes the first row as names)`
      : `its columns are ${listed}${more}`;
    throw new InputError(`${source} has no column ${quoted(token)}; ${known}`);
  }
}
