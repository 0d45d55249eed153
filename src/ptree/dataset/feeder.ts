// A dataset as a source of rows, for every job that takes a table.
import type { Communicator } from "../../comm/index.ts";
import { sharedDictionary } from "../../parallel/index.ts";
import {
  type Batch,
  type CategoryColumn,
  type Column,
  type ColumnRequest,
  cellAt,
  codesFor,
  type Feeder,
  type Format,
  formatValue,
  type NumberColumn,
  type OpenOptions,
  type Part,
  together,
} from "../../table/index.ts";
import type { StoredColumn } from "./catalog.ts";
import { concatenate, type Values } from "./columns.ts";
import { type DatasetFile, openDatasetFile } from "./file.ts";
import type { Distinct } from "./piece.ts";
import { DatasetShare } from "./share.ts";

async function readValues({ pieces, file }: DatasetShare, position: number): Promise<Values> {
  const parts: Values[] = [];
  for (const piece of pieces) {
    parts.push(await piece.values(position));
    piece.forget();
  }
  return parts.length === 1 ? parts[0] : concatenate(file.catalog.columns[position], parts);
}

function knownKeys(values: Values, gaps: Uint8Array): (string | number)[] {
  const keys: (string | number)[] = [];
  for (let row = 0; row < gaps.length; row++) {
    if (!gaps[row]) keys.push(values.kind === "number" ? values.values[row] : cellAt(values, row)!);
  }
  return keys;
}

function labelled(
  column: StoredColumn,
  keys: readonly (string | number)[],
): Pick<CategoryColumn, "labels" | "numbers"> {
  if (column.kind === "text") return { labels: ["", ...(keys as string[])] };
  const values = Float64Array.from([Number.NaN, ...(keys as number[])]);
  const numbers = { ...(concatenate(column, []) as NumberColumn), missing: 1, values };
  return { labels: Array.from(values, (value) => formatValue(value, numbers)), numbers };
}

/** Only the distinct values become numbers or strings. Rows go from each segment's codes to the shared ones. */
async function readCategories(comm: Communicator, share: DatasetShare, position: number): Promise<CategoryColumn> {
  const column = share.file.catalog.columns[position];
  const found: Distinct[] = [];
  const keys: (string | number)[][] = [];
  await together(comm, async () => {
    for (const piece of share.pieces) {
      const part = piece.column(position);
      const distinct = await piece.distinct(part);
      found.push(distinct);
      keys.push(knownKeys((await piece.translator(part))(distinct), distinct.gaps));
    }
  });
  const shared = await sharedDictionary(comm, keys.flat());
  const type = codesFor(shared.values.length);
  const codes = new type(share.pieces.reduce((sum, piece) => sum + piece.length, 0));
  await together(comm, async () => {
    let [row, key] = [0, 0];
    for (const [at, { gaps, lookUp }] of found.entries()) {
      const map = new type(gaps.length);
      for (let index = 0; index < map.length; index++) if (!gaps[index]) map[index] = shared.codes[key++] + 1;
      await lookUp(map, codes.subarray(row));
      row += share.pieces[at].length;
    }
  });
  for (const piece of share.pieces) piece.forget();
  const { name, missing, declared } = column;
  const labels = labelled(column, shared.values);
  return { kind: "category", name, missing, type: column.type, codes, ...labels, ...(declared && { declared }) };
}

function wantsCategories({ as, otherwise }: ColumnRequest, { kind, resembles }: StoredColumn): boolean {
  // The table arranges these itself, as it would from the source.
  if (kind === "wide" || resembles) return false;
  return as === "category" || (as === "auto" && kind === "text" && otherwise !== "text");
}

async function* read(file: DatasetFile, { comm, requests, progress }: Part): AsyncIterable<Batch> {
  const share = await DatasetShare.open(comm, file);
  const columns: Column[] = [];
  for (const request of requests) {
    columns.push(
      wantsCategories(request, file.catalog.columns[request.column])
        ? await readCategories(comm, share, request.column)
        : await together(comm, () => readValues(share, request.column)),
    );
    progress(columns.length / requests.length);
  }
  yield columns;
}

/** Collective. What `openTable` calls for a path that holds a dataset. */
export async function openFeeder(
  comm: Communicator,
  path: string,
  options: OpenOptions = {},
): Promise<{ feeder: Feeder; format?: Format }> {
  const file = await openDatasetFile(comm, path, options);
  const { columns, preview, origin } = file.catalog;
  const feeder: Feeder = {
    name: file.name,
    format: "a captured dataset",
    columns: columns.map(({ name, type, resembles, declared }) => ({ name, type: resembles ?? type, declared })),
    preview,
    // Further marks for gaps are the table's business.
    finished: options.missing === undefined,
    read: (part) => read(file, part),
    close: () => file.close(),
  };
  return { feeder, format: origin };
}
