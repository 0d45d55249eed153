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
  type AxisReport,
  type Explanation,
  type Leader,
  type Named,
  rankTable,
  type TableOptions,
  type TkdReport,
  type Value,
} from "./table.ts";
export { DEFAULT_K, type Ranked, type TopOptions, type TopResult, topDominating } from "./top.ts";
