import type { Communicator } from "../comm/index.ts";
import { partsOf, sum } from "./arrays.ts";
import {
  allocateLike,
  type ByteColumn,
  type Column,
  copyRows,
  isBytes,
  isTyped,
  lengthsToOffsets,
  type TypedColumn,
  takeRows,
  widthsOf,
} from "./columns.ts";
import { type Key, ownersByHash } from "./keys.ts";
import { withDuplicate } from "./scope.ts";

/** Where rows go: to the rank that a hash of the columns `by` chooses, or to the rank that `to` names for each. */
export type Routing = { by: readonly ArrayLike<Key>[] } | { to: ArrayLike<number> };

/** For each rank, the rows that it owns, in their order. */
function rowsByOwner(owners: ArrayLike<number>, size: number): Uint32Array[] {
  const counts = new Uint32Array(size);
  for (let row = 0; row < owners.length; row++) counts[owners[row]]++;
  const order = new Uint32Array(owners.length);
  const next = new Uint32Array(size);
  let routed = 0;
  const parts = Array.from(counts, (count, rank) => {
    next[rank] = routed;
    routed += count;
    return order.subarray(next[rank], routed);
  });
  if (routed !== owners.length) throw new RangeError(`rows can only be sent to ranks 0 to ${size - 1}`);
  for (let row = 0; row < owners.length; row++) order[next[owners[row]]++] = row;
  return parts;
}

async function exchangeTyped(
  comm: Communicator,
  column: TypedColumn,
  width: number,
  outgoing: Uint32Array[],
): Promise<TypedColumn> {
  const lengths = await comm.alltoall(outgoing.map((rows) => rows.length * width));
  const received = allocateLike(column, sum(lengths));
  const into = partsOf(received, lengths);
  // The rows that stay are copied once, straight to their place.
  copyRows(column, outgoing[comm.rank], into[comm.rank]);
  const parts = outgoing.map((rows, rank) => takeRows(column, rank === comm.rank ? rows.subarray(0, 0) : rows, width));
  await comm.alltoall(parts, { into });
  return received;
}

async function exchangeBytes(comm: Communicator, column: ByteColumn, outgoing: Uint32Array[]): Promise<ByteColumn> {
  const parts = outgoing.map((rows) => takeRows(column, rows));
  const partOffsets = await comm.alltoall(parts.map((part) => part.offsets));
  const offsets = new Uint32Array(sum(partOffsets.map((part) => part.length - 1)) + 1);
  let row = 0;
  for (const part of partOffsets) for (let i = 1; i < part.length; i++) offsets[++row] = part[i] - part[i - 1];
  const bytes = new Uint8Array(lengthsToOffsets(offsets)[row]);
  const lengths = partOffsets.map((part) => part[part.length - 1]);
  await comm.alltoall(
    parts.map((part) => part.bytes),
    { into: partsOf(bytes, lengths) },
  );
  return { bytes, offsets };
}

async function exchangeValues(
  comm: Communicator,
  column: readonly unknown[],
  outgoing: Uint32Array[],
): Promise<Column> {
  const parts = await comm.alltoall(outgoing.map((rows, rank) => (rank === comm.rank ? [] : takeRows(column, rows))));
  parts[comm.rank] = takeRows(column, outgoing[comm.rank]);
  return ([] as unknown[]).concat(...parts);
}

/**
 * Sends each rank the rows that `outgoing` lists for it, out of this rank's `rows`. A row may go to several ranks or
 * to none. Rows arrive in the order of their senders' ranks, and then in the order listed.
 */
export function exchangeRows<Columns extends readonly Column[] | []>(
  comm: Communicator,
  columns: Columns,
  rows: number,
  outgoing: Uint32Array[],
): Promise<Columns> {
  return withDuplicate(comm, async (comm) => {
    const widths = widthsOf(columns, rows);
    const received: Column[] = [];
    // One column at a time, so that only one is ever staged for sending.
    for (const [index, column] of columns.entries()) {
      if (isTyped(column)) received.push(await exchangeTyped(comm, column, widths[index], outgoing));
      else if (isBytes(column)) received.push(await exchangeBytes(comm, column, outgoing));
      else received.push(await exchangeValues(comm, column, outgoing));
    }
    return received as readonly Column[] as Columns;
  });
}

/**
 * Moves the rows of a table, given as columns, so that rows with equal keys are on one rank. They arrive in the order
 * of their senders' ranks, and keep their order within that. A world of one gets its own arrays back.
 */
export async function shuffleColumns<Columns extends readonly Column[] | []>(
  comm: Communicator,
  columns: Columns,
  routing: Routing,
): Promise<Columns> {
  if (comm.size === 1) return columns;
  const owners = "to" in routing ? routing.to : ownersByHash(routing.by, comm.size);
  return exchangeRows(comm, columns, owners.length, rowsByOwner(owners, comm.size));
}

/** Moves items so that those with equal keys are on one rank, in the order of their senders' ranks. */
export async function shuffle<T>(comm: Communicator, items: Iterable<T>, keyOf: (item: T) => Key): Promise<T[]> {
  const values = [...items];
  const [received] = await shuffleColumns(comm, [values], { by: [values.map((item) => keyOf(item))] });
  return received;
}
