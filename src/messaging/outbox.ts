import type { Link } from "../transport/transport.ts";
import type { DirectCopy } from "./direct-copy.ts";
import { Fifo } from "./fifo.ts";
import { Flow, NO_BYTES } from "./flow.ts";
import { type Envelope, Kind, Word, writeCount } from "./frames.ts";
import { IdTable } from "./id-table.ts";
import type { Memory } from "./memory.ts";
import type { Progress } from "./progress.ts";
import { ELEMENT_SHIFT, type Encoded, type Packed, Type, type TypedArray, typeOf } from "./values.ts";

enum Size {
  /** A message up to this size is never worth more than one frame. */
  Small = 2047,
  /** Through a ring a message goes in several pieces, so that the two copies overlap. */
  SmallestPiece = 8 * 1024,
  /** Every frame without a payload carries a place, or 0. */
  Place = 8,
}

/** The array that holds a value's bytes, or the value if it has none. */
type Payload = TypedArray | number | undefined;

/** A message that could not leave at once. */
class Send {
  started = false;
  bytesSent = 0;
  readonly settled: Promise<void>;
  resolve!: () => void;

  constructor(
    readonly id: number,
    readonly envelope: Envelope,
    readonly type: number,
    readonly payload: Payload,
    readonly bytes: number,
    readonly eager: boolean,
    readonly place: number,
    readonly busy: boolean,
  ) {
    this.settled = new Promise((resolve) => {
      this.resolve = resolve;
    });
  }
}

interface Notice {
  readonly kind: Kind;
  readonly argument: number;
  readonly place: number;
}

/** Counts the sends that are pending, over all of a rank's outboxes. */
export interface SendCounter {
  pendingSends: number;
}

/** Everything on its way to one peer. */
export class Outbox {
  framesSent = 0;
  bytesSent = NO_BYTES;
  /** How many frames had been sent when the latest collective's message started. */
  framesToLastCollective = 0;
  /** Entries of the three queues, which wait for room on the link. */
  backlog = 0;
  private nextId = 0;
  private readonly notices = new Fifo<Notice>();
  /** Messages to start, in order, and eager ones to finish. */
  private readonly queued = new Fifo<Send>();
  /** These yield to the other queues, so that a large payload delays no other message. */
  private readonly granted = new Fifo<Send>();
  private readonly offered = new IdTable<Send>();

  constructor(
    private readonly link: Link,
    /** Whether the link is a ring. */
    private readonly nearby: boolean,
    private readonly direct: DirectCopy | undefined,
    private credit: number,
    private readonly memory: Memory,
    private readonly progress: Progress,
    private readonly counter: SendCounter,
  ) {}

  /** Returns nothing if the value is free to be changed already. A `busy` sender is not asked to help with the copy. */
  send(envelope: Envelope, packed: Packed, busy: boolean = false): Promise<void> | undefined {
    return this.sendIfSmall(envelope, packed) ? undefined : this.enqueue(envelope, packed, busy);
  }

  /** The common case, with no allocation: a small message that can leave at once. Otherwise it does nothing. */
  sendIfSmall(envelope: Envelope, packed: Packed): boolean {
    const type = typeOf(packed);
    const payload = payloadIn(packed, type);
    const bytes = sizeOf(payload, type);
    if (bytes > Size.Small || bytes + Flow.MessageOverhead > this.credit) return false;
    if (this.backlog > 0 || !this.link.reserve(bytes)) return false;
    this.copyOut(payload, type, 0, bytes);
    this.start(Kind.Eager, envelope, type, bytes);
    this.credit -= bytes + Flow.MessageOverhead;
    this.nextId = (this.nextId + 1) | 0;
    return true;
  }

  notify(kind: Kind, argument: number, place: number = 0): void {
    if (this.backlog === 0 && this.writeNotice(kind, argument, place)) return;
    this.notices.push({ kind, argument, place });
    this.backlog++;
    if (!this.flushNotices()) this.progress.stir();
  }

  hasOffered(id: number): boolean {
    return this.offered.has(id);
  }

  onCredit(bytes: number): void {
    this.credit += bytes;
  }

  onGrant(id: number): void {
    this.granted.push(this.offered.take(id));
    this.backlog++;
  }

  onShare(id: number, place: number): void {
    const direct = this.direct!;
    if (!direct.neighbour.baton.grab(id)) return;
    const { type, payload, bytes } = this.offered.get(id);
    if (direct.push(place, type, payload as TypedArray, direct.half(bytes, true))) this.notify(Kind.Written, id);
  }

  onTaken(id: number): void {
    this.settle(this.offered.take(id));
  }

  /** Writes what the link has room for, and says whether that was anything. */
  flush(): boolean {
    const before = this.framesSent;
    if (this.flushNotices() && this.flushQueued()) {
      // One piece at a time, so that taking frames in keeps pace with sending them.
      const send = this.granted.first;
      if (send !== undefined && this.writePiece(send) && send.bytesSent === send.bytes) {
        this.granted.shift();
        this.backlog--;
        this.settle(send);
      }
    }
    return this.framesSent !== before;
  }

  pendingEnvelopes(): Envelope[] {
    return [...this.offered.toArray(), ...this.granted.toArray(), ...this.queued.toArray()].map(
      (send) => send.envelope,
    );
  }

