// The files that `--output` writes.
import type { Communicator } from "../../comm/index.ts";
import { consecutive, type Column as Movable, sortColumns } from "../../parallel/index.ts";
import { type Column, pickRows, textColumn, type Vector, type WriteOptions, writeTable } from "../../table/index.ts";
import type { Relations } from "./explain.ts";
import type { Source } from "./source.ts";

function rowNumbers(source: Source, objects: Uint32Array): Float64Array {
  const rows = new Float64Array(objects.length);
  for (let i = 0; i < rows.length; i++) rows[i] = source.rowOf(objects[i]);
  return rows;
}

/** The header. A column of the input whose name is taken becomes `value_NAME`. */
function header(own: readonly string[], { columns }: Source): string[] {
  const names = columns.map(({ name }) => name);
  const isTaken = (name: string): boolean => own.includes(name.toLowerCase());
  const free = (name: string): string => (names.includes(name) ? free(`value_${name}`) : name);
  return [...own, ...names.map((name) => (isTaken(name) ? free(name) : name))];
}

/** Collective. Writes some objects of each rank, the highest score first. */
export async function writeRanking(
  comm: Communicator,
  path: string,
  source: Source,
  objects: Uint32Array,
  scores: Int32Array,
  options: WriteOptions,
): Promise<void> {
  const id = source.id && pickRows(source.id, objects);
  const idParts: Movable[] = !id
    ? []
    : id.kind === "text"
      ? [{ bytes: id.bytes, offsets: id.offsets }, id.gaps]
      : [id.codes];
  const ownScores = pickRows(scores, objects);
  const [rows, sortedScores, ...rest] = await sortColumns(
    comm,
    [
      rowNumbers(source, objects),
      ownScores,
      ...source.columns.map(({ values }) => pickRows(values, objects)),
      ...idParts,
    ],
    { by: [ownScores.map((score) => -score)] },
  );
  const [labels, gaps] = rest.slice(source.columns.length);
  const ids = !id ? [] : [(id.kind === "text" ? { ...id, ...labels, gaps } : { ...id, codes: labels }) as Column];
  const columns = source.columns.map((column, i) => ({ ...column, values: rest[i] as Float64Array }));
  const before = (await comm.exscan(rows.length, "sum")) ?? 0;
  const batch: Vector[] = [consecutive(before + 1, before + rows.length + 1), rows, ...ids, sortedScores, ...columns];
  await writeTable(comm, path, header(["place", "row", ...(id ? ["id"] : []), "score"], source), [batch], options);
}

/** Collective. Writes the objects that one object dominates or is dominated by, in the order of their rows. */
export async function writeRelations(
  comm: Communicator,
  path: string,
  source: Source,
  { dominates, dominatedBy }: Relations,
  options: WriteOptions,
): Promise<void> {
  const objects = new Uint32Array(dominates.length + dominatedBy.length);
  objects.set(dominates);
  objects.set(dominatedBy, dominates.length);
  objects.sort();
  const relations = new Uint8Array(objects.length);
  for (let i = 0, next = 0; i < objects.length; i++) {
    if (objects[i] === dominates[next]) next++;
    else relations[i] = 1;
  }
  const batch = [
    { kind: "picked", from: textColumn(["dominated", "dominator"]), rows: relations } as const,
    rowNumbers(source, objects),
    ...[...(source.id ? [source.id] : []), ...source.columns].map(
      (from) => ({ kind: "picked", from, rows: objects }) as const,
    ),
  ];
  await writeTable(comm, path, header(["relation", "row", ...(source.id ? ["id"] : [])], source), [batch], options);
}
