export type { AxisReport, Value } from "./axes.ts";
export { type Relations, relationsOf } from "./explain.ts";
export {
  type Dimension,
  denseObjects,
  type Entries,
  type Objects,
  PREFERENCES,
  type Preference,
  sparseObjects,
} from "./objects.ts";
export {
  type Explanation,
  type Leader,
  type Named,
  rankTable,
  type TableOptions,
  type TkdReport,
} from "./table.ts";
export { DEFAULT_K, type Ranked, type TopOptions, type TopResult, topDominating } from "./top.ts";