  private enqueue(envelope: Envelope, packed: Packed, busy: boolean): Promise<void> | undefined {
    const type = typeOf(packed);
    const payload = payloadIn(packed, type);
    const bytes = sizeOf(payload, type);
    const place = typeof payload === "object" ? (this.direct?.placeOf(payload) ?? 0) : 0;
    const eager =
      place === 0 && bytes + Flow.MessageOverhead <= this.credit && !(this.nearby && bytes > Flow.LargestEagerNearby);
    if (eager) this.credit -= bytes + Flow.MessageOverhead;
    const send = new Send(this.nextId, envelope, type, payload, bytes, eager, place, busy);
    this.nextId = (this.nextId + 1) | 0;
    this.queued.push(send);
    this.backlog++;
    this.counter.pendingSends++;
    if (this.flushNotices()) this.flushQueued(send);
    if (eager && send.started && send.bytesSent === bytes) return undefined;
    this.progress.begin(this.nearby);
    return send.settled;
  }

  private flushNotices(): boolean {
    for (let notice = this.notices.first; notice !== undefined; notice = this.notices.first) {
      if (!this.writeNotice(notice.kind, notice.argument, notice.place)) return false;
      this.notices.shift();
      this.backlog--;
    }
    return true;
  }

  private writeNotice(kind: Kind, argument: number, place: number): boolean {
    if (!this.link.reserve(Size.Place)) return false;
    this.memory.floats[this.link.outPayload >> 3] = place;
    this.commitAbout(kind, argument);
    return true;
  }

  /** Nobody waits for `newest` yet. */
  private flushQueued(newest?: Send): boolean {
    for (let send = this.queued.first; send !== undefined; send = this.queued.first) {
      if (!send.started && !(send.eager ? this.startEager(send) : this.startOffer(send))) return false;
      send.started = true;
      while (send.eager && send.bytesSent < send.bytes) if (!this.writePiece(send)) return false;
      this.queued.shift();
      this.backlog--;
      if (!send.eager) this.offered.add(send);
      else if (send === newest) this.counter.pendingSends--;
      else this.settle(send);
    }
    return true;
  }

  private startEager(send: Send): boolean {
    const piece = this.nextPiece(send);
    if (!this.link.reserve(piece)) return false;
    this.copyOut(send.payload, send.type, 0, piece);
    this.start(Kind.Eager, send.envelope, send.type, send.bytes);
    send.bytesSent = piece;
    return true;
  }

  private startOffer(send: Send): boolean {
    const { link, memory } = this;
    if (!link.reserve(Size.Place)) return false;
    memory.floats[link.outPayload >> 3] = send.place;
    memory.words[(link.outHeader >> 2) + Word.Argument] = this.counter.pendingSends === 1 && !send.busy ? 1 : 0;
    this.start(Kind.Offer, send.envelope, send.type, send.bytes);
    return true;
  }

  /** Gives the reserved frame a message's header, and sends it. */
  private start(kind: Kind, envelope: Envelope, type: number, bytes: number): void {
    const { link } = this;
    const { words } = this.memory;
    const { context, signature } = envelope;
    const header = link.outHeader >> 2;
    words[header + Word.Kind] = kind | (type << 8) | (envelope.lane << 16);
    words[header + Word.ContextHigh] = context.high;
    words[header + Word.ContextLow] = context.low;
    words[header + Word.Tag] = envelope.tag;
    words[header + Word.Signature] = signature;
    writeCount(words, header + Word.ByteCount, bytes);
    writeCount(words, header + Word.Length, envelope.length);
    link.commit();
    this.framesSent++;
    this.bytesSent += bytes;
    if (signature !== 0) this.framesToLastCollective = this.framesSent;
  }

  private writePiece(send: Send): boolean {
    const piece = this.nextPiece(send);
    if (!this.link.reserve(piece)) return false;
    this.copyOut(send.payload, send.type, send.bytesSent, piece);
    this.commitAbout(Kind.Data, send.id);
    send.bytesSent += piece;
    return true;
  }

  private nextPiece({ bytes, bytesSent }: Send): number {
    const quarter = Math.max(Math.ceil(bytes / 256) * 64, Size.SmallestPiece);
    return Math.min(bytes - bytesSent, this.link.frameLimit, this.nearby ? quarter : bytes);
  }

  private copyOut(payload: Payload, type: number, offset: number, bytes: number): void {
    const address = this.link.outPayload;
    if (typeof payload === "number") {
      this.memory.floats[address >> 3] = payload;
    } else if (bytes > 0) {
      const shift = ELEMENT_SHIFT[type];
      this.memory.store(type, payload!, offset === 0 ? 0 : offset / (1 << shift), bytes >> shift, address);
    }
  }

  private commitAbout(kind: Kind, argument: number): void {
    const header = this.link.outHeader >> 2;
    this.memory.words[header + Word.Kind] = kind;
    this.memory.words[header + Word.Argument] = argument;
    this.link.commit();
    this.framesSent++;
  }

  private settle(send: Send): void {
    send.resolve();
    this.counter.pendingSends--;
    this.progress.end(this.nearby);
  }
}

function payloadIn(packed: Packed, type: number): Payload {
  return type > Type.Nothing ? (packed as Encoded).bytes : (packed as Payload);
}

function sizeOf(payload: Payload, type: number): number {
  if (type === Type.Number) return 8;
  return type === Type.Nothing ? 0 : (payload as TypedArray).length * (1 << ELEMENT_SHIFT[type]);
}
