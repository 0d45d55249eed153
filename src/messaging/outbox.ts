import type { Link } from "../transport/transport.ts";
import { Fifo } from "./fifo.ts";
import { LARGEST_EAGER_NEARBY, MESSAGE_OVERHEAD } from "./flow.ts";
import * as Frame from "./frames.ts";
import type { Memory } from "./memory.ts";
import type { Progress } from "./progress.ts";
import { byteSize, ELEMENT_SHIFT, type Encoded, type Packed, payloadOf, type TypedArray, typeOf } from "./values.ts";

/** Through shared memory a message goes in several pieces, so that the two copies overlap. */
const SMALLEST_PIECE = 8 * 1024;

/** A message that could not leave at once. */
class Send {
  started = false;
  bytesSent = 0;
  readonly settled: Promise<void>;
  resolve!: () => void;

  constructor(
    readonly id: number,
    readonly envelope: Frame.Envelope,
    readonly packed: Packed,
    readonly bytes: number,
    readonly eager: boolean,
  ) {
    this.settled = new Promise((resolve) => {
      this.resolve = resolve;
    });
  }
}

/** Everything on its way to one peer. */
export class Outbox {
  framesSent = 0;
  /** How many frames had been sent when the latest collective's message started. */
  framesToLastCollective = 0;
  /** Frames that wait for room on the link. */
  private backlog = 0;
  private nextId = 0;
  /** Pairs of kind and argument. */
  private readonly notices = new Fifo<readonly [number, number]>();
  /** Messages to start, in order, and eager ones to finish. */
  private readonly queued = new Fifo<Send>();
  private readonly offered = new Map<number, Send>();
  /** These yield to the other queues, so that a large payload delays no other message. */
  private readonly granted = new Fifo<Send>();

  constructor(
    private readonly link: Link,
    /** Whether the peer shares our memory. */
    private readonly nearby: boolean,
    private credit: number,
    private readonly memory: Memory,
    private readonly progress: Progress,
  ) {}

  get hasBacklog(): boolean {
    return this.backlog > 0;
  }

  /** Returns nothing if the value is free to be changed already. */
  send(envelope: Frame.Envelope, packed: Packed): Promise<void> | undefined {
    const bytes = byteSize(packed);
    const id = this.nextId;
    this.nextId = (id + 1) | 0;
    const eager =
      bytes + MESSAGE_OVERHEAD <= this.credit &&
      (!this.nearby || (bytes <= LARGEST_EAGER_NEARBY && this.sharedAddress(packed) === 0));
    if (eager) {
      this.credit -= bytes + MESSAGE_OVERHEAD;
      if (this.backlog === 0 && bytes <= this.pieceSize(bytes) && this.link.reserve(bytes)) {
        this.start(Frame.EAGER, envelope, packed, bytes, bytes);
        return undefined;
      }
    }
    return this.enqueue(new Send(id, envelope, packed, bytes, eager));
  }

  notify(kind: number, argument: number): void {
    this.notices.push([kind, argument]);
    this.backlog++;
    this.flushNotices();
  }

  onCredit(bytes: number): void {
    this.credit += bytes;
  }

  onGrant(id: number): void {
    this.granted.push(this.takeOffer(id));
    this.backlog++;
  }

