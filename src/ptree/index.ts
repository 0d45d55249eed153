export { type Bitmap, Bitmaps, complement, type Operand } from "./bitmaps.ts";
export { type CaptureOptions, type CaptureSummary, capture } from "./capture.ts";
export { parseCondition } from "./condition/parse.ts";
export type { Condition } from "./condition/syntax.ts";
export type { StoredColumn } from "./dataset/catalog.ts";
export {
  type ColumnDescription,
  type Description,
  type Distribution,
  describeStore,
  distribution,
  verifyStore,
} from "./describe.ts";
export { type ExportOptions, exportStore } from "./export.ts";
export { Forest, type RowRange, type SlicedColumn } from "./forest.ts";
export type { Groups } from "./groups.ts";
export type { PTree } from "./ptree.ts";
export { openSource } from "./sources/open.ts";
export {
  type CellValue,
  type ColumnKey,
  openStore,
  type Selection,
  type Store,
  type StoreOptions,
  withStore,
} from "./store.ts";
export { type Quadrant, ZOrder } from "./z-order.ts";
