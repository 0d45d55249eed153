import { complement, type Operand } from "../../ptree/bitmaps.ts";
import { Subset } from "./subset.ts";
import type { ValueIndex } from "./value-index.ts";

/** The next condition is chosen on so many tuples of the class, and so many against it. A byte counts them. */
const SAMPLE = 255;

/** Some of a tuple's own values, as a rule for its decision. */
export interface GrownRule {
  readonly seed: number;
  readonly attributes: readonly number[];
  readonly support: number;
}

/** Their AND is the tuples that are known to have a rule's values and its decision. */
export function supporters(index: ValueIndex, seed: number, attributes: readonly number[]): Operand[] {
  return [
    ...attributes.map((attribute) => index.like(seed, attribute, false)),
    index.withDecision(index.rows.decisions[seed]),
  ];
}

/**
 * Grows one rule from one seed. An opponent is a tuple that breaks the rule if it matches. For a certain rule that is any
 * tuple not known to be in the class, and its gaps match. For a possible rule it is one known to be in another class, and
 * its gaps do not.
 */
export class RuleGrower {
  private readonly allies: Subset;
  private readonly opponents: Subset;
  /** For the kernel, which explains them. */
  private readonly listed: Uint32Array;
  private readonly tails: Uint8Array;
  private readonly tallies: Uint8Array;

  constructor(
    private readonly index: ValueIndex,
    private readonly certain: boolean,
  ) {
    this.allies = new Subset(index);
    this.opponents = new Subset(index);
    const { arena, layout } = index.rows.set;
    const longest = layout.fields.reduce((most, { bytes }) => Math.max(most, bytes), 1);
    this.listed = arena.allocate(Uint32Array, SAMPLE);
    this.tallies = arena.allocate(Uint8Array, layout.stride);
    this.tails = arena.allocate(Uint8Array, (longest - 1) * layout.stride);
    for (const { offset, bytes } of layout.fields) {
      for (let byte = 1; byte < bytes; byte++) this.tails[(byte - 1) * layout.stride + offset] = 255;
    }
  }

  /** A rule that can spare none of its conditions, or undefined if all that the seed knows makes no rule. */
  grow(seed: number): GrownRule | undefined {
    const { allies, opponents, certain, index } = this;
    const { bitmaps, rows } = index;
    const known = rows.attributes.filter((attribute) => rows.code(seed, attribute) !== 0);
    const ownClass = index.withDecision(rows.decisions[seed]);
    const opposed = (certain ? [ownClass] : [ownClass, index.withDecision(0)]).map(complement);
    let chosen: number[] = [];
    allies.reset([ownClass]);
    opponents.reset(opposed);
    while (opponents.count > 0) {
      const best = this.bestCondition(seed, known, allies.sample(SAMPLE), opponents.sample(SAMPLE));
      if (best < 0) return undefined;
      chosen.push(best);
      allies.narrow(seed, best, false);
      opponents.narrow(seed, best, certain);
    }
    const grown = chosen;
    for (const attribute of grown.slice(0, -1)) {
      const rest = chosen.filter((other) => other !== attribute);
      if (!bitmaps.some([...rest.map((other) => index.like(seed, other, certain)), ...opposed])) chosen = rest;
    }
    if (chosen !== grown) allies.reset(supporters(index, seed, chosen));
    return { seed, attributes: chosen.sort((a, b) => a - b), support: rows.weigh(allies.all()) };
  }

  /** The condition of highest FOIL gain among those that shut out an opponent, or -1. */
  private bestCondition(seed: number, known: readonly number[], allies: Uint32Array, opponents: Uint32Array): number {
    const precision = Math.log(allies.length / (allies.length + opponents.length));
    let best = -1;
    let bestGain = -Infinity;
    const { fields } = this.index.rows.set.layout;
    const [inFavour, opposing] = [
      this.matches(seed, allies, false).slice(),
      this.matches(seed, opponents, this.certain),
    ];
    for (const attribute of known) {
      const against = opposing[fields[attribute].offset];
      if (against === opponents.length) continue;
      // The seed itself matches, even if the sample missed it.
      const kept = Math.max(1, inFavour[fields[attribute].offset]);
      const gain = kept * (Math.log(kept / (kept + against)) - precision);
      if (gain <= bestGain) continue;
      best = attribute;
      bestGain = gain;
    }
    return best;
  }

  /** By the offset of a column: how many of the tuples match the seed in it. Good until the next call. */
  private matches(seed: number, some: Uint32Array, orGap: boolean): Uint8Array {
    const { listed, tails, tallies } = this;
    const {
      kernel,
      tuples,
      layout: { stride },
    } = this.index.rows.set;
    listed.set(some);
    kernel.tallyMatches(
      tuples.byteOffset,
      stride,
      seed,
      listed.byteOffset,
      some.length,
      orGap,
      tails.byteOffset,
      tails.length / stride,
      tallies.byteOffset,
    );
    return tallies;
  }
}