  onTaken(id: number): void {
    this.settle(this.takeOffer(id));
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

  pendingEnvelopes(): Frame.Envelope[] {
    return [...this.offered.values(), ...this.granted.toArray(), ...this.queued.toArray()].map((send) => send.envelope);
  }

  private enqueue(send: Send): Promise<void> | undefined {
    this.queued.push(send);
    this.backlog++;
    this.progress.begin(this.nearby);
    if (this.flushNotices()) this.flushQueued();
    return send.eager && send.started && send.bytesSent === send.bytes ? undefined : send.settled;
  }

  private flushNotices(): boolean {
    for (let notice = this.notices.first; notice !== undefined; notice = this.notices.first) {
      if (!this.link.reserve(0)) return false;
      this.commitAbout(notice[0], notice[1]);
      this.notices.shift();
      this.backlog--;
    }
    return true;
  }

  private flushQueued(): boolean {
    for (let send = this.queued.first; send !== undefined; send = this.queued.first) {
      if (!send.started) {
        const piece = send.eager ? Math.min(send.bytes, this.pieceSize(send.bytes)) : 0;
        if (!this.link.reserve(piece)) return false;
        this.start(send.eager ? Frame.EAGER : Frame.OFFER, send.envelope, send.packed, send.bytes, piece);
        send.started = true;
        send.bytesSent = piece;
      }
      while (send.eager && send.bytesSent < send.bytes) if (!this.writePiece(send)) return false;
      this.queued.shift();
      this.backlog--;
      if (send.eager) this.settle(send);
      else this.offered.set(send.id, send);
    }
    return true;
  }

  /** Fills the reserved frame with a message's header and its first `piece` bytes, and sends it. */
  private start(kind: number, envelope: Frame.Envelope, packed: Packed, bytes: number, piece: number): void {
    const { link, memory } = this;
    const { words } = memory;
    const type = typeOf(packed);
    if (piece > 0) this.copyOut(packed, type, 0, piece);
    const header = link.outHeader >> 2;
    words[header + Frame.KIND] = kind | (type << 8) | (envelope.lane << 16);
    words[header + Frame.CONTEXT_HIGH] = envelope.context.high;
    words[header + Frame.CONTEXT_LOW] = envelope.context.low;
    words[header + Frame.TAG] = envelope.tag;
    words[header + Frame.SIGNATURE] = envelope.signature;
    words[header + Frame.ADDRESS] = kind === Frame.OFFER && this.nearby ? this.sharedAddress(packed) : 0;
    Frame.writeCount(words, header + Frame.BYTE_COUNT, bytes);
    Frame.writeCount(words, header + Frame.LENGTH, envelope.length);
    link.commit();
    this.framesSent++;
    if (envelope.signature !== 0) this.framesToLastCollective = this.framesSent;
  }

  private writePiece(send: Send): boolean {
    const piece = Math.min(send.bytes - send.bytesSent, this.pieceSize(send.bytes));
    if (!this.link.reserve(piece)) return false;
    if (piece > 0) this.copyOut(send.packed, typeOf(send.packed), send.bytesSent, piece);
    this.commitAbout(Frame.DATA, send.id);
    send.bytesSent += piece;
    return true;
  }

  private copyOut(packed: Packed, type: number, offset: number, bytes: number): void {
    const address = this.link.outPayload;
    if (typeof packed === "number") {
      this.memory.floats[address >> 3] = packed;
    } else {
      const shift = ELEMENT_SHIFT[type];
      this.memory.store(
        type,
        payloadOf(packed as TypedArray | Encoded),
        offset / (1 << shift),
        bytes >> shift,
        address,
      );
    }
  }

  private commitAbout(kind: number, argument: number): void {
    const header = this.link.outHeader >> 2;
    this.memory.words[header + Frame.KIND] = kind;
    this.memory.words[header + Frame.ARGUMENT] = argument;
    this.link.commit();
    this.framesSent++;
  }

  private pieceSize(messageBytes: number): number {
    const limit = this.link.frameLimit;
    if (!this.nearby || messageBytes >= 4 * limit) return limit;
    return Math.min(Math.max((messageBytes >> 8) << 6, SMALLEST_PIECE), limit);
  }

  private sharedAddress(packed: Packed): number {
    return ArrayBuffer.isView(packed) ? this.memory.sharedAddress(packed) : 0;
  }

  private takeOffer(id: number): Send {
    const send = this.offered.get(id)!;
    this.offered.delete(id);
    return send;
  }

  private settle(send: Send): void {
    send.resolve();
    this.progress.end(this.nearby);
  }
}
