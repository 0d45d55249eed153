// A dataset as a source of rows, for every job that takes a table.
import type { Communicator } from "../../comm/index.ts";
import { indicesWhere } from "../../parallel/index.ts";
import { agreeOnNumbers, agreeOnTexts } from "../../table/builders/labels.ts";
import {
  type Batch,
  type CategoryColumn,
  type Column,
  type ColumnRequest,
  codesFor,
  type Feeder,
  type Format,
  type NumberColumn,
  type OpenOptions,
  type Part,
  pickRows,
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

/** Collective. The labels of all ranks, and the code from 0 of each of these values. */
async function agreeOn(
  comm: Communicator,
  values: Values,
  request: ColumnRequest,
  column: StoredColumn,
): Promise<Pick<CategoryColumn, "labels" | "numbers"> & { readonly codes: Uint32Array }> {
  if (values.kind === "text") {
    const shared = await agreeOnTexts(comm, values, request, column);
    return { labels: [""].concat(shared.values), codes: shared.codes };
  }
  const { map, labels, numbers } = await agreeOnNumbers(comm, values as NumberColumn);
  return { labels, numbers, codes: new Uint32Array(map.subarray(1)).map((code) => code - 1) };
}

/** Only the distinct values become numbers or strings. Rows go from each segment's codes to the shared ones. */
async function readCategories(
  comm: Communicator,
  share: DatasetShare,
  request: ColumnRequest,
): Promise<CategoryColumn> {
  const position = request.column;
  const column = share.file.catalog.columns[position];
  const found: Distinct[] = [];
  const known: Values[] = [];
  await together(comm, async () => {
    for (const piece of share.pieces) {
      const part = piece.column(position);
      const distinct = await piece.distinct(part);
      const { gaps } = distinct;
      found.push(distinct);
      known.push(
        pickRows(
          (await piece.translator(part))(distinct),
          indicesWhere(gaps.length, (at) => !gaps[at]),
        ),
      );
    }
  });
  const { codes: shared, ...labels } = await agreeOn(comm, concatenate(column, known), request, column);
  const type = codesFor(labels.labels.length - 1);
  const codes = new type(share.pieces.reduce((sum, piece) => sum + piece.length, 0));
  await together(comm, async () => {
    let [row, key] = [0, 0];
    for (const [at, { gaps, lookUp }] of found.entries()) {
      const map = new type(gaps.length);
      for (let index = 0; index < map.length; index++) if (!gaps[index]) map[index] = shared[key++] + 1;
      await lookUp(map, codes.subarray(row));
      row += share.pieces[at].length;
    }
  });
  for (const piece of share.pieces) piece.forget();
  const { name, missing, declared } = column;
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
        ? await readCategories(comm, share, request)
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
