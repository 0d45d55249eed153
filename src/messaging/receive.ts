import { deliver } from "./arrays.ts";
import type { Envelope } from "./frames.ts";
import type { Entry } from "./match-queue.ts";
import type { Combination } from "./memory.ts";
import type { Message } from "./message.ts";
import type { TypedArray } from "./values.ts";

/** What the caller gets, once the payload is complete. */
export type Finish = (message: Message, receive: Receive) => unknown;

/** The value decoded, or in `into`. */
export const asResult: Finish = (message, receive) => deliver(message.value, receive.into);

export enum Claim {
  Take,
  /** Leaves a message queued if `into` cannot hold it. */
  TakeIfFits,
  /** Leaves the message queued. */
  Look,
}

/** A request for one message. It has no subclasses, so that the code that matches it sees a single shape. */
export class Receive implements Entry<Receive> {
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
    /** A world rank, or `Match.Any`. */
    readonly source: number,
    readonly claim: Claim,
    /** Where the payload goes if it fits. */
    readonly into: TypedArray | undefined,
    /** Set if the payload is to be reduced instead of copied. */
    readonly combination: Combination | undefined,
    readonly finish: Finish,
  ) {
    this.contextHigh = envelope.context.high;
    this.contextLow = envelope.context.low;
    this.tag = envelope.tag;
    this.lane = envelope.lane;
  }
}
