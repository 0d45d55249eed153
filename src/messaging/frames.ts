// What a frame's header says. Numbers that the hot path uses are enums, because the build inlines those.

/**
 * A message starts with `Eager` or `Offer`. Both ends number a link's messages from 0, and other frames name their
 * message by that number.
 */
export enum Kind {
  /** The payload follows unasked. */
  Eager,
  /** The payload waits at the sender. Within a host, the frame says where. */
  Offer,
  /** The next piece of a payload. */
  Data,
  /** Asks for an offered payload to be sent. */
  Grant,
  /** Asks the sender to copy half of an offered payload straight into the receiver's array. */
  Share,
  /** The sender has copied its half. */
  Written,
  /** The receiver has copied all that it is going to, straight from the sender's array. */
  Taken,
  /** Gives back eager credit. */
  Credit,
}

/** The header's 32-bit words. */
export enum Word {
  /** The frame's kind, then the value's type, then the lane. */
  Kind = 0,
  ContextHigh = 1,
  ContextLow = 2,
  Tag = 3,
  ByteCount = 4,
  Signature = 6,
  Length = 7,
  /** In an offer, 1 if the sender has nothing else to do. After one, the message's number. Or the credit in bytes. */
  Argument = 9,
}

/** Lanes, and roots in signatures, have 15 bits. */
export const MOST_RANKS = 2 ** 15 - 1;

// A count takes two words, split at 30 bits so that the usual ones never leave integer arithmetic.
export function writeCount(words: Int32Array, index: number, count: number): void {
  const small = count < 2 ** 30;
  words[index] = small ? count : count % 2 ** 30;
  words[index + 1] = small ? 0 : Math.floor(count / 2 ** 30);
}

export function readCount(words: Int32Array, index: number): number {
  const high = words[index + 1];
  return high === 0 ? words[index] : high * 2 ** 30 + words[index];
}

/** What keeps one communicator's messages from another's. */
export interface Context {
  readonly high: number;
  readonly low: number;
  readonly name: string;
}

/** What two ranks must agree on for one collective call. Messaging only compares it. */
export interface Terms {
  /** 0 for a program's own messages. */
  readonly signature: number;
  readonly length: number;
}

export interface Envelope extends Terms {
  readonly context: Context;
  /** The program's tag, or the collective's place in call order. */
  readonly tag: number;
  /** Separates transfers that one collective runs side by side. */
  readonly lane: number;
}
