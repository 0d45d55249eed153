import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { blockRange, concatenated, indicesWhere } from "../../parallel/index.ts";
import { type Forced, findForced } from "./completions.ts";
import { bitIn, type DecisionSets, isCertain } from "./decision-sets.ts";
import { classLabels, type DecisionTable, fillConstants } from "./decision-table.ts";
import { DistinctRows } from "./distinct-rows.ts";
import { Search } from "./search.ts";

export const APPROXIMATIONS = ["certainLower", "certainUpper", "possibleLower", "possibleUpper"] as const;
export type Approximation = (typeof APPROXIMATIONS)[number];

export interface Semantics {
  /** `open`, the default: a gap may hide a value that no row has. `closed`: it takes a declared or observed one. */
  readonly domain?: "open" | "closed";
  /** `exact`, the default, agrees with the possible worlds. `published` gives the looser bounds of Cao et al. */
  readonly method?: "exact" | "published";
}

/** The classes in whose approximations an object lies. */
export interface Membership extends Record<Approximation, string[]> {
  certainPositive: boolean;
  possiblePositive: boolean;
}

/** Which approximations each tuple is in. */
export class Memberships {
  /** By word of a set of decisions: the bits that stand for classes. */
  private readonly classBits: Int32Array;

  private constructor(
    readonly rows: DistinctRows,
    readonly labels: readonly string[],
    readonly compatible: DecisionSets,
    private readonly contested: Uint32Array,
    private readonly forced: Forced,
    private readonly published: boolean,
  ) {
    this.classBits = new Int32Array(compatible.words.length);
    for (let code = 1; code < labels.length; code++) this.classBits[code >> 5] |= 1 << code;
  }

  static async of(
    comm: Communicator,
    given: DecisionTable,
    { domain, method }: Semantics,
    canonical: boolean = false,
  ): Promise<Memberships> {
    const closed = domain === "closed";
    if (closed && method === "published") throw new InputError("--method published knows only --domain open");
    const table = closed ? fillConstants(given) : given;
    const labels = classLabels(table);
    const rows = await DistinctRows.of(comm, table, canonical);
    const compatible = await new Search(comm, rows, labels.length).compatibleDecisions();
    const contested = await concatenated(comm, compatible.contested(rows.decisions, blockRange(comm, rows.count)));
    const forced = await findForced(comm, rows, contested, labels.length, closed);
    return new Memberships(rows, labels, compatible, contested, forced, method === "published");
  }

  /** Whether a tuple is in all four approximations of its own class, and in no other. Most are. */
  isPlain(tuple: number): boolean {
    const decision = this.rows.decisions[tuple];
    return decision !== 0 && !this.compatible.hasOther(tuple, decision) && !this.isLeftOut(tuple);
  }

  /** The tuples that are not plain. */
  exceptions(): Uint32Array {
    return this.published ? indicesWhere(this.rows.count, (tuple) => !this.isPlain(tuple)) : this.contested;
  }

  /** Writes the codes of the classes in whose approximation a tuple lies, from `out[at]`. Returns where they end. */
  list(approximation: Approximation, tuple: number, out: Uint16Array, at: number): number {
    for (let word = 0; word < this.classBits.length; word++) {
      for (let bits = this.bits(approximation, tuple, word); bits !== 0; bits &= bits - 1) {
        out[at++] = 32 * word + 31 - Math.clz32(bits & -bits);
      }
    }
    return at;
  }

  isCertainPositive(tuple: number): boolean {
    return this.published ? this.isPlain(tuple) : isCertain(this.compatible, tuple, this.rows.decisions[tuple]);
  }

  isPossiblePositive(tuple: number): boolean {
    for (let word = 0; word < this.classBits.length; word++) {
      if (this.bits("possibleLower", tuple, word) !== 0) return true;
    }
    return this.labels.length === 1;
  }

  of(tuple: number): Membership {
    const codes = new Uint16Array(this.labels.length);
    const labelsIn = (approximation: Approximation): string[] =>
      Array.from(codes.subarray(0, this.list(approximation, tuple, codes, 0)), (code) => this.labels[code]);
    return {
      ...byApproximation(labelsIn),
      certainPositive: this.isCertainPositive(tuple),
      possiblePositive: this.isPossiblePositive(tuple),
    };
  }

  /** The published equations take only complete rows for certain. */
  private isLeftOut(tuple: number): boolean {
    return this.published && this.rows.gaps(tuple) > 0;
  }

  private bits(approximation: Approximation, tuple: number, word: number): number {
    const decision = this.rows.decisions[tuple];
    const classes = this.classBits[word];
    const own = bitIn(word, decision) & classes;
    switch (approximation) {
      case "certainLower":
        return this.isPlain(tuple) ? own : 0;
      case "certainUpper":
        return this.isLeftOut(tuple) ? 0 : own | this.forced.met.words[word][tuple];
      case "possibleLower":
        return (decision === 0 ? classes : own) & (this.published ? -1 : ~this.forced.barred.words[word][tuple]);
      case "possibleUpper":
        return decision === 0 || this.compatible.has(tuple, 0) ? classes : this.compatible.words[word][tuple];
    }
  }
}

export function byApproximation<T>(make: (approximation: Approximation, index: number) => T): Record<Approximation, T> {
  return Object.fromEntries(APPROXIMATIONS.map((name, index) => [name, make(name, index)])) as Record<Approximation, T>;
}
