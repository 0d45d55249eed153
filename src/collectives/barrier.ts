// Dissemination: in round k, each rank signals the one 2^k after it. log n messages a rank.
// Across hosts only the first rank of each takes part, so that the network is crossed log h times.
import type { Call } from "./call.ts";

export function barrier(call: Call): Promise<unknown> {
  return call.group.spansHosts ? acrossHosts(call) : disseminate(call);
}

async function disseminate(call: Call): Promise<void> {
  const { rank, size } = call.group;
  for (let distance = 1; distance < size; distance *= 2) {
    const sending = call.send(undefined, (rank + distance) % size);
    await call.receive((rank - distance + size) % size);
    if (sending !== undefined) await sending;
  }
}

async function acrossHosts(call: Call): Promise<void> {
  const local = call.within(call.group.local);
  await disseminate(local);
  if (local.group.rank === 0) await disseminate(call.within(call.group.leaders));
  await disseminate(local);
}
