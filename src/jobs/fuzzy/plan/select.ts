// Runs one SELECT up to its projection: scans every item, then joins them one by one, making each test as early as it
// can be made.
//
// Tests that share a fuzzy column have one degree between them. Those that are at hand early give an upper bound of it,
// which is safe to filter by, and are made again with the rest.
import type { Communicator } from "../../../comm/index.ts";
import { together } from "../../../table/index.ts";
import type { Item, Scope } from "../sql/scope.ts";
import { printTest, type Test, usesOf } from "../sql/tests.ts";
import { BILLION, independent } from "./degrees.ts";
import type { Frame } from "./frame.ts";
import { type Equality, join, type Side } from "./join.ts";
import { isGraded, scan } from "./scan.ts";
import type { Step } from "./steps.ts";

function isWithin(test: Test, items: readonly Item[]): boolean {
  return usesOf(test).every(({ item }) => items.includes(item));
}

function isEquality(test: Test): test is Equality {
  return test.type === "pair" && test.operator === "=";
}

function printAll(tests: readonly Test[]): string {
  return printTest({ type: "and", operands: tests });
}

export class Selection {
  private readonly groups: Test[][];
  /** What the possibilities of the rows and the degree of the tests must reach together. */
  private readonly least: number;

  /** `billionths` is the least degree of an answer that matters. */
  constructor(
    private readonly comm: Communicator,
    private readonly scope: Scope,
    private readonly tests: readonly Test[],
    private readonly billionths: number,
    private readonly steps: Step[],
  ) {
    this.groups = independent(tests);
    // A little less than rounds up, as the order of multiplying may move the last bit.
    this.least = (billionths - 0.6) / BILLION / scope.possibility;
  }

  /** Collective. */
  async run(): Promise<Frame> {
    const sides = new Map<Item, Side>();
    for (const item of this.scope.items) sides.set(item, await this.scan(item));
    // The largest stays where it is, and the smallest that an equality links to it comes first.
    const waiting = this.scope.items.toSorted((a, b) => sides.get(a)!.total - sides.get(b)!.total);
    const joined = [waiting.pop()!];
    let side = sides.get(joined[0])!;
    while (waiting.length > 0) {
      const linked = waiting.findIndex((item) => this.linking(joined, item).some(isEquality));
      const [item] = waiting.splice(Math.max(linked, 0), 1);
      side = await this.join(side, joined, sides.get(item)!, item);
      joined.push(item);
    }
    return side.frame;
  }

  /** The tests that adding an item makes possible. */
  private linking(joined: readonly Item[], item: Item): Test[] {
    return this.tests.filter(
      (test) => isWithin(test, [...joined, item]) && !isWithin(test, joined) && !isWithin(test, [item]),
    );
  }

  /** The slots that are still needed once these items are joined. */
  private needed(items: readonly Item[]): number[] {
    const open = this.groups.filter((group) => !group.every((test) => isWithin(test, items)));
    return [...this.scope.outputs.map(({ use }) => use), ...open.flat().flatMap(usesOf)].map(({ slot }) => slot);
  }

  private note(phase: Step["phase"], operator: string, detail: string, rows?: number): void {
    this.steps.push({ phase, operator, detail, rows });
  }

  /** Notes a phase's filters. They run as one loop, so only the last step gets a count. */
  private noteFilters(phase: Step["phase"], tests: readonly Test[], rows: number): void {
    const crisp = tests.filter((test) => !isGraded([test]));
    const graded = tests.filter((test) => isGraded([test]));
    if (crisp.length > 0) this.note(phase, "predicate filter", printAll(crisp));
    if (graded.length > 0) this.note(phase, "relative filter", printAll(graded));
    if (this.billionths > 1) this.note(phase, "absolute filter", `possibility so far >= ${this.billionths / BILLION}`);
    const last = this.steps.pop()!;
    this.steps.push({ ...last, rows });
  }

  private async scan(item: Item): Promise<Side> {
    const { name, relation, uses } = item;
    const tests = this.tests.filter((test) => isWithin(test, [item]));
    const frame = await together(this.comm, () => scan(item, tests, this.least, this.needed([item])));
    const total = await frame.count(this.comm);
    const table = name === relation.schema.name ? name : `${relation.schema.name} AS ${name}`;
    this.note(
      "map",
      "scan",
      `${table} (${[...uses.values()].map((use) => use.name).join(", ")})`,
      relation.shard.totalRows,
    );
    this.noteFilters("map", tests, total);
    return { name, frame, total };
  }

  private async join(left: Side, joined: readonly Item[], right: Side, item: Item): Promise<Side> {
    const items = [...joined, item];
    const linking = this.linking(joined, item);
    const equalities = linking.filter(isEquality);
    const crispKeys: Equality[] = equalities.filter((test) => !isGraded([test]));
    const keys = [...crispKeys, ...equalities.filter((test) => isGraded([test])).slice(0, 1)];
    const tests = this.groups
      .filter((group) => group.some((test) => linking.includes(test)))
      .flat()
      .filter((test) => isWithin(test, items) && !crispKeys.includes(test as Equality));
    // A fuzzy key that shares its columns with no other test has the degree of the value at which two rows meet.
    const isSettled = (test: Test): boolean =>
      keys.includes(test as Equality) && this.groups.some((group) => group.length === 1 && group[0] === test);
    const { frame, moved } = await join(this.comm, left, right, {
      keys,
      tests: tests.filter((test) => !isSettled(test)),
      least: this.least,
      keep: this.needed(items),
    });
    const total = await frame.count(this.comm);
    this.note("shuffle", "exchange", moved);
    if (keys.length > 0) this.note("reduce", "hash join", printAll(keys));
    else this.note("reduce", "product", `${left.name} with ${right.name}`);
    this.noteFilters("reduce", tests, total);
    return { name: `${left.name}+${right.name}`, frame, total };
  }
}
