import type { Link } from "../transport/transport.ts";
import { fitted, freshArray } from "./arrays.ts";
import { MESSAGE_OVERHEAD } from "./flow.ts";
import * as Frame from "./frames.ts";
import type { Memory } from "./memory.ts";
import { Message } from "./message.ts";
import type { Outbox } from "./outbox.ts";
import { ELEMENT_SHIFT, fromPayload, NOTHING, NUMBER } from "./values.ts";

export interface InboxListener {
  /** A message's header has come. An eager one has to be accepted before this returns. */
  onHeader(message: Message): void;
  onComplete(message: Message): void;
}

/** Everything that comes from one peer: reads its frames, and assembles payloads where they are wanted. */
export class Inbox {
  framesReceived = 0;
  private nextId = 0;
  private creditOwed = 0;
  /** Messages whose payload is on its way. */
  private readonly arriving = new Map<number, Message>();

  constructor(
    private readonly peer: number,
    private readonly link: Link,
    private readonly outbox: Outbox,
    private readonly window: number,
    private readonly memory: Memory,
    private readonly listener: InboxListener,
  ) {}

  get arrivingMessages(): Message[] {
    return [...this.arriving.values()];
  }

  get isExpecting(): boolean {
    return this.arriving.size > 0;
  }

  /** Handles the next frame, if there is one. */
  takeFrame(): boolean {
    const { link } = this;
    if (!link.peek()) return false;
    const { words } = this.memory;
    const header = link.inHeader >> 2;
    const kind = words[header + Frame.KIND] & 0xff;
    this.framesReceived++;
    // The frame is released before `onComplete`, which may run a program's op, which may make calls of its own.
    if (kind <= Frame.OFFER) {
      const message = new Message(this.peer, this.nextId, words, header);
      this.nextId = (this.nextId + 1) | 0;
      if (kind === Frame.OFFER) link.release();
      this.listener.onHeader(message);
      if (kind === Frame.EAGER && !this.takePiece(message)) this.arriving.set(message.id, message);
    } else {
      this.takeFollowUp(kind, words[header + Frame.ARGUMENT]);
    }
    return true;
  }

  /** Gives the payload a place, that of its receive if it has one by now, and asks for it if it was only offered. */
  accept(message: Message): void {
    const { type, receive } = message;
    message.accepted = true;
    if (type !== NUMBER && type !== NOTHING) {
      message.combination = receive?.combination;
      const { elements } = message;
      message.target =
        message.combination?.target ?? fitted(receive?.into, type, elements) ?? freshArray(type, elements);
    }
    if (!message.eager) this.fetch(message);
  }

  /** An eager message has been matched, so it no longer takes up the peer's window. */
  repay(message: Message): void {
    this.creditOwed += message.bytes + MESSAGE_OVERHEAD;
    if (this.creditOwed * 4 < this.window) return;
    this.outbox.notify(Frame.CREDIT, this.creditOwed);
    this.creditOwed = 0;
  }

  private fetch(message: Message): void {
    if (message.sharedAddress === 0) {
      this.arriving.set(message.id, message);
      this.outbox.notify(Frame.GRANT, message.id);
    } else {
      this.absorb(message, message.sharedAddress, message.bytes);
      this.outbox.notify(Frame.TAKEN, message.id);
      this.finish(message);
    }
  }

  private takeFollowUp(kind: number, argument: number): void {
    if (kind === Frame.DATA) {
      if (this.takePiece(this.arriving.get(argument)!)) this.arriving.delete(argument);
      return;
    }
    this.link.release();
    if (kind === Frame.GRANT) this.outbox.onGrant(argument);
    else if (kind === Frame.TAKEN) this.outbox.onTaken(argument);
    else this.outbox.onCredit(argument);
  }

  /** Says whether that was the last piece. */
  private takePiece(message: Message): boolean {
    const { link } = this;
    this.absorb(message, link.inPayload, link.inBytes);
    link.release();
    if (message.bytesReceived < message.bytes) return false;
    this.finish(message);
    return true;
  }

  private absorb(message: Message, address: number, bytes: number): void {
    const { type, target, combination } = message;
    if (target !== undefined) {
      const shift = ELEMENT_SHIFT[type];
      const first = message.bytesReceived / (1 << shift);
      if (combination === undefined) this.memory.load(type, target, first, bytes >> shift, address);
      else this.memory.combine(combination, first, bytes >> shift, address);
    } else if (type === NUMBER) {
      message.value = this.memory.floats[address >> 3];
    }
    message.bytesReceived += bytes;
  }

  private finish(message: Message): void {
    if (message.target !== undefined) message.value = fromPayload(message.type, message.target);
    message.complete = true;
    this.listener.onComplete(message);
  }
}
