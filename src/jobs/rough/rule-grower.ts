import { type Bitmap, complement, type Operand } from "../../ptree/bitmaps.ts";
import type { Codes } from "../../table/index.ts";
import type { ValueIndex } from "./value-index.ts";

/** The next condition is chosen on so many tuples of the class, and so many against it. */
const SAMPLE = 256;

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
  private readonly allies: Bitmap;
  private readonly opponents: Bitmap;

  constructor(
    private readonly index: ValueIndex,
    private readonly certain: boolean,
  ) {
    this.allies = index.bitmaps.create();
    this.opponents = index.bitmaps.create();
  }

  /** A rule that can spare none of its conditions, or undefined if all that the seed knows makes no rule. */
  grow(seed: number): GrownRule | undefined {
    const { allies, opponents, certain, index } = this;
    const { bitmaps, rows } = index;
    index.trim();
    const known = rows.attributes.filter((attribute) => index.columns[attribute][seed] !== 0);
    const ownClass = index.withDecision(rows.decisions[seed]);
    const opposed = (certain ? [ownClass] : [ownClass, index.withDecision(0)]).map(complement);
    let chosen: number[] = [];
    let allyCount = bitmaps.and(allies, [ownClass]);
    let opponentCount = bitmaps.and(opponents, opposed);
    while (opponentCount > 0) {
      const best = this.bestCondition(
        seed,
        known,
        index.sample(allies, allyCount, SAMPLE),
        index.sample(opponents, opponentCount, SAMPLE),
      );
      if (best < 0) return undefined;
      chosen.push(best);
      allyCount = bitmaps.and(allies, [allies, index.like(seed, best, false)]);
      opponentCount = bitmaps.and(opponents, [opponents, index.like(seed, best, certain)]);
    }
    for (const attribute of chosen.slice(0, -1)) {
      const rest = chosen.filter((other) => other !== attribute);
      if (bitmaps.count([...rest.map((other) => index.like(seed, other, certain)), ...opposed]) === 0) chosen = rest;
    }
    bitmaps.and(allies, supporters(index, seed, chosen));
    return { seed, attributes: chosen.sort((a, b) => a - b), support: rows.weigh(bitmaps.list(allies)) };
  }

  /** The condition of highest FOIL gain among those that shut out an opponent, or -1. */
  private bestCondition(seed: number, known: readonly number[], allies: Uint32Array, opponents: Uint32Array): number {
    const precision = Math.log(allies.length / (allies.length + opponents.length));
    let best = -1;
    let bestGain = -Infinity;
    for (const attribute of known) {
      const column = this.index.columns[attribute];
      const code = column[seed];
      const against = countMatches(column, opponents, code, this.certain ? 0 : code);
      if (against === opponents.length) continue;
      // The seed itself matches, even if the sample missed it.
      const kept = Math.max(1, countMatches(column, allies, code, code));
      const gain = kept * (Math.log(kept / (kept + against)) - precision);
      if (gain <= bestGain) continue;
      best = attribute;
      bestGain = gain;
    }
    return best;
  }
}

function countMatches(column: Codes, tuples: Uint32Array, code: number, alike: number): number {
  let matches = 0;
  for (let i = 0; i < tuples.length; i++) {
    const value = column[tuples[i]];
    matches += Number(value === code) | Number(value === alike);
  }
  return matches;
}
