// Runs on ranks.
import { capture, describeStore, distribution, exportStore, verifyStore, withStore } from "../../src/ptree/index.ts";
import { cellAt, lengthOf, openTable } from "../../src/ptree/tables.ts";

/** A job that throws ends its ranks, and these are used again. */
const orMessage = (work) =>
  work.catch((error) => (error.code === "ERR_TUTTI_INPUT" ? error.message : Promise.reject(error)));

const rowsOf = (columns) =>
  Array.from({ length: lengthOf(columns[0]) }, (_, row) => columns.map((column) => cellAt(column, row)));

export const captured = (comm, { source, dataset, ...options }, { files }) =>
  orMessage(capture(comm, source, dataset, { files, ...options }));

const onStore =
  (work) =>
  (comm, { dataset, resident, ...input }, { files }) =>
    orMessage(withStore(comm, dataset, { files, resident }, (store) => work(store, input, comm)));

export const exported = onStore((store, { path }) => exportStore(store, path, { raw: true }));
export const described = onStore(async (store) => (await verifyStore(store)) ?? describeStore(store));
export const distributions = onStore((store) => Promise.all(store.columns.map((_, at) => distribution(store, at, 4))));

/** All at once, so that calls must take turns. */
export const counted = onStore((store, { conditions }) =>
  Promise.all(conditions.map((condition) => orMessage(store.count(condition)))),
);

export const grouped = onStore(async (store, { queries }) => {
  const groups = await Promise.all(queries.map(({ by, condition }) => store.countBy(by, condition)));
  return groups.map(({ keys, counts }) => rowsOf(keys).map((key, row) => [...key, counts[row]]));
});

export const combined = onStore(async (store, { pairs }) => {
  const trees = [];
  for (const pair of pairs) {
    const [a, b] = await Promise.all(pair.map((condition) => store.tree(condition)));
    trees.push(a.and(b.not()), a.or(b).not(), a.xor(b));
  }
  return [...(await store.countEach(trees))];
});

export const valueCounts = onStore(async (store, { cells }) => [
  ...(await store.countEach(await Promise.all(cells.map(([column, value]) => store.valueTree(column, value))))),
]);

/** Counts before and after another writer changes the file. */
export const countedAcross = onStore(async (store, { condition, source, options }, comm) => {
  await capture(comm, source, store.name, options);
  return [store.rows, await store.count(condition)];
});

export async function readBack(comm, { path, as, ...options }) {
  const table = await openTable(comm, path, options);
  const { columns } = await table.read(table.columns.map((_, column) => ({ column, as })));
  await table.close();
  const facts = columns.map(({ name, kind, type, missing, labels, declared }) => ({
    name,
    kind,
    type,
    missing,
    labels: labels?.slice(0, 20),
    declared,
  }));
  return { format: table.format, facts, rows: (await comm.allgather(rowsOf(columns))).flat() };
}
