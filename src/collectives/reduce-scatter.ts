// Each rank sends every part straight to its owner: one hop, n − 1 messages, and each byte moves once.
// The owner folds outwards from its own rank, first the ranks below and then those above, which keeps rank order.
import type { Call, Sending } from "./call.ts";
import type { Reduction } from "./reduction.ts";
import { REDUCE_SCATTER, signatureOf } from "./signature.ts";

/** `call` has the terms of this rank's own part. Each part travels under its own, which its owner checks. */
export async function reduceScatter(call: Call, parts: readonly Reduction[]): Promise<unknown> {
  const { rank, size } = call.group;
  const sendings: Sending[] = [];
  for (let step = 1; step < size; step++) {
    const dest = (rank + step) % size;
    const { op, operand, length, own } = parts[dest];
    sendings.push(call.withTerms(signatureOf(REDUCE_SCATTER, 0, op, operand), length).send(own, dest));
  }
  const reduction = parts[rank];
  const target = reduction.newTarget();
  let partial = reduction.own;
  for (let source = rank - 1; source >= 0; source--)
    partial = await call.fold(source, reduction, partial, target, true);
  for (let source = rank + 1; source < size; source++)
    partial = await call.fold(source, reduction, partial, target, false);
  for (const sending of sendings) if (sending !== undefined) await sending;
  return reduction.finish(partial);
}
