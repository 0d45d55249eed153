// Each part goes straight to the root: one hop, and each byte moves once.
// With many ranks, small parts are bundled up a binomial tree instead, so that the root handles log n messages.
import { deliver, deliverCopy } from "../messaging/arrays.ts";
import { byteSize, type Packed, type TypedArray } from "../messaging/values.ts";
import { type Bundle, packBundle, unpackBundle } from "./bundle.ts";
import type { Call } from "./call.ts";
import { choose } from "./selection.ts";

export async function gather(
  call: Call,
  own: Packed,
  root: number,
  into: readonly TypedArray[] | undefined,
): Promise<unknown[] | undefined> {
  const { group } = call;
  const bundle = choose.bundles(group) ? await gatherSmall(call, own, root) : undefined;
  if (group.rank !== root) {
    const sending = bundle?.has(group.rank) ? undefined : call.send(own, root);
    if (sending !== undefined) await sending;
    return undefined;
  }
  const arrivals = group.members.map((_, rank) =>
    rank === root || bundle?.has(rank) ? undefined : call.receive(rank, into?.[rank]),
  );
  const results: unknown[] = [];
  // The root copies its own part while the others are under way.
  const ownPart = deliverCopy(own, into?.[root]);
  for (let rank = 0; rank < group.size; rank++) {
    results.push(rank === root ? ownPart : deliver(bundle?.get(rank) ?? (await arrivals[rank]), into?.[rank]));
  }
  return results;
}

/** The small parts of this rank's subtree, which on the root is all of them. */
export async function gatherSmall(call: Call, own: Packed, root: number): Promise<Bundle> {
  const { parent, children } = call.group.tree("binomial", root);
  const bundle: Bundle = new Map(choose.bundledPart(byteSize(own)) ? [[call.group.rank, own]] : []);
  for (const child of children)
    for (const [rank, part] of unpackBundle(await call.receive(child))) bundle.set(rank, part);
  if (parent !== undefined) await call.send(packBundle(bundle), parent);
  return bundle;
}
