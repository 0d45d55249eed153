// What a frame's header says.
//
// A message starts with EAGER, which its payload follows unasked, or with OFFER, whose payload waits at the sender.
// Both ends number a link's messages from 0, and every other frame names its message by that number.

export const EAGER = 0;
export const OFFER = 1;
/** The next piece of a message's payload. */
export const DATA = 2;
/** Asks for an offered payload. */
export const GRANT = 3;
/** The receiver has read an offered payload straight from the shared heap. */
export const TAKEN = 4;
/** Gives back eager credit. */
export const CREDIT = 5;

// The header's 32-bit words. The first holds the frame's kind, then the value's type, then the lane.
export const KIND = 0;
export const CONTEXT_HIGH = 1;
export const CONTEXT_LOW = 2;
export const TAG = 3;
export const BYTE_COUNT = 4;
export const SIGNATURE = 6;
export const LENGTH = 7;
/** In an offer, where the payload lies in the shared heap, or 0. */
export const ADDRESS = 9;
/** In frames that start no message: the message's number, or the credit in bytes. */
export const ARGUMENT = 1;

/** Lanes, and roots in signatures, have 15 bits. */
export const MOST_RANKS = 2 ** 15 - 1;

const LOW_RANGE = 2 ** 30;

// A count takes two words, split so that the usual ones never leave integer arithmetic.
export function writeCount(words: Int32Array, index: number, count: number): void {
  const small = count < LOW_RANGE;
  words[index] = small ? count : count % LOW_RANGE;
  words[index + 1] = small ? 0 : Math.floor(count / LOW_RANGE);
}

export function readCount(words: Int32Array, index: number): number {
  const high = words[index + 1];
  return high === 0 ? words[index] : high * LOW_RANGE + words[index];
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
