// Answers as objects, and as a file.
import type { Communicator } from "../../comm/index.ts";
import { withDuplicate } from "../../parallel/index.ts";
import { cellAt, numberColumn, type WriteOptions, writeTable } from "../../table/index.ts";
import type { Answers } from "./query.ts";

export type Value = string | number | null;

/** A date or time is ISO text, a distribution is text in braces, and a gap is null. */
export type Row = Record<string, Value> & { possibility: number };

/** Collective. The first `most` answers, on rank 0; the other ranks get none. */
export function gatherRows(comm: Communicator, answers: Answers, most: number = Infinity): Promise<Row[]> {
  return withDuplicate(comm, async (comm) => {
    const { names, columns, possibilities } = answers;
    const before = (await comm.exscan(possibilities.length, "sum")) ?? 0;
    const own = possibilities.subarray(0, Math.max(0, most - before));
    const cells = columns.map((column) =>
      Array.from(own, (_, row) => ("kind" in column ? cellAt(column, row) : (column[row] as Value))),
    );
    // Copying a template keeps a column called __proto__ an ordinary key.
    const template = Object.fromEntries([...names, "possibility"].map((name) => [name, null]));
    const rows: Row[] = [];
    for (const part of (await comm.gather({ cells, own })) ?? []) {
      for (let index = 0; index < part.own.length; index++) {
        const row = { ...template, possibility: part.own[index] } as Row;
        for (let column = 0; column < names.length; column++) row[names[column]] = part.cells[column][index];
        rows.push(row);
      }
    }
    return rows;
  });
}

/** Collective. Writes CSV or JSON Lines, with the possibilities last, so that the file is a fuzzy relation itself. */
export async function writeAnswers(
  comm: Communicator,
  path: string,
  answers: Answers,
  options: WriteOptions = {},
): Promise<void> {
  const { names, columns, possibilities } = answers;
  const batch = [...columns, numberColumn(possibilities, { decimals: 9 })];
  await writeTable(comm, path, [...names, "possibility"], [batch], options);
}
