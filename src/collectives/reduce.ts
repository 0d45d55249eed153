// Values are combined up a tree: log n hops and log n applications of the op at the root.
// A large vector goes in segments up a chain of hosts, so that the hops overlap and each link carries b bytes once.
// A user's op goes up the ordered tree to rank 0, which hands the result to the root.
import { byteSize, type Packed, type TypedArray } from "../messaging/values.ts";
import type { Call } from "./call.ts";
import type { Reduction } from "./reduction.ts";
import { segmentsOf } from "./segments.ts";
import { choose } from "./selection.ts";
import type { Tree } from "./tree.ts";

export async function reduce(call: Call, reduction: Reduction, root: number): Promise<unknown> {
  const { rank } = call.group;
  const collector = reduction.isOrdered ? 0 : root;
  let result = await collect(call, reduction, collector, rank === root ? reduction.newTarget() : undefined);
  if (collector !== root && rank === collector) await call.send(result, root);
  if (rank !== root) return undefined;
  if (collector !== root) result = await call.receive(collector);
  return reduction.finish(result);
}

/** The combined value, on the root. A vector is in `target` there, unless the root is alone. */
export function collect(
  call: Call,
  reduction: Reduction,
  root: number,
  target: TypedArray | undefined,
): Promise<Packed> {
  const { group } = call;
  if (reduction.isVector && choose.relays(group) && choose.segments(byteSize(reduction.own))) {
    return climbInSegments(call, group.tree("chain", root), reduction, target);
  }
  const tree = group.tree(reduction.isOrdered ? "ordered" : "binomial", root);
  const scratch = target ?? (tree.children.length > 0 ? reduction.newScratch() : undefined);
  return climb(call, tree, reduction, reduction.own, scratch);
}

export async function climb(
  call: Call,
  { parent, children }: Tree,
  reduction: Reduction,
  own: Packed,
  target: TypedArray | undefined,
): Promise<Packed> {
  let partial = own;
  for (const child of children) partial = await call.fold(child, reduction, partial, target, false);
  const sending = parent === undefined ? undefined : call.send(partial, parent);
  if (sending !== undefined) await sending;
  return partial;
}

async function climbInSegments(
  call: Call,
  tree: Tree,
  reduction: Reduction,
  target: TypedArray | undefined,
): Promise<Packed> {
  const segments = segmentsOf(reduction.own as TypedArray);
  const targets = target && segmentsOf(target);
  const scratch = target ?? reduction.newScratch(segments[0].length)!;
  for (const [index, own] of segments.entries()) {
    await climb(call, tree, reduction, own, targets?.[index] ?? scratch.subarray(0, own.length));
  }
  return target;
}
