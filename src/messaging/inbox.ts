import { damaged } from "../control/errors.ts";
import type { Link } from "../transport/transport.ts";
import { fitted, freshArray } from "./arrays.ts";
import { Direct, type DirectCopy } from "./direct-copy.ts";
import { Flow, NO_BYTES } from "./flow.ts";
import { Kind, Word } from "./frames.ts";
import { IdTable } from "./id-table.ts";
import type { Memory } from "./memory.ts";
import { Message } from "./message.ts";
import type { Outbox } from "./outbox.ts";
import { ELEMENT_SHIFT, Encoded, Type } from "./values.ts";

export interface InboxListener {
  /** Whether this rank has payloads of its own to get rid of. */
  readonly isSending: boolean;
  /** A message's header has come. An eager one has to be accepted before this returns. */
  onHeader(message: Message): void;
  onComplete(message: Message): void;
}

/** Everything that comes from one peer: reads its frames, and assembles payloads where they are wanted. */
export class Inbox {
  framesReceived = 0;
  bytesReceived = NO_BYTES;
  private nextId = 0;
  private creditOwed = 0;
  /** Messages whose payload is on its way. */
  private readonly arriving = new IdTable<Message>();

  constructor(
    private readonly peer: number,
    private readonly link: Link,
    private readonly direct: DirectCopy | undefined,
    private readonly outbox: Outbox,
    private readonly window: number,
    private readonly memory: Memory,
    private readonly listener: InboxListener,
  ) {}

  get arrivingMessages(): Message[] {
    return this.arriving.toArray();
  }

  get isExpecting(): boolean {
    return !this.arriving.isEmpty;
  }

  /** Handles the next frame, if there is one. */
  takeFrame(): boolean {
    if (!this.link.peek()) return false;
    this.takePeeked();
    return true;
  }

  /** Gives the payload a place, that of its receive if it has one by now, and asks for it if it was only offered. */
  accept(message: Message): void {
    const { type, receive, elements } = message;
    message.accepted = true;
    if (receive?.combination !== undefined) {
      message.combination = receive.combination;
      message.target = receive.combination.target;
    } else if (type !== Type.Number && type !== Type.Nothing) {
      message.target = fitted(receive?.into, type, elements) ?? freshArray(type, elements);
    }
    if (!message.eager) this.fetch(message);
  }

  /** An eager message has been matched, so it no longer takes up the peer's window. */
  repay(message: Message): void {
    this.creditOwed += message.bytes + Flow.MessageOverhead;
    if (this.creditOwed * 4 < this.window) return;
    this.outbox.notify(Kind.Credit, this.creditOwed);
    this.creditOwed = 0;
  }

  // A frame is released before `onComplete`, which may run a program's op, which may make calls of its own.
  private takePeeked(): void {
    const { link } = this;
    const { words } = this.memory;
    const header = link.inHeader >> 2;
    const kind = words[header + Word.Kind] & 0xff;
    this.framesReceived++;
    if (kind > Kind.Offer) {
      this.takeFollowUp(kind, words[header + Word.Argument]);
      return;
    }
    const message = new Message(this.peer, this.nextId, words, header);
    if (!message.isWellFormed || (message.eager && message.bytes > this.window)) this.refuse();
    this.nextId = (this.nextId + 1) | 0;
    this.bytesReceived += message.bytes;
    if (kind === Kind.Offer)
      message.offer = { senderIsIdle: words[header + Word.Argument] === 1, place: this.takePlace() };
    this.listener.onHeader(message);
    if (kind === Kind.Eager && !this.takePiece(message)) this.arriving.add(message);
  }

