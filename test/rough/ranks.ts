// What the tests run on ranks. Each takes many samples, so that the ranks start once.
import type { Communicator } from "../../src/comm/index.ts";
import * as rough from "../../src/jobs/rough/index.ts";
import { codesFor, numberColumn } from "../../src/table/index.ts";
import type { Sample, Value } from "./oracle.ts";

/** Shards grow with the rank, and are often empty on small tables. */
function shardOf({ rank, size }: Communicator, { rows, decisions, declared }: Sample): rough.DecisionTable {
  const [start, end] = [rank, rank + 1].map((share) => Math.floor(rows.length * (share / size) ** 2));
  const attribute = (cells: Value[], column: number) => {
    const values = [null, ...[...new Set(cells.filter((cell) => cell !== null))].sort((a, b) => a - b)];
    const codeOf = new Map(values.map((value, code) => [value, code]));
    const codes = new (codesFor(values.length - 1))(end - start);
    codes.set(cells.slice(start, end).map((cell) => codeOf.get(cell)!));
    return {
      name: String(column),
      codes,
      labels: values.map((value) => String(value ?? "")),
      numbers: numberColumn(Float64Array.from(values, (value) => value ?? NaN)),
      declared: declared?.[column].map(String),
    };
  };
  const conditions = rows[0].map((_, column) =>
    attribute(
      rows.map((row) => row[column]),
      column,
    ),
  );
  return { conditions, decision: attribute(decisions, conditions.length) };
}

function onEach<Options>(work: (comm: Communicator, table: rough.DecisionTable, options: Options) => Promise<unknown>) {
  return async (comm: Communicator, { samples, options }: { samples: Sample[]; options: Options }) => {
    const results = [];
    for (const sample of samples) results.push(await work(comm, shardOf(comm, sample), options));
    return results;
  };
}

export const approximate = onEach(async (comm, table, options: rough.Semantics) => {
  const { counts, membership } = await rough.approximate(comm, table, options);
  const mine = Array.from(table.decision.codes, (_, row) => membership(row));
  return { counts, memberships: (await comm.allgather(mine)).flat() };
});

export const explain = onEach(async (comm, table, options: rough.ExplainOptions) => {
  return (await rough.explain(comm, table, 1, options)).report;
});

export const discretize = onEach(async (comm, table, how: string) => {
  const { cuts, conditions } = await rough.discretize(comm, table, how);
  const [{ codes, labels }] = conditions;
  return { cuts, bins: (await comm.allgather(Array.from(codes, (code) => labels[code]))).flat() };
});

export const classes = onEach(rough.equivalenceClasses);
export const reducts = onEach(rough.reducts);
export const rules = onEach(rough.rules);

export async function bothAtOnce(comm: Communicator, sample: Sample) {
  const table = shardOf(comm, sample);
  const [{ counts }, found] = await Promise.all([rough.approximate(comm, table), rough.reducts(comm, table)]);
  return [counts.certainPositive, found.certainPositive];
}
