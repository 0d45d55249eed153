// A set of attributes keeps the certain positive region unless the search finds a conflict: a row of the region, and a row
// that only other attributes tell from it. Such pairs are all that is ever seen of the quadratic discernibility matrix.

import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { indicesWhere, withDuplicate } from "../../parallel/index.ts";
import { compareLists, DEFAULT_LIMIT } from "./classes.ts";
import { isCertain } from "./decision-sets.ts";
import { classLabels, type DecisionTable } from "./decision-table.ts";
import { DistinctRows } from "./distinct-rows.ts";
import { spaced } from "./lists.ts";
import { MAX_CONFLICTS, Search } from "./search.ts";
import { Transversals } from "./transversals.ts";
import { inTurns } from "./turns.ts";

const CONFLICTS_PER_CANDIDATE = 64;
const CANDIDATES_PER_RANK = 4;

export interface ReductOptions {
  /** Find every reduct, and not just one. */
  readonly all?: boolean;
  /** With `all`, more reducts than this are an error. Defaults to 10,000. */
  readonly limit?: number;
}

/** The same on every rank. Attributes are in the order of the table. */
export interface Reducts {
  readonly objects: number;
  readonly certainPositive: number;
  readonly core: readonly string[];
  /** The shortest first. */
  readonly reducts: readonly (readonly string[])[];
}

class Reducer {
  constructor(
    private readonly comm: Communicator,
    private readonly rows: DistinctRows,
    private readonly search: Search,
    private readonly region: Uint32Array,
  ) {}

  /** Adds the attribute that settles most conflicts until there are none, and then drops what has become needless. */
  async greedy(): Promise<number[]> {
    let chosen: number[] = [];
    // The search stops at its limit, so a spread of rows gives a fairer vote than the whole region would.
    for (const tuples of new Set([spaced(this.region, MAX_CONFLICTS), this.region])) {
      for (let best = this.mostNeeded(tuples, chosen); best >= 0; best = this.mostNeeded(tuples, chosen))
        chosen.push(best);
    }
    // What a set cannot spare, none of its subsets can.
    for (let spare = await this.needless(chosen, chosen); spare.length > 0; ) {
      const dropped = spare.pop();
      chosen = chosen.filter((attribute) => attribute !== dropped);
      spare = await this.needless(spare, chosen);
    }
    return chosen.sort((a, b) => a - b);
  }

  /** The core lies within any reduct. */
  async core(reduct: readonly number[]): Promise<number[]> {
    const spare = await this.needless(reduct, this.rows.attributes);
    return reduct.filter((attribute) => !spare.includes(attribute));
  }

  /** Takes the minimal sets that settle all conflicts seen so far. Each is a reduct, or else shows new conflicts. */
  async all(limit: number): Promise<number[][]> {
    const candidates = new Transversals(this.rows.attributes.length);
    const batchSize = CANDIDATES_PER_RANK * this.comm.size;
    const reducts: number[][] = [];
    for (let batch = candidates.next(batchSize); batch.length > 0; batch = candidates.next(batchSize)) {
      const edges = await inTurns(this.comm, batch, ({ members }) =>
        this.discerning(this.region, members, CONFLICTS_PER_CANDIDATE),
      );
      for (const [i, branch] of batch.entries()) {
        if (edges[i].length > 0) candidates.reopen(branch);
        else reducts.push(branch.members.toSorted((a, b) => a - b));
      }
      if (reducts.length > limit) {
        throw new InputError(`the table has more than ${limit} reducts; raise --limit, or use fewer attributes`);
      }
      candidates.add(edges.flat());
    }
    return reducts.sort(compareLists);
  }

  /** For some conflicts under `attributes`, the other attributes that would settle each. */
  private discerning(tuples: Uint32Array, attributes: readonly number[], limit: number): number[][] {
    const { rows } = this;
    const pairs = this.search.conflicts(tuples, attributes, limit);
    return Array.from({ length: pairs.length / 2 }, (_, i) =>
      rows.attributes.filter((attribute) => rows.clash(pairs[2 * i], pairs[2 * i + 1], attribute)),
    );
  }

  /** The attribute that settles most conflicts, the first of equals, or -1 if there are none. */
  private mostNeeded(tuples: Uint32Array, chosen: readonly number[]): number {
    const votes = new Uint32Array(this.rows.attributes.length);
    for (const edge of this.discerning(tuples, chosen, MAX_CONFLICTS)) for (const attribute of edge) votes[attribute]++;
    const most = votes.reduce((a, b) => Math.max(a, b), 0);
    return most === 0 ? -1 : votes.indexOf(most);
  }

  /** Those of `tried` that `attributes` can do without, one at a time. */
  private async needless(tried: readonly number[], attributes: readonly number[]): Promise<number[]> {
    const isNeedless = await inTurns(this.comm, tried, (attribute) => {
      const rest = attributes.filter((other) => other !== attribute);
      return this.search.conflicts(this.region, rest, 1).length === 0;
    });
    return tried.filter((_, i) => isNeedless[i]);
  }
}

/** Collective. Minimal sets of attributes that keep the certain positive region, and the core that they all share. */
export function reducts(comm: Communicator, table: DecisionTable, options: ReductOptions = {}): Promise<Reducts> {
  return withDuplicate(comm, async (comm) => {
    const codes = classLabels(table).length;
    const rows = await DistinctRows.of(comm, table, true);
    const search = new Search(comm, rows, codes);
    const compatible = await search.compatibleDecisions();
    const region = indicesWhere(rows.count, (tuple) => isCertain(compatible, tuple, rows.decisions[tuple]));
    const reducer = new Reducer(comm, rows, search, region);
    const found = options.all ? await reducer.all(options.limit ?? DEFAULT_LIMIT) : [await reducer.greedy()];
    const core = options.all
      ? found[0].filter((a) => found.every((other) => other.includes(a)))
      : await reducer.core(found[0]);
    const named = (attributes: readonly number[]): string[] => attributes.map((i) => table.conditions[i].name);
    return {
      objects: rows.totalRows,
      certainPositive: rows.weigh(region),
      core: named(core),
      reducts: found.map(named),
    };
  });
}
