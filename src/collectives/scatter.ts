// Each part goes straight to its rank: one hop, and each byte moves once.
// With many ranks, small parts are bundled down a binomial tree instead, so that the root sends log n messages.
import { apartFrom, deliver, deliverCopy } from "../messaging/arrays.ts";
import { byteSize, type Packed, type TypedArray } from "../messaging/values.ts";
import { type Bundle, packBundle, unpackBundle } from "./bundle.ts";
import { after, both, type Call, type Sending } from "./call.ts";
import { choose } from "./selection.ts";

type Into = TypedArray | undefined;

/** `parts` is read on the root only. */
export function scatter(call: Call, parts: readonly Packed[], root: number, into: Into): Promise<unknown> {
  if (call.group.rank === root) return deal(call, parts, into);
  return choose.bundles(call.group) ? relay(call, root, into) : call.receiveResult(root, into);
}

function deal(call: Call, parts: readonly Packed[], into: Into): Promise<unknown> {
  const { rank, size } = call.group;
  let bundle: Bundle | undefined;
  let sending: Sending;
  if (choose.bundles(call.group)) {
    bundle = new Map([...parts.entries()].filter(([, part]) => choose.bundledPart(byteSize(part))));
    sending = passOn(call, rank, bundle);
  }
  for (let step = 1; step < size; step++) {
    const dest = (rank + step) % size;
    if (bundle?.has(dest) || call.sendIfSmall(parts[dest], dest)) continue;
    sending = both(sending, call.send(apartFrom(into, parts[dest]), dest, true));
  }
  // The root copies its own part while the others are under way.
  return after(sending, Promise.resolve(deliverCopy(parts[rank], into)));
}

async function relay(call: Call, root: number, into: Into): Promise<unknown> {
  const { rank } = call.group;
  const bundle = unpackBundle(await call.receive(call.group.tree("binomial", root).parent!));
  const sending = passOn(call, root, bundle);
  const own = bundle.has(rank) ? bundle.get(rank) : await call.receive(root, into);
  await sending;
  return deliver(own, into);
}

/** Sends each child the parts for its subtree. */
function passOn(call: Call, root: number, bundle: Bundle): Sending {
  const tree = call.group.tree("binomial", root);
  const byChild = new Map<number, Bundle>(tree.children.map((child) => [child, new Map()]));
  for (const [rank, part] of bundle)
    if (rank !== call.group.rank) byChild.get(tree.childTowards(rank))!.set(rank, part);
  return [...byChild].map(([child, parts]) => call.send(packBundle(parts), child)).reduce(both, undefined);
}
