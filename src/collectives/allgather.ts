// A few ranks on one host send their part straight to each other.
// Otherwise small parts are bundled to rank 0 and broadcast, in 2 log n hops. That also tells every rank which parts
// are large, and those are broadcast from their owners side by side, so that each crosses a host's link once.
import { deliver, deliverCopy } from "../messaging/arrays.ts";
import type { Packed, TypedArray } from "../messaging/values.ts";
import { alltoall } from "./alltoall.ts";
import { spread } from "./broadcast.ts";
import { packBundle, unpackBundle } from "./bundle.ts";
import type { Call } from "./call.ts";
import { gatherSmall } from "./gather.ts";
import { choose } from "./selection.ts";

type Into = readonly TypedArray[] | undefined;

export function allgather(call: Call, own: Packed, into: Into): Promise<unknown[]> {
  const { group } = call;
  if (choose.bundles(group) || (group.spansHosts && choose.relays(group))) return throughTrees(call, own, into);
  return alltoall(call, new Array(group.size).fill(own), into);
}

async function throughTrees(call: Call, own: Packed, into: Into): Promise<unknown[]> {
  const { rank, members } = call.group;
  const gathered = await gatherSmall(call, own, 0);
  const bundle = unpackBundle(await spread(call, rank === 0 ? packBundle(gathered) : undefined, 0));
  const parts = await Promise.all(
    members.map((_, owner) =>
      bundle.has(owner) ? bundle.get(owner) : spread(call.onLane(owner + 1), own, owner, into?.[owner]),
    ),
  );
  return parts.map((part, owner) => (owner === rank ? deliverCopy : deliver)(part, into?.[owner]));
}
