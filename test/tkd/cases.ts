// What the ranks run for the tests beside this file.
import type { Communicator } from "../../src/comm/index.ts";
import { findBounds } from "../../src/jobs/tkd/bounds.ts";
import {
  denseObjects,
  rankTable,
  relationsOf,
  sparseObjects,
  type TableOptions,
  topDominating,
} from "../../src/jobs/tkd/index.ts";
import { Standings } from "../../src/jobs/tkd/standings.ts";
import { Workspace } from "../../src/jobs/tkd/workspace.ts";
import { openTable } from "../../src/table/index.ts";
import type { Rows } from "./oracle.ts";

export interface Query {
  rows: Rows;
  dimensions: number;
  k: number;
  /** Where the ranks' shards meet, as fractions. */
  seams: number[];
  sparse: boolean;
  /** The object to explain. */
  subject: number;
}

/** Odd dimensions, or all of the sparse ones, are turned round to prefer more. */
function shardOf(comm: Communicator, { rows, dimensions, seams, sparse }: Query) {
  const ends = [0, ...seams.slice(0, comm.size - 1).sort((a, b) => a - b), 1].map((seam) =>
    Math.floor(seam * rows.length),
  );
  const own = rows.slice(ends[comm.rank], ends[comm.rank + 1]);
  if (!sparse) {
    return denseObjects(
      Array.from({ length: dimensions }, (_, i) => ({
        values: Float64Array.from(own, (row) => (i % 2 ? -row[i] : row[i])),
        prefer: i % 2 ? "max" : "min",
      })),
    );
  }
  const known = own.map((row) => [...row.keys()].filter((i) => !Number.isNaN(row[i])));
  const starts = new Uint32Array(own.length + 1);
  for (const [i, { length }] of known.entries()) starts[i + 1] = starts[i] + length;
  const values = Float64Array.from(own.flatMap((row, i) => known[i].map((dimension) => -row[dimension])));
  return sparseObjects({ starts, dimensions: Uint32Array.from(known.flat()), values }, { dimensions, prefer: "max" });
}

/** The answers of the first `ranks` ranks, so that one set of processes serves for every rank count. */
export async function answerOn(world: Communicator, { ranks, ...query }: Query & { ranks: number }) {
  const comm = await world.split(world.rank < ranks ? 0 : undefined);
  const result = comm && (await answer(comm, query));
  comm?.free();
  return result;
}

export async function answer(comm: Communicator, query: Query) {
  const objects = shardOf(comm, query);
  const { k, subject, rows } = query;
  // At once, as each works on a communicator of its own.
  const [best, all, relations] = await Promise.all([
    topDominating(comm, objects, { k }),
    topDominating(comm, objects, { k, all: true }),
    rows.length > 0 ? relationsOf(comm, objects, subject) : { dominates: [], dominatedBy: [] },
  ]);
  const space = await Workspace.open(comm, objects);
  const bounds = new Standings(space).keys;
  if (rows.length > 0) await findBounds(space, bounds);
  const indices = (own: Iterable<number>) => Array.from(own, (object) => best.first + object);
  return {
    top: best.top,
    pruned: best.pruned,
    topOfAll: all.top,
    scores: [...all.scores],
    bounds: [...bounds],
    dominates: indices(relations.dominates),
    dominatedBy: indices(relations.dominatedBy),
  };
}

/** Object i has the value i in the dimensions below `width`, so it dominates all later ones. */
export async function chain(comm: Communicator, { count, width, k }: { count: number; width: number; k: number }) {
  const values = Float64Array.from({ length: count }, (_, i) => comm.rank * count + i);
  const objects = denseObjects(Array.from({ length: width }, () => ({ values, prefer: "min" })));
  const { first, scores, pruned } = await topDominating(comm, objects, { k });
  const wrong = scores.filter((score, i) => score !== -1 && score !== comm.size * count - 1 - first - i).length;
  return { wrong, pruned };
}

export async function report(comm: Communicator, { file, ...options }: TableOptions & { file: string }) {
  const table = await openTable(comm, file);
  try {
    return await rankTable(comm, table, options);
  } finally {
    await table.close();
  }
}
