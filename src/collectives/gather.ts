// Each part goes straight to the root: one hop, and each byte moves once.
// With many ranks, small parts are bundled up a binomial tree instead, so that the root handles log n messages.
import { byteSize, type Packed, type TypedArray } from "../messaging/values.ts";
import { type Bundle, packBundle, unpackBundle } from "./bundle.ts";
import type { Call } from "./call.ts";
import { choose } from "./selection.ts";

type Into = readonly TypedArray[] | undefined;

export function gather(call: Call, own: Packed, root: number, into: Into): Promise<unknown[] | undefined> {
  if (!choose.bundles(call.group)) return gatherRest(call, own, root, into, undefined);
  return gatherSmall(call, own, root).then((bundle) => gatherRest(call, own, root, into, bundle));
}

function gatherRest(
  call: Call,
  own: Packed,
  root: number,
  into: Into,
  bundle: Bundle | undefined,
): Promise<unknown[] | undefined> {
  const { rank } = call.group;
  if (rank === root) return call.receiveParts(own, into, bundle);
  const sending = bundle?.has(rank) ? undefined : call.send(own, root);
  return (sending ?? Promise.resolve()) as Promise<undefined>;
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
