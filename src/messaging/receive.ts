import type { Envelope } from "./frames.ts";
import type { Entry } from "./match-queue.ts";
import type { Combination } from "./memory.ts";
import type { Message } from "./message.ts";
import type { TypedArray } from "./values.ts";

/** A request for one message. Subclasses say where the payload goes and what the caller gets. */
export abstract class Receive implements Entry<Receive> {
  readonly contextHigh: number;
  readonly contextLow: number;
  readonly tag: number;
  readonly lane: number;

  queued = false;
  arrival = 0;
  previous: Receive | undefined = undefined;
  next: Receive | undefined = undefined;

  // A receive that finds its message at once needs no pending promise, so these are set only when it has to wait.
  resolve: ((value: unknown) => void) | undefined = undefined;
  reject: ((reason: unknown) => void) | undefined = undefined;
  outcome: Promise<unknown> | undefined = undefined;
  /** Whether the caller can withdraw it, so that it is no fault if the message never comes. */
  abortable = false;

  constructor(
    readonly envelope: Envelope,
    /** A world rank, or ANY. */
    readonly source: number,
    /** Where the payload goes if it fits. */
    readonly into: TypedArray | undefined,
  ) {
    this.contextHigh = envelope.context.high;
    this.contextLow = envelope.context.low;
    this.tag = envelope.tag;
    this.lane = envelope.lane;
  }

  /** False if the message is to stay queued for a later receive. */
  get consumes(): boolean {
    return true;
  }

  /** How to reduce the payload as it arrives, if that is wanted. */
  get combination(): Combination | undefined {
    return undefined;
  }

  /** Why this receive cannot take the message, which then stays queued. */
  objection(_message: Message): Error | undefined {
    return undefined;
  }

  /** What the caller gets, once the payload is complete. */
  abstract result(message: Message): unknown;
}
