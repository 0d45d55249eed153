import { TuttiError } from "../control/errors.ts";
import { and, type Expression, not, or, xor } from "./expression.ts";

type Parts = readonly Expression[];

/**
 * A set of rows, which its Forest or Store counts. Combining trees touches no bits: a count evaluates the whole
 * combination in one pass. As in SQL, a row with a gap may be in neither a tree nor its `not`.
 */
export class PTree {
  /** @internal One expression for each segment. `possible` adds the rows that a gap leaves open. */
  constructor(
    private readonly owner: object,
    private readonly certain: Parts,
    private readonly possible: Parts = certain,
  ) {}

  and(...others: readonly PTree[]): PTree {
    return this.join(and, others);
  }

  or(...others: readonly PTree[]): PTree {
    return this.join(or, others);
  }

  xor(other: PTree): PTree {
    return this.isCrisp && other.isCrisp ? this.join(xor, [other]) : this.and(other.not()).or(this.not().and(other));
  }

  not(): PTree {
    return new PTree(this.owner, this.possible.map(not), this.isCrisp ? undefined : this.certain.map(not));
  }

  /** @internal */
  partsFor(owner: object): Parts {
    if (owner !== this.owner) throw new TuttiError("ERR_TUTTI_ARGUMENT", "this P-tree is of another forest or store");
    return this.certain;
  }

  /** @internal The same rows, with each expression replaced by an equal one. */
  rebuilt(replace: (expression: Expression, segment: number) => Expression): PTree {
    return new PTree(this.owner, this.certain.map(replace), this.isCrisp ? undefined : this.possible.map(replace));
  }

  private get isCrisp(): boolean {
    return this.possible === this.certain;
  }

  private join(operator: (operands: Parts) => Expression, others: readonly PTree[]): PTree {
    const trees = [this, ...others];
    const across = (lists: readonly Parts[]): Parts =>
      this.certain.map((_, segment) => operator(lists.map((parts) => parts[segment])));
    const certain = across(trees.map((tree) => tree.partsFor(this.owner)));
    const crisp = trees.every((tree) => tree.isCrisp);
    return new PTree(this.owner, certain, crisp ? undefined : across(trees.map((tree) => tree.possible)));
  }
}
