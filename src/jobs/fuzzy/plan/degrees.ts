// The degree of a condition for a row, or for a pair of rows.
//
// It is defined on the condition written as an OR of ANDs, which can be exponentially long. The same degree comes from
// the tree as it stands: OR is max, and AND is min among operands that share no fuzzy column. Where some do, take the
// best of that column's values in turn, and of no value at all, which serves the ANDs that do not name it.
import { InputError } from "../../../control/errors.ts";
import { holds, type Operator } from "../../../ptree/condition/syntax.ts";
import type { Use } from "../sql/scope.ts";
import { type Atom, atomsOf, type Test, usesOf } from "../sql/tests.ts";
import type { Frame } from "./frame.ts";

/** Degrees are compared in these units. */
export const BILLION = 1e9;
/** The work for a row is the product of the sizes of the distributions that are chosen from at once. */
const MAX_CHOICES = 12;

export type Degree = (left: number, right: number) => number;

interface Choice {
  value: number;
  degree: number;
}

type Choices = ReadonlyMap<Use, Choice>;

/** The least degree that rounds to `threshold` or more. */
export function reaching(threshold: number): number {
  return (Math.round(threshold * BILLION) - 0.5) / BILLION;
}

/** What a comparison gives for less, equal and greater, so that loops need no branch. */
export function outcomesOf(operator: Operator): number[] {
  return [-1, 0, 1].map((order) => Number(holds(operator, order)));
}

function undecidedIn(test: Test, chosen: Choices): Use[] {
  const compared = atomsOf(test).filter(({ type }) => type !== "gap");
  return usesOf({ type: "and", operands: compared }).filter((use) => use.attribute.distributions && !chosen.has(use));
}

/** Splits tests into groups that have no fuzzy column in common. */
export function independent(tests: readonly Test[], chosen: Choices = new Map()): Test[][] {
  const crisp: Test[][] = [];
  let groups: { tests: Test[]; uses: Set<Use> }[] = [];
  for (const test of tests) {
    const uses = undecidedIn(test, chosen);
    if (uses.length === 0) {
      crisp.push([test]);
      continue;
    }
    const linked = groups.filter((group) => uses.some((use) => group.uses.has(use)));
    const group = {
      tests: [...linked.flatMap((each) => each.tests), test],
      uses: new Set([...uses, ...linked.flatMap((each) => [...each.uses])]),
    };
    groups = [...groups.filter((each) => !linked.includes(each)), group];
  }
  return [...crisp, ...groups.map((group) => group.tests)];
}

function lowest(parts: readonly Degree[]): Degree {
  if (parts.length === 1) return parts[0];
  return (left, right) => {
    let degree = 1;
    for (let part = 0; part < parts.length && degree > 0; part++) degree = Math.min(degree, parts[part](left, right));
    return degree;
  };
}

function highest(parts: readonly Degree[]): Degree {
  return (left, right) => {
    let degree = 0;
    for (let part = 0; part < parts.length && degree < 1; part++) degree = Math.max(degree, parts[part](left, right));
    return degree;
  };
}

class Compiler {
  constructor(
    private readonly left: Frame,
    private readonly right: Frame,
  ) {}

  compile(test: Test, chosen: Choices): Degree {
    if (!("operands" in test)) {
      const [use] = undecidedIn(test, chosen);
      return use ? this.choose(use, test, chosen) : this.atom(test, chosen);
    }
    if (test.type === "or") return highest(test.operands.map((operand) => this.compile(operand, chosen)));
    return lowest(independent(test.operands, chosen).map((group) => this.group(group, chosen)));
  }

  private group(operands: readonly Test[], chosen: Choices): Degree {
    if (operands.length === 1) return this.compile(operands[0], chosen);
    const counts = new Map<Use, number>();
    for (const use of operands.flatMap((each) => undecidedIn(each, chosen)))
      counts.set(use, (counts.get(use) ?? 0) + 1);
    const [[mostShared]] = [...counts].sort((a, b) => b[1] - a[1]);
    return this.choose(mostShared, { type: "and", operands }, chosen);
  }

  private choose(use: Use, test: Test, chosen: Choices): Degree {
    if (chosen.size === MAX_CHOICES) throw new InputError(`a condition may tie ${MAX_CHOICES} fuzzy columns together`);
    const choice: Choice = { value: NaN, degree: 0.5 };
    const given = this.compile(test, new Map(chosen).set(use, choice));
    const cellOf = this.cell(use);
    const { starts, values, degrees } = use.attribute.distributions!;
    return (left, right) => {
      const cell = cellOf(left, right);
      choice.value = NaN;
      let best = given(left, right);
      for (let at = starts[cell], end = starts[cell + 1]; at < end; at++) {
        if (degrees[at] <= best) continue;
        choice.value = values[at];
        choice.degree = degrees[at];
        best = Math.max(best, Math.min(degrees[at], given(left, right)));
      }
      return best;
    };
  }

  private cell({ slot }: Use): Degree {
    const isLeft = this.left.slots.has(slot);
    const cells = (isLeft ? this.left : this.right).get(slot);
    return isLeft ? (left) => cells[left] : (_, right) => cells[right];
  }

  /** NaN if the column has no value that counts. */
  private value(use: Use, threshold: number, chosen: Choices): Degree {
    const choice = chosen.get(use);
    const least = reaching(threshold);
    return choice ? () => (choice.degree >= least ? choice.value : NaN) : this.cell(use);
  }

  private atom(atom: Atom, chosen: Choices): Degree {
    if (atom.type === "gap") {
      const cellOf = this.cell(atom.use);
      const gap = atom.use.attribute.distributions ? 0 : NaN;
      return (left, right) => Number(Object.is(cellOf(left, right), gap) !== atom.negated);
    }
    const first = this.value(atom.use, atom.least, chosen);
    if (atom.type === "member") {
      return (left, right) => {
        const value = first(left, right);
        return Number(!Number.isNaN(value) && atom.passes(value));
      };
    }
    const second = atom.type === "pair" ? this.value(atom.other, atom.least, chosen) : (): number => atom.value;
    const [less, equal, greater] = outcomesOf(atom.operator);
    return (left, right) => {
      const a = first(left, right);
      const b = second(left, right);
      return a < b ? less : a > b ? greater : a === b ? equal : 0;
    };
  }
}

/** The degree of all the tests together, for a row of `left` and a row of `right`. */
export function degreeOf(tests: readonly Test[], left: Frame, right: Frame = left): Degree {
  return new Compiler(left, right).compile({ type: "and", operands: tests }, new Map());
}
