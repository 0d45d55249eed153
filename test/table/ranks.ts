// What the table tests run on every rank.
import { cellAt, describeRead, numberColumn, openTable, textColumn, writeTable } from "../../src/table/index.ts";

async function outcome(work) {
  try {
    return await work();
  } catch (error) {
    if (!error.code?.startsWith("ERR_TUTTI")) throw error;
    return { error: error.message };
  }
}

function requestsFor(table, { columns, request }) {
  const positions = columns ? table.select(columns) : table.columns.map((_, position) => position);
  return positions.map((column) => ({ column, as: "auto", ...request }));
}

async function dump(comm, source, job) {
  const table = await openTable(comm, source, job.options);
  try {
    const shard = await table.read(requestsFor(table, job));
    const local = Array.from({ length: shard.rows }, (_, row) => ({
      cells: shard.columns.map((column) => cellAt(column, row)),
      place: shard.locate(row),
      number: shard.firstRow + row + 1,
    }));
    if (job.objectTo) {
      const row = local.findIndex(({ cells }) => cells[0] === job.objectTo);
      await shard.check(row < 0 ? undefined : { row, message: "unwanted" });
    }
    const all = (await comm.allgather(local)).flat();
    if (all.some(({ number }, index) => number !== index + 1)) throw new Error("rows are misnumbered");
    return {
      format: table.format,
      preview: table.preview.map((cells) => cells[0]),
      names: shard.columns.map(({ name }) => name),
      kinds: shard.columns.map(({ kind }) => kind),
      types: shard.columns.map(({ type }) => type),
      labels: shard.columns.map(({ labels }) => labels),
      declared: shard.columns.map(({ declared }) => declared),
      codeBytes: shard.columns.map(({ codes }) => codes?.BYTES_PER_ELEMENT),
      missing: shard.columns.map(({ missing }) => missing),
      rows: all.map(({ cells }) => cells),
      places: all.map(({ place }) => place),
      summary: describeRead(shard.summary),
    };
  } finally {
    await table.close();
  }
}

export function read(comm, job) {
  return outcome(() => dump(comm, job.path, job));
}

/** A user's feeder, which delivers its share of `job.cells` two rows at a time. */
export function feed(comm, job) {
  const feeder = {
    name: "memory",
    format: "cells",
    columns: job.infos,
    *read({ comm, requests }) {
      const bound = (rank) => Math.floor((job.cells.length * rank) / comm.size);
      for (let from = bound(comm.rank); from < bound(comm.rank + 1); from += 2) {
        const rows = job.cells.slice(from, Math.min(from + 2, bound(comm.rank + 1)));
        yield requests.map(({ column }) => rows.map((row) => row[column]));
      }
    },
  };
  return outcome(() => dump(comm, feeder, job));
}

export function copy(comm, job) {
  return outcome(async () => {
    const table = await openTable(comm, job.path, job.options);
    const { columns } = await table.read(requestsFor(table, job));
    await table.close();
    const names = columns.map(({ name }) => name);
    return writeTable(comm, job.output, names, [columns], { raw: job.raw, inputs: [job.path] });
  });
}

/** Rank r writes `job.batches[r]`, in which plain descriptions stand for columns. */
export function write(comm, job) {
  const build = (vector) => {
    if (vector.texts) return textColumn(vector.texts);
    if (vector.format) return numberColumn(Float64Array.from(vector.numbers), vector.format);
    if (vector.kind === "list") return { ...vector, items: build(vector.items) };
    return vector.kind === "picked" ? { ...vector, from: build(vector.from) } : vector;
  };
  const batches = (job.batches[comm.rank] ?? []).map((batch) => batch.map(build));
  return outcome(() => writeTable(comm, job.output, job.names, batches, job.options));
}

/** Each rank writes more than a spool holds in memory. */
export function writeMany(comm, { output, rows }) {
  const padding = textColumn(["x".repeat(1000)]);
  const numbers = Float64Array.from({ length: rows }, (_, row) => comm.rank * rows + row);
  return writeTable(
    comm,
    output,
    ["n", "pad"],
    [[numbers, { kind: "picked", from: padding, rows: new Uint8Array(rows) }]],
  );
}
