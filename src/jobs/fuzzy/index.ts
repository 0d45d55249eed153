export type { HBaseOptions } from "./hbase/database.ts";
export { migrate } from "./hbase/migrate.ts";
export type { MigratedRelation, MigrateOptions, MigrationReport, SampleRow } from "./hbase/report.ts";
export { checkDatabase } from "./model/check.ts";
export type { Database } from "./model/database.ts";
export { type Distribution, parseDistribution, printDistribution } from "./model/distribution.ts";
export {
  type ColumnSchema,
  type ForeignKey,
  parseSchema,
  printSchema,
  type RelationSchema,
  type Schema,
} from "./model/schema.ts";
export { openDatabase } from "./open.ts";
export type { AnswerColumn } from "./plan/fields.ts";
export type { Step } from "./plan/steps.ts";
export { type Answers, query } from "./query.ts";
export { gatherRows, type Row, type Value, writeAnswers } from "./results.ts";
