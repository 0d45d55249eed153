// Small values use doubling: in round k, each rank folds in the prefix of the one 2^k before it. log n hops of b bytes.
// A large vector goes in segments from each rank to the next, so that each reduces and sends b bytes once.
// The exclusive scan moves every value one rank up, and scans those.
import { overlap } from "../messaging/arrays.ts";
import { byteSize, type Packed, type TypedArray } from "../messaging/values.ts";
import type { Call } from "./call.ts";
import type { Reduction } from "./reduction.ts";
import { segmentsOf } from "./segments.ts";
import { choose } from "./selection.ts";

export async function scan(call: Call, reduction: Reduction): Promise<unknown> {
  const target = call.group.rank === 0 ? undefined : reduction.newTarget();
  return reduction.finish(await prefix(call, 0, reduction, reduction.own, target));
}

export async function exscan(call: Call, reduction: Reduction): Promise<unknown> {
  const { rank, size } = call.group;
  const sending = rank + 1 < size ? call.send(reduction.own, rank + 1) : undefined;
  if (rank === 0) {
    await sending;
    return undefined;
  }
  const target = reduction.newTarget();
  // What is still being sent may not be overwritten.
  const exposed = sending !== undefined && target !== undefined && overlap(reduction.own as TypedArray, target);
  const shifted = await call.receive(rank - 1, exposed ? undefined : target);
  await sending;
  return reduction.finish(await prefix(call, 1, reduction, shifted, target));
}

/** The inclusive scan over the ranks from `first` on. */
function prefix(
  call: Call,
  first: number,
  reduction: Reduction,
  own: Packed,
  target: TypedArray | undefined,
): Promise<Packed> {
  const algorithm = reduction.isVector && choose.segments(byteSize(own)) ? inSegments : byDoubling;
  return algorithm(call, first, reduction, own, target);
}

async function byDoubling(
  call: Call,
  first: number,
  reduction: Reduction,
  own: Packed,
  target: TypedArray | undefined,
): Promise<Packed> {
  const { rank, size } = call.group;
  let partial = own;
  for (let distance = 1; distance < size - first; distance *= 2) {
    // Messages go only upwards, so waiting for one to leave cannot close a cycle.
    const sending = rank + distance < size ? call.send(partial, rank + distance) : undefined;
    if (sending !== undefined) await sending;
    if (rank - distance >= first) partial = await call.fold(rank - distance, reduction, partial, target, true);
  }
  return partial;
}

async function inSegments(
  call: Call,
  first: number,
  reduction: Reduction,
  own: Packed,
  target: TypedArray | undefined,
): Promise<Packed> {
  const { rank, size } = call.group;
  const targets = rank === first ? undefined : segmentsOf(target!);
  for (const [index, segment] of segmentsOf(own as TypedArray).entries()) {
    const partial = targets ? await call.fold(rank - 1, reduction, segment, targets[index], true) : segment;
    if (rank + 1 < size) await call.send(partial, rank + 1);
  }
  return targets ? target : own;
}
