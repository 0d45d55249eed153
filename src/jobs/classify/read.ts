// From tables to examples and cases.
import { InputError } from "../../control/errors.ts";
import { indicesWhere } from "../../parallel/index.ts";
import {
  type CategoryColumn,
  type Column,
  type ColumnRequest,
  counted,
  familyOf,
  type NumberColumn,
  quoted,
  type Shard,
  type Table,
} from "../../table/index.ts";
import { type Attribute, type Cases, type Examples, takeExamples } from "./training.ts";

export const MAX_CLASSES = 2000;
/** Squares of differences must stay finite. */
const LARGEST = 1e100;

export interface ColumnOptions {
  /** The column to predict. */
  readonly label: string;
  /** The columns to predict it from. By default, all but the label and the id. */
  readonly attributes?: string;
  readonly ignore?: string;
  /** Columns of numbers that only name things. */
  readonly categories?: string;
  /** A column that names the rows. */
  readonly id?: string;
}

/** This rank's rows of a table. */
export interface Rows extends Cases {
  readonly shard: Shard;
  /** As they were read, one for each attribute. */
  readonly cells: readonly (NumberColumn | CategoryColumn)[];
  readonly label: CategoryColumn | undefined;
  readonly id: Column | undefined;
}

export interface TrainingRows extends Rows {
  readonly label: CategoryColumn;
  readonly examples: Examples;
  /** The rows that have a label, and so are examples. */
  readonly labelled: Uint32Array;
  readonly positions: Positions;
}

interface Positions {
  readonly attributes: readonly number[];
  readonly label: number | undefined;
  readonly id: number | undefined;
}

function positionsIn(table: Table, options: ColumnOptions, needsId: boolean): Positions {
  const label = table.column(options.label);
  const id = options.id === undefined ? undefined : needsId ? table.column(options.id) : find(table, options.id);
  const chosen = options.attributes === undefined ? undefined : table.select(options.attributes);
  if (chosen?.includes(label))
    throw new InputError(`${quoted(table.columns[label].name)} is the label, so it cannot be among --attributes`);
  const ignored = new Set(table.select(options.ignore ?? []));
  const others = [...table.columns.keys()].filter((position) => position !== label && position !== id);
  const attributes = (chosen ?? others).filter((position) => !ignored.has(position));
  if (attributes.length === 0) throw new InputError(`${table.name} has no column left to predict the label from`);
  return { attributes, label, id };
}

