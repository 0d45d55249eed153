export { type ApproximationCounts, type Approximations, approximate, MEMBERSHIP_COLUMNS } from "./approximate.ts";
export { type EquivalenceClasses, equivalenceClasses } from "./classes.ts";
export { type Attribute, type ColumnChoice, type DecisionTable, readDecisionTable } from "./decision-table.ts";
export { type DiscretizedTable, discretize } from "./discretize.ts";
export {
  BLOCKER_COLUMNS,
  type Blocker,
  type ExplainOptions,
  type Explanation,
  explain,
  type RowReport,
} from "./explain.ts";
export type { Approximation, Membership, Semantics } from "./memberships.ts";
export { type ReductOptions, type Reducts, reducts } from "./reducts.ts";
export { type Rule, type RuleOptions, type Rules, rules } from "./rules.ts";
export type { Spoiler } from "./spoilers.ts";
