import type { Dealer, Router } from "zeromq";
import { damaged, TuttiError } from "../../control/errors.ts";
import type { Arena } from "../../kernels/arena.ts";
import { HEADER_BYTES, type Link } from "../transport.ts";
import { Reader } from "./reader.ts";

/*
 * A message is an envelope and a frame, or an envelope alone. The envelope is two 32-bit words: the sender's rank,
 * doubled, plus one if it wants a receipt; and the number of frames that it has sent on this link before.
 */
const ENVELOPE_BYTES = 8;
const OVERHEAD_BYTES = ENVELOPE_BYTES + HEADER_BYTES;
const FRAME_LIMIT = 128 * 1024;
export const MESSAGE_LIMIT = OVERHEAD_BYTES + FRAME_LIMIT;
/** zeromq.js copies a message up to this size. A longer one is read later, by ZeroMQ's own thread. */
const COPIED_BYTES = 128;
const RECEIPTS_PER_WINDOW = 8;
export const RECEIPT = Buffer.alloc(0);

/** A message that carries no frame and asks for a receipt, which proves that all before it has arrived. */
export function ping(rank: number): Buffer {
  const envelope = Buffer.alloc(ENVELOPE_BYTES);
  envelope.writeUInt32LE(2 * rank + 1);
  return envelope;
}

export function isPing(message: Buffer): boolean {
  return message.length === ENVELOPE_BYTES;
}

/** Throws unless the message is an envelope and a frame. */
export function senderOf(message: Buffer): number {
  if (message.length < OVERHEAD_BYTES || message.length > MESSAGE_LIMIT) throw damaged("a message from another rank");
  return message.readUInt32LE(0) >>> 1;
}

/** Room in the arena for the one message being written and the one being read. All links share it. */
export class Stage {
  readonly outgoing: Buffer;
  readonly incoming: Buffer;
  /** The start of `outgoing`, by length. */
  readonly shortMessages: readonly Buffer[];

  constructor(arena: Arena) {
    // The payload starts on a cache line.
    const padding = 64 - OVERHEAD_BYTES;
    const area = (): Buffer =>
      Buffer.from(arena.buffer, arena.reserve(padding + MESSAGE_LIMIT) + padding, MESSAGE_LIMIT);
    this.outgoing = area();
    this.incoming = area();
    this.shortMessages = Array.from({ length: COPIED_BYTES + 1 }, (_, bytes) => this.outgoing.subarray(0, bytes));
  }
}

export interface LinkOptions {
  readonly rank: number;
  readonly peer: number;
  /** Connected to the peer's inbox. */
  readonly socket: Dealer;
  readonly stage: Stage;
  /** The most bytes that may be sent and not yet confirmed. */
  readonly windowBytes: number;
  wake(peer: number): void;
}

/**
 * Frames leave through a socket of the link's own, and arrive through an inbox that all links share.
 *
 * ZeroMQ neither bounds a queue in bytes nor tells when it has finished with a buffer. Receipts do both. They travel
 * against the direction of their connection, so that they never queue behind the peer's own data.
 */
export class ZeromqLink implements Link {
  readonly frameLimit = FRAME_LIMIT;
  readonly outHeader: number;
  readonly outPayload: number;
  readonly inHeader: number;
  readonly inPayload: number;
  inBytes = 0;

  readonly peer: number;
  /** Whether a frame was committed after the connection had ended. */
  dropped = false;
  private readonly socket: Dealer;
  private readonly stage: Stage;
  private readonly receipts: Reader;

  private reservedBytes = 0;
  private framesSent = 0;
  private bytesSent = 0;
  private bytesAsked = 0;
  private bytesConfirmed = 0;
  /** For each receipt that is due, what `bytesSent` was when it was asked for. */
  private readonly due: number[] = [];
  /** Holds each message until its receipt has come. */
  private ring: Buffer | undefined;
  private ringOffset = 0;

  private framesReceived = 0;
  private readonly arrived: Buffer[] = [];
  private returnPath: { inbox: Router; identity: Buffer } | undefined;

