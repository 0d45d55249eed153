import type { Communicator } from "../../comm/index.ts";
import { bitIn, DecisionSets } from "./decision-sets.ts";
import { domainOf } from "./decision-table.ts";
import type { DistinctRows } from "./distinct-rows.ts";
import { writeCode } from "./layout.ts";
import { TupleSet } from "./tuple-set.ts";

/** What holds for a tuple however its gaps are filled, because complete rows leave it no other way. */
export interface Forced {
  /** The decisions that an identical row has in every world. */
  readonly met: DecisionSets;
  /** The decisions k such that, in every world, an identical row has another than k. */
  readonly barred: DecisionSets;
}

/** The conditions of complete rows, each with the known decisions that it carries. */
class CompleteRows {
  readonly set: TupleSet;
  readonly carried: DecisionSets;

  constructor(rows: DistinctRows, contested: Uint32Array, codes: number) {
    const { decisions } = rows;
    // A row that is compatible with no other decision than its own can force nothing on anyone.
    const list = contested.filter((tuple) => decisions[tuple] !== 0 && rows.gaps(tuple) === 0);
    this.set = new TupleSet(rows.set.layout, list.length);
    const ids = this.set.addMasked(rows.set, list, rows.set.layout.mask(rows.attributes));
    this.carried = new DecisionSets(this.set.size, codes);
    for (let i = 0; i < list.length; i++) this.carried.add(ids[i], decisions[list[i]]);
  }

  /** The one decision that a complete row carries, or 0 if it carries several. */
  soleDecision(id: number): number {
    const word = this.carried.words.findIndex((bits) => bits[id] !== 0);
    const code = 32 * word + 31 - Math.clz32(this.carried.words[word][id]);
    return this.carried.hasOther(id, code) ? 0 : code;
  }
}

/** Goes through the ways to complete a tuple, for as long as each is a row of the table. */
class Completions {
  private readonly conditionMask: Uint8Array;
  /** How many values a gap can take; infinitely many, in effect, if one of them is in no row. */
  private readonly choices: readonly number[];
  private readonly met: Int32Array;
  private readonly barred: Int32Array;

  constructor(
    private readonly rows: DistinctRows,
    private readonly complete: CompleteRows,
    private readonly forced: Forced,
  ) {
    this.conditionMask = rows.set.layout.mask(rows.attributes);
    this.choices = rows.table.conditions.map((attribute) =>
      domainOf(attribute).length > attribute.labels.length ? Infinity : attribute.labels.length - 1,
    );
    this.met = new Int32Array(forced.met.words.length);
    this.barred = new Int32Array(forced.met.words.length);
  }

  settle(tuple: number): void {
    const { rows, complete, choices, met, barred } = this;
    const { fields, stride } = rows.set.layout;
    const gaps = rows.gaps(tuple) === 0 ? [] : rows.attributes.filter((column) => rows.code(tuple, column) === 0);
    const ways = gaps.reduce((product, column) => product * choices[column], 1);
    if (ways > complete.set.size) return;

    const completion = complete.set.batch;
    for (let i = 0; i < stride; i++) completion[i] = rows.set.tuples[tuple * stride + i] & this.conditionMask[i];
    met.fill(-1);
    barred.fill(-1);
    for (let way = 0; way < ways; way++) {
      let rest = way;
      for (const column of gaps) {
        writeCode(completion, fields[column], 1 + (rest % choices[column]));
        rest = Math.floor(rest / choices[column]);
      }
      const id = complete.set.findFirst();
      if (id < 0) return;
      const sole = complete.soleDecision(id);
      for (let word = 0; word < met.length; word++) {
        met[word] &= complete.carried.words[word][id];
        barred[word] &= ~bitIn(word, sole);
      }
    }
    for (let word = 0; word < met.length; word++) {
      this.forced.met.words[word][tuple] = met[word];
      this.forced.barred.words[word][tuple] = barred[word];
    }
  }
}

/** Collective. In an open domain a gap can always hide a value that no row has, so only complete tuples are forced. */
export async function findForced(
  comm: Communicator,
  rows: DistinctRows,
  contested: Uint32Array,
  codes: number,
  closed: boolean,
): Promise<Forced> {
  const forced = { met: new DecisionSets(rows.count, codes), barred: new DecisionSets(rows.count, codes) };
  const complete = new CompleteRows(rows, contested, codes);
  if (complete.set.size === 0) return forced;
  const completions = new Completions(rows, complete, forced);
  if (!closed) {
    for (const tuple of contested) if (rows.gaps(tuple) === 0) completions.settle(tuple);
    return forced;
  }
  for (let i = comm.rank; i < contested.length; i += comm.size) completions.settle(contested[i]);
  await forced.met.unite(comm);
  await forced.barred.unite(comm);
  return forced;
}
