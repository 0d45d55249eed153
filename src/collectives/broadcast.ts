// A few ranks on one host all take the value from the root. Otherwise:
// A small value goes down a binomial tree: log n hops of b bytes.
// A large one goes in segments down a chain of hosts, so that it takes about as long as one transfer of b bytes and
// crosses each host's link once. Only the root knows the size, so it first sends a plan in the value's place.
import { deliver, deliverCopy, fitted, freshArray } from "../messaging/arrays.ts";
import { decodePlain, encodePlain } from "../messaging/plain.ts";
import {
  byteSize,
  Encoded,
  fromPayload,
  type Packed,
  payloadOf,
  Type,
  type TypedArray,
  typeOf,
} from "../messaging/values.ts";
import { after, both, type Call, type Sending } from "./call.ts";
import { segmentsOf } from "./segments.ts";
import { choose } from "./selection.ts";
import type { Tree } from "./tree.ts";

export function broadcast(call: Call, packed: Packed, root: number, into: TypedArray | undefined): Promise<unknown> {
  const { group } = call;
  if (!choose.fansOut(group)) {
    const finish = group.rank === root ? deliverCopy : deliver;
    return spread(call, packed, root, into).then((result) => finish(result, into));
  }
  if (group.rank !== root) return call.receiveResult(root, into);
  let sending: Sending;
  // A fresh result is copied while the others take theirs. An `into` may overlap the value, and has to wait.
  const copiesNow = into === undefined;
  for (let step = 1; step < group.size; step++) {
    sending = both(sending, call.send(packed, (root + step) % group.size, copiesNow));
  }
  if (sending === undefined || copiesNow) return after(sending, Promise.resolve(deliverCopy(packed, into)));
  return sending.then(() => deliverCopy(packed, into));
}

/** The root's value on every rank, still packed. It may or may not have landed in `into`. */
export async function spread(call: Call, rootValue: Packed, root: number, into?: TypedArray): Promise<Packed> {
  const tree = call.group.tree("binomial", root);
  let first: Packed;
  if (tree.parent !== undefined) first = await call.receive(tree.parent, into);
  else first = choose.relays(call.group) && choose.segments(byteSize(rootValue)) ? planFor(rootValue) : rootValue;

  const sending = sendDown(call, tree, first);
  let packed = first;
  if (first instanceof Encoded && first.type === Type.Internal) {
    packed = tree.parent === undefined ? rootValue : allocatePlanned(first, into);
    await pipe(call, call.group.tree("chain", root), payloadOf(packed as TypedArray | Encoded));
  }
  if (sending !== undefined) await sending;
  return packed;
}

function sendDown(call: Call, { children }: Tree, packed: Packed): Sending {
  let sending: Sending;
  for (let index = children.length - 1; index >= 0; index--)
    sending = both(sending, call.send(packed, children[index]));
  return sending;
}

async function pipe(call: Call, tree: Tree, payload: TypedArray): Promise<void> {
  const { parent } = tree;
  const segments = segmentsOf(payload);
  const arrivals = parent === undefined ? [] : segments.map((segment) => call.receiveResult(parent, segment));
  const sendings: Sending[] = [];
  for (const [index, segment] of segments.entries()) {
    await arrivals[index];
    sendings.push(sendDown(call, tree, segment));
  }
  await Promise.all(sendings);
}

function planFor(packed: Packed): Encoded {
  const plan = [typeOf(packed), payloadOf(packed as TypedArray | Encoded).length];
  return new Encoded(Type.Internal, encodePlain(plan)!);
}

function allocatePlanned(plan: Encoded, into: TypedArray | undefined): Packed {
  const [type, length] = decodePlain(plan.bytes) as number[];
  return fromPayload(type, fitted(into, type, length) ?? freshArray(type, length));
}