  constructor(private readonly options: LinkOptions) {
    this.peer = options.peer;
    this.socket = options.socket;
    this.stage = options.stage;
    this.outHeader = this.stage.outgoing.byteOffset + ENVELOPE_BYTES;
    this.outPayload = this.outHeader + HEADER_BYTES;
    this.inHeader = this.stage.incoming.byteOffset + ENVELOPE_BYTES;
    this.inPayload = this.inHeader + HEADER_BYTES;
    this.receipts = new Reader(this.socket, () => this.onReceipt(), false);
  }

  reserve(payloadBytes: number): boolean {
    this.reservedBytes = OVERHEAD_BYTES + payloadBytes;
    if (this.bytesSent + this.reservedBytes - this.bytesConfirmed <= this.options.windowBytes) return true;
    this.receipts.setUrgent(true);
    return false;
  }

  commit(): void {
    const bytes = this.reservedBytes;
    const { outgoing } = this.stage;
    this.bytesSent += bytes;
    const wantsReceipt = this.bytesSent - this.bytesAsked >= this.options.windowBytes / RECEIPTS_PER_WINDOW;
    if (wantsReceipt) this.expectReceipt();
    outgoing.writeUInt32LE(2 * this.options.rank + Number(wantsReceipt), 0);
    outgoing.writeUInt32LE(this.framesSent++ >>> 0, 4);
    this.send(bytes <= COPIED_BYTES ? this.stage.shortMessages[bytes] : this.keep(outgoing.subarray(0, bytes)));
  }

  /** Queues a message from the peer for `peek`. */
  accept(inbox: Router, identity: Buffer, message: Buffer): void {
    this.returnPath ??= { inbox, identity };
    const number = message.readUInt32LE(4);
    const expected = this.framesReceived++ >>> 0;
    if (number !== expected) {
      throw new TuttiError(
        "ERR_TUTTI_NETWORK",
        `data from rank ${this.peer} was lost on the way: frame ${number} arrived where frame ${expected} was due`,
      );
    }
    this.arrived.push(message);
  }

  peek(): boolean {
    const message = this.arrived[0];
    if (message === undefined) return false;
    this.stage.incoming.set(message);
    this.inBytes = message.length - OVERHEAD_BYTES;
    return true;
  }

  release(): void {
    const wantsReceipt = this.arrived.shift()![0]! & 1;
    if (wantsReceipt) void this.returnPath!.inbox.send([this.returnPath!.identity, RECEIPT]);
  }

  /** ZeroMQ is told not to reconnect, since that loses messages, so a socket without a connection stays so. */
  get connected(): boolean {
    return this.socket.writable;
  }

  /** Bytes that may not have arrived. */
  get unconfirmedBytes(): number {
    return this.bytesSent - this.bytesConfirmed;
  }

  /** Asks the peer to confirm all that was sent. */
  flush(): void {
    if (this.bytesAsked === this.bytesSent) return;
    this.expectReceipt();
    this.send(ping(this.options.rank));
  }

  /** Whether a receipt is still to come. It needs no event loop, so it works while the process exits. */
  awaitsReceipt(): boolean {
    while (!this.receipts.receiving && this.socket.readable) {
      // With no timeout, the message is taken before `receive` returns.
      this.socket.receiveTimeout = 0;
      void this.socket.receive();
      this.bytesConfirmed = this.due.shift()!;
    }
    return this.due.length > 0 && this.connected;
  }

  close(): void {
    this.socket.close();
  }

  private expectReceipt(): void {
    this.bytesAsked = this.bytesSent;
    this.due.push(this.bytesSent);
  }

  private onReceipt(): void {
    this.bytesConfirmed = this.due.shift()!;
    this.receipts.setUrgent(false);
    this.options.wake(this.peer);
  }

  private keep(message: Uint8Array): Uint8Array {
    // The spare room covers the gap that a message leaves when it does not fit at the end.
    this.ring ??= Buffer.allocUnsafeSlow(this.options.windowBytes + MESSAGE_LIMIT);
    if (this.ringOffset + message.length > this.ring.length) this.ringOffset = 0;
    const copy = new Uint8Array(this.ring.buffer, this.ringOffset, message.length);
    copy.set(message);
    this.ringOffset += message.length;
    return copy;
  }

  private send(message: Uint8Array): void {
    this.socket.send(message).catch(this.onRefused);
  }

  /** The socket has no high-water mark, so it refuses a message only when its connection is gone. */
  private readonly onRefused = (): void => {
    this.dropped = true;
  };
}
