import type { Context } from "../messaging/frames.ts";

function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/**
 * A communicator's identity: a 64-bit hash of its line of descent. Ranks derive communicators in the same order, so they
 * agree on it without a message, and nothing has to be given back when one is freed.
 */
export class CommunicatorContext implements Context {
  private children = 0;

  private constructor(
    readonly high: number,
    readonly low: number,
    private readonly parent: CommunicatorContext | undefined,
    private readonly origin: string,
    private readonly number: number,
  ) {}

  static world(): CommunicatorContext {
    return new CommunicatorContext(0, 0, undefined, "world", 0);
  }

  /** Such as `world.split#1.dup#3`. */
  get name(): string {
    return this.parent === undefined ? this.origin : `${this.parent.name}.${this.origin}#${this.number}`;
  }

  derive(origin: string): CommunicatorContext {
    const number = ++this.children;
    // Each round is reversible, so siblings never collide.
    let [high, low] = [this.high, this.low ^ scramble(number)];
    for (let round = 1; round <= 4; round++) [high, low] = [low, high ^ scramble(low + Math.imul(round, 0x9e3779b9))];
    return new CommunicatorContext(high, low, this, origin, number);
  }
}
