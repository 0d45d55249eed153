import type { Codes } from "../../table/index.ts";
import { type DistinctRows, Groups, spaced } from "./distinct-rows.ts";

/** The next condition is chosen on so many tuples of the class, and so many against it. */
const SAMPLE = 256;

/** Some of a tuple's own values, as a rule for its decision. */
export interface GrownRule {
  readonly seed: number;
  readonly attributes: readonly number[];
  /** The tuples that are known to have those values and that decision. */
  readonly covered: Uint32Array;
}

/** Every attribute's codes by tuple, and, once asked for, its tuples by code. */
export class ColumnIndex {
  readonly columns: readonly Codes[];
  private readonly groups: Groups[] = [];

  constructor(readonly rows: DistinctRows) {
    this.columns = rows.attributes.map((attribute) => rows.column(attribute));
  }

  having(attribute: number, code: number): Uint32Array {
    this.groups[attribute] ??= new Groups(this.columns[attribute], this.rows.table.conditions[attribute].labels.length);
    return this.groups[attribute].of(code);
  }
}

/**
 * Grows one rule from one seed. An opponent is a tuple that breaks the rule if it matches. For a certain rule that is any
 * tuple not known to be in the class, and its gaps match. For a possible rule it is one known to be in another class, and
 * its gaps do not.
 */
export class RuleGrower {
  private readonly decisions: Codes;
  private readonly opponents: Uint32Array;
  private readonly allies: Uint32Array;
  private readonly firstOpponents = new Map<number, Uint32Array>();

  constructor(
    private readonly index: ColumnIndex,
    private readonly certain: boolean,
  ) {
    this.decisions = index.rows.decisions;
    this.opponents = new Uint32Array(index.rows.count);
    this.allies = new Uint32Array(index.rows.count);
  }

  /** A rule that can spare none of its conditions, or undefined if all that the seed knows makes no rule. */
  grow(seed: number): GrownRule | undefined {
    const { index, certain } = this;
    const decision = this.decisions[seed];
    const known = index.rows.attributes.filter((attribute) => index.columns[attribute][seed] !== 0);
    let chosen: number[] = [];
    let allies = index.rows.withDecision(decision);
    let opponents = this.someOpponents(decision);
    while (opponents.length > 0) {
      const best = this.bestCondition(seed, known, spaced(allies, SAMPLE), spaced(opponents, SAMPLE));
      if (best < 0) return undefined;
      if (chosen.push(best) === 1) [allies, opponents] = this.sidesOf(seed, best);
      else [allies, opponents] = [this.narrow(allies, seed, best, false), this.narrow(opponents, seed, best, certain)];
    }
    const grown = chosen.length;
    for (const attribute of chosen.slice(0, -1)) {
      const rest = chosen.filter((other) => other !== attribute);
      if (!this.isBroken(seed, rest)) chosen = rest;
    }
    const covered = chosen.length < grown ? this.coveredBy(seed, chosen) : allies.slice();
    return { seed, attributes: chosen.sort((a, b) => a - b), covered };
  }

  private opposes(tuple: number, decision: number): boolean {
    const other = this.decisions[tuple];
    return other !== decision && (this.certain || other !== 0);
  }

  /** A sample of all that oppose a class, which is enough to choose a first condition. */
  private someOpponents(decision: number): Uint32Array {
    let sample = this.firstOpponents.get(decision);
    if (!sample) {
      let count = 0;
      for (let tuple = 0; tuple < this.decisions.length; tuple++) {
        if (this.opposes(tuple, decision)) this.opponents[count++] = tuple;
      }
      sample = spaced(this.opponents.subarray(0, count), SAMPLE).slice();
      this.firstOpponents.set(decision, sample);
    }
    return sample;
  }

  /** The allies and the opponents that match one condition. */
  private sidesOf(seed: number, attribute: number): [Uint32Array, Uint32Array] {
    const { index, allies, opponents, decisions } = this;
    const decision = decisions[seed];
    let [allyCount, opponentCount] = [0, 0];
    for (const code of this.matchingCodes(seed, attribute)) {
      const tuples = index.having(attribute, code);
      for (let i = 0; i < tuples.length; i++) {
        const tuple = tuples[i];
        if (this.opposes(tuple, decision)) opponents[opponentCount++] = tuple;
        else if (code !== 0 && decisions[tuple] === decision) allies[allyCount++] = tuple;
      }
    }
    return [allies.subarray(0, allyCount), opponents.subarray(0, opponentCount)];
  }

  private matchingCodes(seed: number, attribute: number): number[] {
    const code = this.index.columns[attribute][seed];
    return this.certain ? [code, 0] : [code];
  }

  /** Keeps, in place, the tuples that match a condition. */
  private narrow(tuples: Uint32Array, seed: number, attribute: number, gapsMatch: boolean): Uint32Array {
    const column = this.index.columns[attribute];
    const code = column[seed];
    const alike = gapsMatch ? 0 : code;
    let kept = 0;
    for (let i = 0; i < tuples.length; i++) {
      const value = column[tuples[i]];
      tuples[kept] = tuples[i];
      kept += Number(value === code) | Number(value === alike);
    }
    return tuples.subarray(0, kept);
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

  private rarest(seed: number, attributes: readonly number[]): number {
    const sizes = attributes.map(
      (attribute) => this.index.having(attribute, this.index.columns[attribute][seed]).length,
    );
    return attributes[sizes.indexOf(Math.min(...sizes))];
  }

  private isBroken(seed: number, attributes: readonly number[]): boolean {
    const { index, certain } = this;
    const first = this.rarest(seed, attributes);
    const decision = this.decisions[seed];
    const columns = attributes.filter((attribute) => attribute !== first).map((attribute) => index.columns[attribute]);
    for (const code of this.matchingCodes(seed, first)) {
      const tuples = index.having(first, code);
      for (let i = 0; i < tuples.length; i++) {
        if (this.opposes(tuples[i], decision) && matchesAll(columns, tuples[i], seed, certain)) return true;
      }
    }
    return false;
  }

  private coveredBy(seed: number, attributes: readonly number[]): Uint32Array {
    const [allies] = this.sidesOf(seed, this.rarest(seed, attributes));
    return attributes.reduce((kept, attribute) => this.narrow(kept, seed, attribute, false), allies).slice();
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

function matchesAll(columns: readonly Codes[], tuple: number, seed: number, gapsMatch: boolean): boolean {
  for (const column of columns) if (column[tuple] !== column[seed] && !(gapsMatch && column[tuple] === 0)) return false;
  return true;
}
