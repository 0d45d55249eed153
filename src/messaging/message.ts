import * as Frame from "./frames.ts";
import type { Entry } from "./match-queue.ts";
import type { Combination } from "./memory.ts";
import type { Receive } from "./receive.ts";
import { ELEMENT_SHIFT, type Packed, type TypedArray } from "./values.ts";

/** A message whose header has arrived. Its payload may be here, on its way, or still with the sender. */
export class Message implements Entry<Message>, Frame.Terms {
  readonly contextHigh: number;
  readonly contextLow: number;
  readonly tag: number;
  readonly lane: number;
  readonly signature: number;
  readonly length: number;
  readonly type: number;
  readonly bytes: number;
  readonly eager: boolean;
  readonly sharedAddress: number;

  queued = false;
  arrival = 0;
  previous: Message | undefined = undefined;
  next: Message | undefined = undefined;

  /** Whether the payload has a place to go, and has been asked for. */
  accepted = false;
  /** Whether it counts against the budget for unmatched payload. */
  charged = false;
  complete = false;
  bytesReceived = 0;
  target: TypedArray | undefined = undefined;
  /** Set when the payload is reduced into `target` as it arrives, instead of being copied there. */
  combination: Combination | undefined = undefined;
  value: Packed = undefined;
  receive: Receive | undefined = undefined;
  /** Probes that wait for the payload. */
  watchers: Receive[] | undefined = undefined;

  constructor(
    readonly source: number,
    readonly id: number,
    words: Int32Array,
    header: number,
  ) {
    const first = words[header + Frame.KIND];
    this.eager = (first & 0xff) === Frame.EAGER;
    this.type = (first >> 8) & 0xff;
    this.lane = first >> 16;
    this.contextHigh = words[header + Frame.CONTEXT_HIGH];
    this.contextLow = words[header + Frame.CONTEXT_LOW];
    this.tag = words[header + Frame.TAG];
    this.signature = words[header + Frame.SIGNATURE];
    this.sharedAddress = words[header + Frame.ADDRESS];
    this.bytes = Frame.readCount(words, header + Frame.BYTE_COUNT);
    this.length = Frame.readCount(words, header + Frame.LENGTH);
  }

  get elements(): number {
    return this.bytes / (1 << ELEMENT_SHIFT[this.type]);
  }
}
