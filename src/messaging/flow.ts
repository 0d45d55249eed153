// The limits that keep a fast sender from filling a slow receiver's memory.

export enum Flow {
  /** The most payload that a rank takes in before a receive has matched it. */
  UnmatchedBudget = 256 * 1024 * 1024,
  /** What a message is charged beyond its payload, so that empty ones are limited too. */
  MessageOverhead = 256,
  /** What all peers together may send a rank unasked. */
  EagerPool = 8 * 1024 * 1024,
  SmallestWindow = 16 * 1024,
  /** Within a host an offer costs under a microsecond, and spares a large early message a second copy. */
  LargestEagerNearby = 256 * 1024,
}

/** How much one peer may send unasked before it has to wait for credit or make offers. */
export function eagerWindow(ranks: number): number {
  return Math.max(Math.floor(Flow.EagerPool / Math.max(ranks - 1, 1)), Flow.SmallestWindow);
}

/** Zero as a float. A total that began as an integer would make V8 recompile the whole message path at 2 GiB. */
export const NO_BYTES = -0;