function find(table: Table, token: string): number | undefined {
  try {
    return table.column(token);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** For each code of a column, the position of its label among `known`, or NaN. */
function positionsAmong(known: readonly string[], { labels }: CategoryColumn): Float64Array {
  const positions = new Map(known.map((label, position) => [label, position]));
  return Float64Array.from(labels, (label, code) => (code > 0 ? positions.get(label) : undefined) ?? Number.NaN);
}

function valuesOf(column: NumberColumn | CategoryColumn, { categories }: Attribute): Float64Array {
  if (column.kind === "number") return column.values;
  const { codes } = column;
  const [positions, values] = [positionsAmong(categories!, column), new Float64Array(codes.length)];
  for (let row = 0; row < codes.length; row++) values[row] = positions[codes[row]];
  return values;
}

function firstTooLarge(values: Float64Array): number {
  for (let row = 0; row < values.length; row++) if (Math.abs(values[row]) > LARGEST) return row;
  return -1;
}

async function readRows(
  table: Table,
  { attributes, label, id }: Positions,
  kinds: readonly ColumnRequest["as"][],
): Promise<Omit<Rows, "columns">> {
  const requests: ColumnRequest[] = attributes.map((column, index) => ({ column, as: kinds[index] }));
  if (label !== undefined) requests.push({ column: label, as: "category" });
  if (id !== undefined) requests.push({ column: id, as: "text" });
  const shard = await table.read(requests);
  const cells = shard.columns.slice(0, attributes.length) as Rows["cells"];
  const problems = cells.flatMap((column) => {
    const row = column.kind === "number" ? firstTooLarge(column.values) : -1;
    return row < 0 ? [] : [{ row, column: column.name, message: `numbers must lie within ±${LARGEST}` }];
  });
  await shard.check(problems.sort((a, b) => a.row - b.row)[0]);
  const labels = label === undefined ? undefined : (shard.columns[attributes.length] as CategoryColumn);
  if (labels && labels.labels.length - 1 > MAX_CLASSES) {
    const found = `${quoted(labels.name)} has ${counted(labels.labels.length - 1, "value")}`;
    throw new InputError(`${table.name}: ${found}, and a label may have ${MAX_CLASSES}; check --label`);
  }
  return { shard, count: shard.rows, cells, label: labels, id: id === undefined ? undefined : shard.columns.at(-1) };
}

/** Collective. Without `needsId`, the id is only kept out of the attributes. */
export async function readTraining(table: Table, options: ColumnOptions, needsId: boolean): Promise<TrainingRows> {
  const positions = positionsIn(table, options, needsId);
  const named = new Set(table.select(options.categories ?? []));
  const kinds = positions.attributes.map((at) => (named.has(at) || table.columns[at].declared ? "category" : "auto"));
  const rows = await readRows(table, { ...positions, id: needsId ? positions.id : undefined }, kinds);
  const label = rows.label!;
  if (label.labels.length === 1) throw new InputError(`${table.name} has no row with a value of ${quoted(label.name)}`);
  const attributes = rows.cells.map(
    (column): Attribute =>
      column.kind === "category"
        ? { name: column.name, categories: column.labels.slice(1) }
        : { name: column.name, decimals: familyOf(column.type) === "numbers" ? column.decimals : 0 },
  );
  const columns = rows.cells.map((column, index) => valuesOf(column, attributes[index]));
  const labels = new Uint16Array(rows.count).map((_, row) => label.codes[row] - 1);
  const all = { attributes, classes: label.labels.slice(1), count: rows.count, columns, labels };
  const labelled = indicesWhere(rows.count, (row) => label.codes[row] > 0);
  const examples = labelled.length < rows.count ? takeExamples(all, labelled) : all;
  return { ...rows, columns, label, examples, labelled, positions };
}

function hasHeader({ columns }: Table): boolean {
  return columns.some(({ name }, position) => name !== String(position + 1));
}

/** Columns go by name where both tables have names, and else by position, with or without the label. */
function matchColumns(source: Table, { attributes, label, id }: Positions, table: Table, idName?: string): Positions {
  const isCopy = source.columns.every(({ name }, position) => name === table.columns[position]?.name);
  const byName = hasHeader(source) && hasHeader(table) && !isCopy;
  const lacking = source.columns.length - table.columns.length;
  if (!byName && !(isCopy && hasHeader(table)) && lacking !== 0 && lacking !== 1) {
    throw new InputError(
      `${table.name} has ${counted(table.columns.length, "column")} and ${source.name} has ${source.columns.length}; ` +
        "unless both have a header, they need the same columns, of which only the label may be left out",
    );
  }
  const nameOf = (position: number): string => `name:${source.columns[position].name}`;
  const moved = (position: number): number => {
    if (!byName) return lacking === 1 && position > label! ? position - 1 : position;
    const found = find(table, nameOf(position));
    if (found !== undefined) return found;
    const name = quoted(source.columns[position].name);
    throw new InputError(`${table.name} needs one column called ${name}, as in ${source.name}; or --ignore it`);
  };
  return {
    attributes: attributes.map(moved),
    label: byName ? find(table, nameOf(label!)) : lacking === 1 ? undefined : label,
    id: id !== undefined ? moved(id) : idName === undefined ? undefined : table.column(idName),
  };
}

/** Values that no training row has are often old ones in a new spelling. */
export function notesOnNewValues(training: TrainingRows, cases: Rows): string[] {
  const learnt = [...training.cells, training.label];
  return [...cases.cells, cases.label].flatMap((column, index) => {
    if (column?.kind !== "category") return [];
    const known = new Set((learnt[index] as CategoryColumn).labels);
    const unseen = column.labels.filter((label) => !known.has(label));
    if (unseen.length === 0) return [];
    const values = `${counted(unseen.length, "value")} that no training row has, such as ${quoted(unseen[0])}`;
    const effect = column === cases.label ? "cannot be predicted" : "counts as a gap";
    return [`Column ${quoted(column.name)} has ${values}, which ${effect}.`];
  });
}

/** Collective. A category that no training row has becomes a gap. */
export async function readCases(source: Table, training: TrainingRows, table: Table, id?: string): Promise<Rows> {
  const kinds = training.cells.map(({ kind }) => kind);
  const rows = await readRows(table, matchColumns(source, training.positions, table, id), kinds);
  const columns = rows.cells.map((column, index) => {
    const learnt = training.cells[index];
    const hasValues = column.missing < rows.shard.totalRows && learnt.missing < training.shard.totalRows;
    if (column.kind === "number" && hasValues && familyOf(column.type) !== familyOf(learnt.type)) {
      const [here, there] = [`${familyOf(column.type)} in ${table.name}`, `${familyOf(learnt.type)} in ${source.name}`];
      throw new InputError(`column ${quoted(learnt.name)} holds ${there}, but ${here}`);
    }
    return valuesOf(column, training.examples.attributes[index]);
  });
  return { ...rows, columns };
}
