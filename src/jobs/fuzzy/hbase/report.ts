import type { WriteOptions } from "../../../table/index.ts";
import type { HBaseOptions } from "./database.ts";
import type { Row } from "./gateway.ts";

/** How many rows of each relation a dry run shows. */
export const SAMPLE_ROWS = 3;

export interface MigrateOptions extends HBaseOptions, WriteOptions {
  /** Check the source and report the mapping, but write nothing. */
  readonly dryRun?: boolean;
  /** Replace a table that exists, or the files of a folder, once the copy is whole. */
  readonly replace?: boolean;
  /** How much of this rank's part of a stage is done, from 0 to 1. */
  readonly onStage?: (stage: string, fraction: number) => void;
}

export interface SampleRow {
  /** Its key in HBase. */
  readonly key: string;
  /** By qualifier. */
  readonly cells: Readonly<Record<string, string>>;
}

export interface MigratedRelation {
  readonly name: string;
  readonly rows: number;
  /** The pattern of its row keys: `donate|<did>|<sid>`. */
  readonly key: string;
  /** The qualifiers that were written or read. */
  readonly columns: readonly string[];
  /** In the target folder. */
  readonly file?: string;
  /** In a dry run. */
  readonly sample?: readonly SampleRow[];
}

export interface MigrationReport {
  /** Without any password. */
  readonly source: string;
  readonly target: string;
  readonly dryRun: boolean;
  /** The column family, except in a dry run towards HBase. */
  readonly family?: string;
  /** CREATE TABLE statements. */
  readonly schema: string;
  readonly rows: number;
  readonly relations: readonly MigratedRelation[];
}

export function sampleOf(qualifiers: readonly string[], { key, cells }: Row): SampleRow {
  const present = cells.flatMap((cell, index) => (cell === null ? [] : [[qualifiers[index], cell]]));
  return { key: Buffer.from(key, "latin1").toString(), cells: Object.fromEntries(present) };
}
