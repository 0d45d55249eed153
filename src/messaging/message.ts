import { Kind, readCount, type Terms, Word } from "./frames.ts";
import type { Entry } from "./match-queue.ts";
import type { Combination } from "./memory.ts";
import type { Receive } from "./receive.ts";
import { ELEMENT_SHIFT, type Packed, Type, type TypedArray } from "./values.ts";

/** A message whose header has arrived. Its payload may be here, on its way, or still with the sender. */
export class Message implements Entry<Message>, Terms {
  readonly contextHigh: number;
  readonly contextLow: number;
  readonly tag: number;
  readonly lane: number;
  readonly signature: number;
  readonly length: number;
  readonly type: number;
  readonly bytes: number;
  readonly eager: boolean;
  readonly elements: number;
  /** What an offer says of where its payload waits. */
  offer: { readonly place: number; readonly senderIsIdle: boolean } | undefined = undefined;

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
    const first = words[header + Word.Kind];
    this.eager = (first & 0xff) === Kind.Eager;
    this.type = (first >> 8) & 0xff;
    this.lane = first >> 16;
    this.contextHigh = words[header + Word.ContextHigh];
    this.contextLow = words[header + Word.ContextLow];
    this.tag = words[header + Word.Tag];
    this.signature = words[header + Word.Signature];
    this.bytes = readCount(words, header + Word.ByteCount);
    this.length = readCount(words, header + Word.Length);
    const shift = ELEMENT_SHIFT[this.type];
    this.elements = this.bytes < 2 ** 30 ? this.bytes >> shift : this.bytes / (1 << shift);
  }

  /** Whether its size suits its type. */
  get isWellFormed(): boolean {
    const { type, bytes } = this;
    if (type === Type.Number) return bytes === 8;
    if (type === Type.Nothing) return bytes === 0;
    return type <= Type.Internal && bytes >= 0 && (bytes & ((1 << ELEMENT_SHIFT[type]) - 1)) === 0;
  }
}
