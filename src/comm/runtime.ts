import type { Call } from "../collectives/call.ts";
import { Ledger } from "../collectives/ledger.ts";
import type { Bootstrap } from "../control/bootstrap.ts";
import { TuttiError } from "../control/errors.ts";
import type { RankStatus } from "../control/status.ts";
import type { Arena } from "../kernels/arena.ts";
import type { Message } from "../messaging/message.ts";
import { Messenger, type Observer } from "../messaging/messenger.ts";
import type { Receive } from "../messaging/receive.ts";
import type { SharedMemoryTransport, Transport } from "../transport/transport.ts";
import { describeMessage, describeReceive, describeWait, shortened } from "./describe.ts";
import { Linger } from "./linger.ts";

interface Ending {
  /** How many frames the rank sent us in all. */
  readonly sent: number;
  /** How many of ours it took, if its process is gone and will take no more. */
  readonly taken: number | undefined;
}

/** What all of a rank's communicators share: its messenger, and the watch for waits that can never end. */
export class Runtime implements Observer {
  readonly messenger: Messenger;
  private readonly ledger: Ledger;
  private readonly endings = new Map<number, Ending>();
  private arrivalListener: (() => void) | undefined;
  private readonly linger = new Linger();
  private failed = false;
  blocked = false;
  closed = false;

  constructor(
    readonly bootstrap: Bootstrap,
    private readonly transports: readonly Transport[],
    shared: SharedMemoryTransport | undefined,
    arena: Arena,
  ) {
    this.messenger = new Messenger(bootstrap.rank, transports, shared, arena, this);
    this.ledger = new Ledger(bootstrap.rank);
  }

  record(call: Call): Call {
    if (this.ledger.record(call)) this.auditOldest();
    return call;
  }

  status(): RankStatus {
    const { peers, direct, collective } = this.messenger;
    return {
      sent: peers.map(({ outbox }) => outbox.framesSent),
      received: peers.map(({ inbox }) => inbox.framesReceived),
      pending: shortened([
        ...this.openReceives().map(describeReceive),
        ...peers.flatMap((_, rank) => this.openSends(rank)),
      ]),
      unmatched: shortened([...direct.unmatched.toArray(), ...collective.unmatched.toArray()].map(describeMessage)),
    };
  }

  onArrival(listener: () => void): void {
    this.arrivalListener = listener;
  }

  peerEnded(rank: number, sent: number, taken: number | undefined): void {
    this.endings.set(rank, { sent, taken });
    this.messenger.progress.nudge();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.linger.stop();
    this.messenger.progress.stop();
    for (const transport of this.transports) transport.close();
    const stray = this.messenger.collective.unmatched.first;
    if (stray !== undefined) throw this.ledger.leftover(stray);
  }

  onDisagreement(message: Message, receive: Receive): void {
    this.fail(this.ledger.disagreement(message, receive.envelope));
  }

  onWake(): void {
    this.blocked = false;
    const listener = this.arrivalListener;
    this.arrivalListener = undefined;
    listener?.();
  }

  onRest(): void {
    this.blocked = this.messenger.progress.isWaiting;
    if (this.blocked) this.linger.start();
    else this.linger.stop();
    this.auditOldest();
    if (this.endings.size === 0) return;
    for (const receive of this.openReceives()) {
      const ending = this.endings.get(receive.source);
      if (ending === undefined || receive.abortable) continue;
      const drained = this.messenger.peers[receive.source].inbox.framesReceived >= ending.sent;
      if (drained) this.failNeeding(receive.source, describeReceive(receive));
    }
    for (const [rank, { taken }] of this.endings) {
      if (taken === undefined) continue;
      const [send] = this.openSends(rank);
      if (send !== undefined) this.failNeeding(rank, send);
      const missed = this.messenger.peers[rank].outbox.framesToLastCollective > taken;
      if (missed) this.failNeeding(rank, "a collective that it did not join");
    }
  }

  private auditOldest(): void {
    const oldest = this.messenger.collective.unmatched.first;
    const fault = oldest && this.ledger.audit(oldest);
    if (fault) this.fail(fault);
  }

  private openReceives(): Receive[] {
    const { peers, direct, collective } = this.messenger;
    const matched = peers.flatMap(({ inbox }) => inbox.arrivingMessages).flatMap(({ receive }) => receive ?? []);
    return [...direct.posted.toArray(), ...collective.posted.toArray(), ...matched];
  }

  private openSends(rank: number): string[] {
    return this.messenger.peers[rank].outbox.pendingEnvelopes().map((envelope) => describeWait(envelope, "send", rank));
  }

  private failNeeding(rank: number, call: string): void {
    const text = `rank ${rank} has ended, but rank ${this.bootstrap.rank} still needs it for: ${call}`;
    this.fail(new TuttiError("ERR_TUTTI_PEER_ENDED", text));
  }

  private fail(error: TuttiError): void {
    if (this.failed) return;
    this.failed = true;
    this.bootstrap.fail(error);
  }
}
