// Dissemination: in round k, each rank signals the one 2^k after it. log n messages a rank.
// Across hosts only the first rank of each takes part, so that the network is crossed log h times.
import { after, type Call } from "./call.ts";

export function barrier(call: Call): Promise<unknown> {
  return call.group.spansHosts ? acrossHosts(call) : disseminate(call);
}

function disseminate(call: Call, distance: number = 1): Promise<unknown> {
  const { rank, size } = call.group;
  if (size === 1) return Promise.resolve();
  const round = after(call.send(undefined, (rank + distance) % size), call.receive((rank - distance + size) % size));
  return 2 * distance >= size ? round : round.then(() => disseminate(call, 2 * distance));
}

async function acrossHosts(call: Call): Promise<void> {
  const local = call.within(call.group.local);
  await disseminate(local);
  if (local.group.rank === 0) await disseminate(call.within(call.group.leaders));
  await disseminate(local);
}
