// Each part goes straight to its rank, all at once: one hop, n − 1 messages a rank, and each byte moves once.
// Rank r starts with r + 1, so that no rank is everybody's first.
import { apartFrom, deliver, deliverCopy } from "../messaging/arrays.ts";
import type { Packed, TypedArray } from "../messaging/values.ts";
import { both, type Call, type Sending } from "./call.ts";

export async function alltoall(
  call: Call,
  parts: readonly Packed[],
  into: readonly TypedArray[] | undefined,
): Promise<unknown[]> {
  const { rank, size } = call.group;
  let sending: Sending;
  for (let step = 1; step < size; step++) {
    const dest = (rank + step) % size;
    sending = both(sending, call.send(outOfHarmsWay(parts[dest], into, -1), dest));
  }
  const own = outOfHarmsWay(parts[rank], into, rank);
  const results: unknown[] = new Array(size);
  for (let source = 0; source < size; source++) {
    if (source !== rank) results[source] = call.receive(source, into?.[source]);
  }
  // The own part is copied while the others are under way.
  results[rank] = deliverCopy(own, into?.[rank]);
  for (let source = 0; source < size; source++) {
    if (source !== rank) results[source] = deliver(await (results[source] as Promise<Packed>), into?.[source]);
  }
  if (sending !== undefined) await sending;
  return results;
}

/** A copy of the part if a result, other than the one at `except`, would overwrite it. */
function outOfHarmsWay(part: Packed, into: readonly TypedArray[] | undefined, except: number): Packed {
  if (into === undefined) return part;
  let safe = part;
  for (let index = 0; index < into.length; index++) if (index !== except) safe = apartFrom(into[index], safe);
  return safe;
}
