import type { Communicator } from "../../comm/index.ts";
import { indicesWhere, withDuplicate } from "../../parallel/index.ts";
import { type Bitmap, complement } from "../../ptree/bitmaps.ts";
import { DEFAULT_LIMIT } from "./classes.ts";
import type { DecisionTable } from "./decision-table.ts";
import { Memberships } from "./memberships.ts";
import { type GrownRule, RuleGrower, supporters } from "./rule-grower.ts";
import { inTurns } from "./turns.ts";
import { ValueIndex } from "./value-index.ts";

/** Rules are grown from so many seeds at once. It is fixed so that the rules are the same on any number of ranks. */
const SEEDS_PER_ROUND = 32;
/** Seeds that yield no rule take time too, so the limit allows only so many of them for each rule. */
const BARREN_PER_RULE = 10;

export interface RuleOptions {
  /** Leave out rules of less support. Defaults to 1. */
  readonly minSupport?: number;
  /** Stop after growing so many rules of each kind. Defaults to 10,000. */
  readonly limit?: number;
}

export interface Rule {
  /** A certain rule holds in every world, and a possible one in some but not all. */
  readonly kind: "certain" | "possible";
  readonly conditions: readonly { readonly attribute: string; readonly value: string }[];
  readonly decision: string;
  /** The objects that are known to have the conditions' values and the decision. */
  readonly support: number;
}

/** The same on every rank. */
export interface Rules {
  readonly objects: number;
  /** The objects that support a certain rule, and those that support only a possible one. */
  readonly covered: { readonly certain: number; readonly possible: number };
  /** The limit was reached while there were still objects to cover. */
  readonly truncated: boolean;
  /** Certain rules first, and each kind by falling support. */
  readonly rules: readonly Rule[];
}

/** A step near the golden section that visits all of `count` places, so that seeds taken together lie far apart. */
function strideThrough(count: number): number {
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  let step = Math.max(1, Math.round(0.618 * count));
  while (divisor(step, count) > 1) step++;
  return step;
}

/** Sequential covering: grows rules from tuples that no rule covers yet. */
class Covering {
  truncated = false;
  /** The tuples that the rules kept so far cover, and those that the rules of the current search do too. */
  private readonly kept: Bitmap;
  private readonly covered: Bitmap;
  private readonly gained: Bitmap;

  constructor(
    private readonly comm: Communicator,
    private readonly index: ValueIndex,
    private readonly limit: number,
    private readonly minSupport: number,
  ) {
    [this.kept, this.covered, this.gained] = [0, 1, 2].map(() => index.bitmaps.create());
  }

  get coveredRows(): number {
    return this.index.rows.weigh(this.index.bitmaps.list(this.kept));
  }

  async cover(seeds: Uint32Array, certain: boolean): Promise<GrownRule[]> {
    const { covered, index } = this;
    const isOpen = (seed: number): boolean => !index.bitmaps.has(covered, seed);
    index.bitmaps.and(covered, [this.kept]);
    const grower = new RuleGrower(index, certain);
    const step = strideThrough(seeds.length);
    const rules: GrownRule[] = [];
    let [visited, at, barren] = [0, 0, 0];
    const isSpent = (): boolean => rules.length === this.limit || barren >= BARREN_PER_RULE * this.limit;
    while (visited < seeds.length && !isSpent()) {
      const round: number[] = [];
      for (; visited < seeds.length && round.length < SEEDS_PER_ROUND; visited++, at = (at + step) % seeds.length) {
        if (isOpen(seeds[at])) round.push(seeds[at]);
      }
      const grown = (await inTurns(this.comm, round, (seed) => grower.grow(seed))).filter((rule) => rule !== undefined);
      barren += round.length - grown.length;
      for (const rule of grown.sort(byMerit)) {
        if (!isOpen(rule.seed) || rules.length === this.limit) continue;
        this.extend(covered, rule);
        rules.push(rule);
      }
    }
    this.truncated ||= isSpent() && seeds.some(isOpen);
    // A rule that covers nothing beyond stronger ones is needless.
    return rules.sort(byMerit).filter((rule) => rule.support >= this.minSupport && this.extend(this.kept, rule));
  }

  /** Adds the tuples that support a rule to a bitmap, and says whether any was new to it. */
  private extend(bitmap: Bitmap, { seed, attributes }: GrownRule): boolean {
    const { gained, index } = this;
    const count = index.bitmaps.and(gained, [...supporters(index, seed, attributes), complement(bitmap)]);
    index.bitmaps.or(bitmap, bitmap, gained);
    return count > 0;
  }
}

function byMerit(a: GrownRule, b: GrownRule): number {
  return b.support - a.support || a.attributes.length - b.attributes.length || a.seed - b.seed;
}

/** Collective. Short rules that cover the certain lower approximations, and then what they can of the possible ones. */
export function rules(comm: Communicator, table: DecisionTable, options: RuleOptions = {}): Promise<Rules> {
  return withDuplicate(comm, async (comm) => {
    const memberships = await Memberships.of(comm, table, {}, true);
    const { rows, labels } = memberships;
    const index = new ValueIndex(rows);
    const covering = new Covering(comm, index, options.limit ?? DEFAULT_LIMIT, options.minSupport ?? 1);
    const find = async (kind: Rule["kind"], isSeed: (tuple: number) => boolean): Promise<Rule[]> => {
      const found = await covering.cover(indicesWhere(rows.count, isSeed), kind === "certain");
      return found.map(({ seed, attributes, support }) => ({
        kind,
        conditions: attributes.map((attribute) => {
          const { name, labels } = table.conditions[attribute];
          return { attribute: name, value: labels[rows.code(seed, attribute)] };
        }),
        decision: labels[rows.decisions[seed]],
        support,
      }));
    };
    const certainRules = await find("certain", (tuple) => memberships.isPlain(tuple));
    const certain = covering.coveredRows;
    const possibleRules = await find(
      "possible",
      (tuple) => rows.decisions[tuple] !== 0 && !memberships.isPlain(tuple) && memberships.isPossiblePositive(tuple),
    );
    return {
      objects: rows.totalRows,
      covered: { certain, possible: covering.coveredRows - certain },
      truncated: covering.truncated,
      rules: [...certainRules, ...possibleRules],
    };
  });
}
