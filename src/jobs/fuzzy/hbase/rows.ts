// Turns a relation into HBase rows: its own cells, then those of each row that it references.

import type { Communicator } from "../../../comm/index.ts";
import { InputError } from "../../../control/errors.ts";
import { shuffle } from "../../../parallel/index.ts";
import { quoted } from "../../../table/index.ts";
import { type ForeignKey, named } from "../model/schema.ts";
import type { Bytes, Cells, Row } from "./gateway.ts";
import { degreeColumn, numberQualifier, qualifiersOf, roleOf } from "./mapping.ts";
import { keyAt, type SourceRelation, textAt } from "./source.ts";

function parentOf(reference: ForeignKey, relations: readonly SourceRelation[]): SourceRelation {
  return relations.find(({ schema }) => schema.name === reference.relation)!;
}

/** A foreign key that is declared twice is carried once. */
function referencesOf({ schema }: SourceRelation): ForeignKey[] {
  return [...new Map(schema.foreignKeys.map((reference) => [JSON.stringify(reference), reference])).values()];
}

/** In the order of a row's cells. */
export function mappedQualifiers(relation: SourceRelation, relations: readonly SourceRelation[]): string[] {
  const { name, columns } = relation.stored;
  const own = qualifiersOf(name, columns);
  const twin = own.findIndex((qualifier, index) => own.indexOf(qualifier) < index);
  if (twin >= 0) {
    throw new InputError(`${relation.shard.summary.source} has two columns called ${quoted(columns[twin].name)}`);
  }
  const carried = referencesOf(relation).flatMap((reference) => {
    const parent = parentOf(reference, relations).stored;
    return qualifiersOf(parent.name, parent.columns, roleOf(relation.schema, reference));
  });
  return [...own, numberQualifier(name), ...carried];
}

/** Gives a row's cells in the order of `qualifiersOf`. The degree is never absent. */
function cellReader({ shard: { columns } }: SourceRelation): (row: number) => Cells {
  const degree = degreeColumn(columns);
  return (row) => {
    const cells = columns.map((column) => textAt(column, row));
    if (degree < 0) cells.push("1");
    else cells[degree] ??= "";
    return cells;
  };
}

/** Collective. The cells of the wanted rows of `parent`, wherever they are. Questions and rows meet by key. */
async function lookUp(comm: Communicator, parent: SourceRelation, wanted: Set<Bytes>): Promise<Map<Bytes, Cells>> {
  const cellsAt = cellReader(parent);
  const rows = parent.keys.map((key, row): [Bytes, Cells] => [key, cellsAt(row)]);
  const held = new Map(await shuffle(comm, rows, ([key]) => key));
  const questions = [...wanted].map((key): [Bytes, number] => [key, comm.rank]);
  const answers = Array.from({ length: comm.size }, (): [Bytes, Cells][] => []);
  for (const [key, asker] of await shuffle(comm, questions, ([key]) => key)) {
    const cells = held.get(key);
    if (cells) answers[asker].push([key, cells]);
  }
  return new Map((await comm.alltoall(answers)).flat());
}

/** Collective. This rank's rows, or the first `limit` of them, each made when it is asked for. */
export async function mappedRows(
  comm: Communicator,
  relation: SourceRelation,
  relations: readonly SourceRelation[],
  limit: number = Infinity,
): Promise<Iterable<Row>> {
  const { shard } = relation;
  const keys = relation.keys.slice(0, limit);
  const carriers: ((row: number) => Cells)[] = [];
  for (const reference of referencesOf(relation)) {
    const parent = parentOf(reference, relations);
    const { name, columns: parentColumns } = parent.stored;
    const columns = reference.columns.map((column) => named(shard.columns, column)!);
    const targets = keys.map((_, row) => keyAt(name, columns, row));
    const found = await lookUp(comm, parent, new Set(targets.filter((key) => key !== undefined)));
    // A gap or a distribution references no one row.
    const nothing = qualifiersOf(name, parentColumns).map(() => null);
    carriers.push((row) => found.get(targets[row]!) ?? nothing);
  }
  const cellsAt = cellReader(relation);
  return (function* (): Generator<Row> {
    for (let row = 0; row < keys.length; row++) {
      const cells = cellsAt(row);
      cells.push(String(shard.firstRow + row + 1));
      for (const carried of carriers) for (const cell of carried(row)) cells.push(cell);
      yield { key: keys[row], cells };
    }
  })();
}
