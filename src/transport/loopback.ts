import { RingLink, ringBytes } from "./ring.ts";
import type { Transport, TransportContext } from "./transport.ts";

const DATA_BYTES = 128 * 1024;

/** A rank's link to itself, so that a message to oneself is no special case for the layers above. */
export function openLoopback({ arena, bootstrap }: TransportContext): Transport {
  const ring = arena.reserve(ringBytes(DATA_BYTES));
  return {
    links: new Map([[bootstrap.rank, new RingLink(arena, ring, ring, DATA_BYTES, () => {})]]),
    spins: true,
    // Nothing can be written while the only writer sleeps.
    sleep: () => {},
    resume: () => {},
    close: () => {},
  };
}
