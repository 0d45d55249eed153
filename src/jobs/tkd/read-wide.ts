// A table with a row for each object and a column for each dimension.
import { InputError } from "../../control/errors.ts";
import { type ColumnRequest, type NumberColumn, pickRows, type Table, type TextColumn } from "../../table/index.ts";
import { denseObjects, type Preference } from "./objects.ts";
import type { Axis, Source } from "./source.ts";

export interface WideOptions {
  /** The columns in which less is better, as `--min` takes them. */
  readonly min?: string | readonly string[];
  readonly max?: string | readonly string[];
  /** The column that labels the results. */
  readonly id?: string;
}

const NAMED_COLUMNS = 30;

function noDirection(table: Table, id: number | undefined): InputError {
  const usable = table.columns.filter(({ type }, column) => type !== "text" && column !== id).map(({ name }) => name);
  if (usable.length === 0) return new InputError(`${table.name} has no column of numbers or dates to compare by`);
  const more = usable.length > NAMED_COLUMNS ? `, and ${usable.length - NAMED_COLUMNS} more` : "";
  return new InputError(
    "say which way is better: --min COLS where less is, --max COLS where more is.\n" +
      `The columns of numbers and dates in ${table.name} are: ${usable.slice(0, NAMED_COLUMNS).join(", ")}${more}.\n` +
      "For one rating on each row, use --long OBJECT,DIMENSION,VALUE with --prefer.",
  );
}

export async function readWide(table: Table, options: WideOptions): Promise<Source> {
  const [min, max] = [options.min, options.max].map((list) => (list === undefined ? [] : table.select(list)));
  const id = options.id === undefined ? undefined : table.column(options.id);
  const both = min.find((column) => max.includes(column));
  if (both !== undefined) throw new InputError(`column "${table.columns[both].name}" is in both --min and --max`);
  const chosen = [...min, ...max].sort((a, b) => a - b);
  if (chosen.length === 0) throw noDirection(table, id);

  const requests: ColumnRequest[] = chosen.map((column) => ({ column, as: "number", exact: "integers" }));
  const shard = await table.read(id === undefined ? requests : [...requests, { column: id, as: "text" }]);
  const columns = shard.columns.slice(0, chosen.length) as NumberColumn[];
  const preferences = chosen.map((column): Preference => (min.includes(column) ? "min" : "max"));
  const { firstRow, rows, summary } = shard;
  return {
    objects: denseObjects(columns.map(({ values }, i) => ({ values, prefer: preferences[i] }))),
    summary,
    id: shard.columns[chosen.length] as TextColumn | undefined,
    columns,
    rowOf: (object: number): number => firstRow + object + 1,
    objectOn: (row: number): number | undefined => (row > firstRow && row <= firstRow + rows ? row - 1 : undefined),
    axesFor: async (objects: Uint32Array): Promise<Axis[]> =>
      columns.map((column, i) => ({
        prefer: preferences[i],
        column: pickRows(column, objects),
        extent: column.values,
      })),
  };
}