  private takeFollowUp(kind: Kind, argument: number): void {
    if (!this.isDue(kind, argument)) this.refuse();
    if (kind === Kind.Data) {
      if (this.takePiece(this.arriving.get(argument))) this.arriving.take(argument);
      return;
    }
    const place = this.takePlace();
    if (kind === Kind.Grant) this.outbox.onGrant(argument);
    else if (kind === Kind.Share) this.outbox.onShare(argument, place);
    else if (kind === Kind.Taken) this.outbox.onTaken(argument);
    else if (kind === Kind.Credit) this.outbox.onCredit(argument);
    else this.finish(this.arriving.take(argument));
  }

  private isDue(kind: Kind, argument: number): boolean {
    if (kind === Kind.Data) return this.arriving.has(argument);
    if (kind === Kind.Credit) return argument >= 0 && argument <= this.window;
    if (kind === Kind.Grant) return this.outbox.hasOffered(argument);
    // The rest are about copying straight from one process to the other.
    if (this.direct === undefined || kind > Kind.Credit) return false;
    return kind === Kind.Written ? this.arriving.has(argument) : this.outbox.hasOffered(argument);
  }

  private refuse(): never {
    throw damaged(`a frame from rank ${this.peer}`);
  }

  private takePlace(): number {
    const place = this.memory.floats[this.link.inPayload >> 3];
    if (this.link.inBytes !== 8 || (place !== 0 && this.direct === undefined)) this.refuse();
    this.link.release();
    return place;
  }

  /** Says whether that was the last piece. */
  private takePiece(message: Message): boolean {
    const { link, memory } = this;
    const { inPayload, inBytes } = link;
    const { type, target, combination, bytesReceived } = message;
    const shift = ELEMENT_SHIFT[type];
    const isWhole = (inBytes >> shift) << shift === inBytes;
    if (!isWhole || inBytes < 0 || inBytes > link.frameLimit || inBytes > message.bytes - bytesReceived) this.refuse();
    if (target !== undefined) {
      const first = bytesReceived === 0 ? 0 : bytesReceived / (1 << shift);
      if (combination === undefined) memory.load(type, target, first, inBytes >> shift, inPayload);
      else memory.combine(combination, first, inBytes >> shift, inPayload);
    } else if (type === Type.Number) {
      message.value = memory.floats[inPayload >> 3];
    }
    link.release();
    message.bytesReceived += inBytes;
    if (message.bytesReceived < message.bytes) return false;
    this.finish(message);
    return true;
  }

  private fetch(message: Message): void {
    const { place } = message.offer!;
    let complete = false;
    if (place === 0) {
      this.outbox.notify(Kind.Grant, message.id);
    } else {
      complete = this.copyFrom(place, message, this.direct!);
      this.outbox.notify(Kind.Taken, message.id);
    }
    if (complete) this.finish(message);
    else this.arriving.add(message);
  }

  /** Says whether the payload is complete, which it is not while the sender copies its half. */
  private copyFrom(place: number, message: Message, direct: DirectCopy): boolean {
    const { id, type, bytes, combination } = message;
    const target = message.target!;
    if (combination !== undefined) return direct.combine(place, combination, bytes);
    const helpIsFree = bytes >= Direct.SmallestSplit && message.offer!.senderIsIdle && !this.listener.isSending;
    const targetPlace = helpIsFree ? direct.placeOf(target) : 0;
    // From the shared heap we read faster than the sender could write through the kernel.
    if (targetPlace === 0 || (place < 0 && targetPlace > 0)) {
      return direct.pull(place, type, target, { offset: 0, bytes });
    }
    const { baton } = direct.neighbour;
    baton.holdOut(id);
    this.outbox.notify(Kind.Share, id, targetPlace);
    const pulled = direct.pull(place, type, target, direct.half(bytes, true));
    // The sender may have gone on to other work, and then we do not wait for it.
    return baton.takeBack() && pulled && direct.pull(place, type, target, direct.half(bytes, false));
  }

  private finish(message: Message): void {
    const { type, target } = message;
    if (target !== undefined) message.value = type <= Type.Buffer ? target : new Encoded(type, target as Uint8Array);
    message.complete = true;
    this.listener.onComplete(message);
  }
}
