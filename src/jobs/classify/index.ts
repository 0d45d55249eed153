export { type BayesOptions, DEFAULT_BITS, MAX_BITS, pBayes } from "./bayes.ts";
export {
  closedKnn,
  DEFAULT_K,
  MAX_K,
  type NeighbourOptions,
  type PineOptions,
  PODIUMS,
  type Podium,
  pine,
} from "./neighbours.ts";
export { crossValidate, MAX_FOLDS, type Predictions, type Predictor, train } from "./predict.ts";
export type { ColumnOptions } from "./read.ts";
export type { ClassReport, Score } from "./score.ts";
export { DISTANCES, type Distance } from "./space.ts";
export { type ClassifyReport, classifyTable, type TableOptions } from "./table.ts";
export {
  type Attribute,
  type Cases,
  type Classifier,
  type Examples,
  type Model,
  type Range,
  Training,
} from "./training.ts";
