// Each part goes straight to its rank, all at once: one hop, n − 1 messages a rank, and each byte moves once.
// Rank r starts with r + 1, so that no rank is everybody's first.
import { apartFrom } from "../messaging/arrays.ts";
import type { Packed, TypedArray } from "../messaging/values.ts";
import { after, both, type Call, type Sending } from "./call.ts";

type Into = readonly TypedArray[] | undefined;

export function alltoall(call: Call, parts: readonly Packed[], into: Into): Promise<unknown[]> {
  const { rank, size } = call.group;
  let sending: Sending;
  for (let step = 1; step < size; step++) {
    const dest = (rank + step) % size;
    if (!call.sendIfSmall(parts[dest], dest)) sending = both(sending, call.send(apartFromAll(into, parts[dest]), dest));
  }
  return after(sending, call.receiveParts(parts[rank], into));
}

/** A part that is still being sent may not be overwritten by a result. */
function apartFromAll(into: Into, part: Packed): Packed {
  let safe = part;
  for (const target of into ?? []) safe = apartFrom(target, safe);
  return safe;
}
