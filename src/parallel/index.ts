export { concatenated, consecutive, firstWhere, indicesWhere, partsOf, sum } from "./arrays.ts";
export { type Block, blockOwner, blockRange, type Share } from "./blocks.ts";
export {
  type ByteColumn,
  type Column,
  lengthsToOffsets,
  type NumberArray,
  type TypedColumn,
  takeRows,
} from "./columns.ts";
export { type Dictionary, sharedDictionary, sharedTexts } from "./dictionary.ts";
export { compareKeys, type Key } from "./keys.ts";
export { type MapOptions, map, TaskError } from "./map.ts";
export { reduceByKey } from "./reduce-by-key.ts";
export { withDuplicate } from "./scope.ts";
export { exchangeRows, type Routing, shuffle, shuffleColumns } from "./shuffle.ts";
export { sampleSort, sortColumns } from "./sort.ts";
export { sortOrder } from "./sort-order.ts";
export { type Ranking, rankTexts, stringsOf } from "./texts.ts";
export { WordSorter } from "./word-sorter.ts";
