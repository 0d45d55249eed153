// The limits that keep a fast sender from filling a slow receiver's memory.

/** The most payload that a rank takes in before a receive has matched it. */
export const UNMATCHED_BUDGET = 256 * 2 ** 20;

/** What a message is charged beyond its payload, so that empty ones are limited too. */
export const MESSAGE_OVERHEAD = 256;

const EAGER_POOL = 8 * 2 ** 20;
const SMALLEST_WINDOW = 16 * 1024;

/** How much one peer may send unasked before it has to wait for credit or make offers. */
export function eagerWindow(ranks: number): number {
  return Math.max(Math.floor(EAGER_POOL / Math.max(ranks - 1, 1)), SMALLEST_WINDOW);
}

/** Through shared memory an offer costs under a microsecond, and spares a large early message a second copy. */
export const LARGEST_EAGER_NEARBY = 256 * 1024;
