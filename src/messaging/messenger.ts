import type { Arena } from "../kernels/arena.ts";
import type { Link, Neighbour, SharedMemoryTransport, Transport } from "../transport/transport.ts";
import { fits, misfit } from "./arrays.ts";
import { DirectCopy } from "./direct-copy.ts";
import { Fifo } from "./fifo.ts";
import { eagerWindow, Flow } from "./flow.ts";
import type { Terms } from "./frames.ts";
import { Inbox, type InboxListener } from "./inbox.ts";
import { Match, MatchQueue } from "./match-queue.ts";
import { Memory } from "./memory.ts";
import type { Message } from "./message.ts";
import { Outbox, type SendCounter } from "./outbox.ts";
import { Progress, type Work } from "./progress.ts";
import { Claim, type Receive } from "./receive.ts";
import type { TypedArray } from "./values.ts";

/** An offer is left with its sender for as long as copying it would take, in case its receive is about to come. */
const COPIED_BYTES_PER_MILLISECOND = 4e6;

export interface Peer {
  readonly nearby: boolean;
  readonly inbox: Inbox;
  readonly outbox: Outbox;
}

export interface Matching {
  readonly posted: MatchQueue<Receive>;
  readonly unmatched: MatchQueue<Message>;
}

/** Hears of the moments at which a fault can come to light. */
export interface Observer {
  /** A collective's message met a receive with other terms. Neither goes any further. */
  onDisagreement(message: Message, receive: Receive): void;
  onWake(): void;
  /** Everything that could move has moved. */
  onRest(): void;
}

const newMatching = (): Matching => ({ posted: new MatchQueue(), unmatched: new MatchQueue() });

/** Tagged messages between world ranks: matches them with receives, and decides which early ones to hold. */
export class Messenger implements Work, InboxListener, SendCounter {
  readonly memory: Memory;
  pendingSends = 0;
  readonly progress: Progress;
  readonly peers: Peer[] = [];
  readonly direct = newMatching();
  readonly collective = newMatching();
  /** Polled in turn. A rank's link to itself joins when it is first used. */
  private readonly spinning: Peer[] = [];
  private readonly allNearby: boolean;
  private heldBytes = 0;
  /** Unmatched offers in order of arrival, and some that have been accepted since. */
  private readonly offers = new Fifo<Message>();

  constructor(
    readonly rank: number,
    transports: readonly Transport[],
    shared: SharedMemoryTransport | undefined,
    arena: Arena,
    private readonly observer: Observer,
  ) {
    this.memory = new Memory(arena, shared?.heap);
    this.progress = new Progress(this, transports, shared?.core ?? { isContended: false, canYield: false, yield() {} });
    this.allNearby = transports.every(({ spins, links }) => spins || links.size === 0);
    const window = eagerWindow(transports.reduce((ranks, { links }) => ranks + links.size, 0));
    for (const { links, spins } of transports) {
      for (const [peer, link] of links) this.addPeer(peer, link, spins, shared?.neighbours.get(peer), window);
    }
  }

  get isSending(): boolean {
    return this.pendingSends > 0;
  }

  outbox(dest: number): Outbox {
    const peer = this.peers[dest];
    if (dest === this.rank) this.pollSelf(peer);
    return peer.outbox;
  }

  post(receive: Receive): Promise<unknown> {
    const { posted, unmatched } = this.matching(receive.envelope);
    const message = unmatched.find(receive);
    if (message === undefined) {
      posted.add(receive);
      if (receive.source !== Match.Any) this.peers[receive.source].inbox.takeFrame();
    } else if (this.offer(message, receive)) {
      unmatched.remove(message);
      this.bind(message, receive);
    }
    return receive.outcome ?? this.wait(receive);
  }

  /** Rejects a receive that no message has matched yet. One that is matched completes, so that nothing is lost. */
  withdraw(receive: Receive, reason: unknown): void {
    if (!receive.queued) return;
    this.matching(receive.envelope).posted.remove(receive);
    this.reject(receive, reason);
    this.progress.stir();
  }

  /** A transport has frames or room for us. */
  wake(rank: number | undefined): void {
    if (rank !== undefined) {
      const { inbox, outbox } = this.peers[rank];
      while (inbox.takeFrame());
      while (outbox.backlog > 0 && outbox.flush());
    }
    this.progress.stir();
  }

  poll(): boolean {
    let moved = false;
    for (let index = 0; index < this.spinning.length; index++) {
      const { inbox, outbox } = this.spinning[index];
      // One frame at a time: the next may belong to a receive that the program is about to post.
      if (inbox.takeFrame()) moved = true;
      if (outbox.backlog > 0 && outbox.flush()) moved = true;
    }
    return moved;
  }

  isExpecting(): boolean {
    return this.peers.some(({ inbox }) => inbox.isExpecting);
  }

  onWake(): void {
    this.observer.onWake();
  }

  onStall(milliseconds: number): void {
    const affordable = milliseconds * COPIED_BYTES_PER_MILLISECOND;
    const resting = milliseconds === Number.POSITIVE_INFINITY;
    const tooLarge: Message[] = [];
    for (let message = this.offers.first; message !== undefined; message = this.offers.first) {
      if (!message.accepted) {
        const wanted = this.heldBytes + message.bytes <= Flow.UnmatchedBudget && message.bytes <= affordable;
        if (!wanted && !resting) break;
        if (wanted) this.hold(message);
        else tooLarge.push(message);
      }
      this.offers.shift();
    }
    for (const message of tooLarge) this.offers.push(message);
    if (!resting) return;
    // A distant peer's link is flushed only when it wakes us, which it does only after refusing a frame.
    for (const { outbox } of this.peers) while (outbox.backlog > 0 && outbox.flush()) this.progress.stir();
    this.observer.onRest();
  }

  onHeader(message: Message): void {
    const { posted, unmatched } = this.matching(message);
    for (let receive = posted.find(message); receive !== undefined; receive = posted.find(message)) {
      posted.remove(receive);
      if (this.offer(message, receive)) {
        this.bind(message, receive);
        return;
      }
    }
    unmatched.add(message);
    if (message.accepted) return;
    if (message.eager) this.hold(message);
    else this.rememberOffer(message);
  }

  onComplete(message: Message): void {
    if (message.watchers !== undefined) for (const probe of message.watchers) this.fulfil(probe, message);
    if (message.receive !== undefined) this.fulfil(message.receive, message);
  }

  private addPeer(rank: number, link: Link, nearby: boolean, neighbour: Neighbour | undefined, window: number): void {
    const { memory } = this;
    const direct = neighbour && new DirectCopy(memory, neighbour, this.rank < rank);
    const outbox = new Outbox(link, nearby, direct, window, memory, this.progress, this);
    this.peers[rank] = { nearby, outbox, inbox: new Inbox(rank, link, direct, outbox, window, memory, this) };
    if (nearby && rank !== this.rank) this.spinning.push(this.peers[rank]);
  }

  private pollSelf(self: Peer): void {
    if (!this.spinning.includes(self)) this.spinning.push(self);
    this.progress.stir();
  }

  private matching({ signature }: Terms): Matching {
    return signature === 0 ? this.direct : this.collective;
  }

  /** Shows a message to a receive that matches it, and says whether the receive takes it. */
  private offer(message: Message, receive: Receive): boolean {
    const { envelope } = receive;
    if (message.signature !== envelope.signature || message.length !== envelope.length) {
      this.observer.onDisagreement(message, receive);
      return false;
    }
    const { claim, into } = receive;
    if (claim === Claim.TakeIfFits && into !== undefined && !fits(into, message.type, message.elements)) {
      this.reject(receive, misfit(into, message.type, message.elements));
      return false;
    }
    if (claim === Claim.Look) this.watch(message, receive);
    return claim !== Claim.Look;
  }

  private rememberOffer(message: Message): void {
    while (this.offers.first?.accepted) this.offers.shift();
    this.offers.push(message);
  }

  private watch(message: Message, probe: Receive): void {
    if (message.complete) {
      this.fulfil(probe, message);
      return;
    }
    message.watchers = [...(message.watchers ?? []), probe];
    if (!message.accepted) this.hold(message);
  }

  private bind(message: Message, receive: Receive): void {
    const { inbox } = this.peers[message.source];
    message.receive = receive;
    if (message.charged) this.heldBytes -= Math.max(message.bytes, Flow.MessageOverhead);
    if (message.eager) inbox.repay(message);
    if (message.complete) this.fulfil(receive, message);
    else if (!message.accepted) inbox.accept(message);
  }

  /** Takes in a payload that no receive has claimed. */
  private hold(message: Message): void {
    message.charged = true;
    this.heldBytes += Math.max(message.bytes, Flow.MessageOverhead);
    this.peers[message.source].inbox.accept(message);
  }

  private isNearby({ source }: Receive): boolean {
    return source === Match.Any ? this.allNearby : this.peers[source].nearby;
  }

  private wait(receive: Receive): Promise<unknown> {
    this.progress.begin(this.isNearby(receive));
    return new Promise((resolve, reject) => {
      receive.resolve = resolve;
      receive.reject = reject;
    });
  }

  private fulfil(receive: Receive, message: Message): void {
    let result: unknown;
    try {
      const { combination } = receive;
      if (combination !== undefined && message.combination === undefined) {
        // The payload came before its receive, and was only copied.
        this.memory.combineArray(combination, message.value as TypedArray);
        message.value = combination.target;
      }
      result = receive.finish(message, receive);
    } catch (error) {
      this.reject(receive, error);
      return;
    }
    if (receive.resolve === undefined) {
      receive.outcome = Promise.resolve(result);
    } else {
      receive.resolve(result);
      this.progress.end(this.isNearby(receive));
    }
  }

  private reject(receive: Receive, reason: unknown): void {
    if (receive.reject === undefined) {
      receive.outcome = Promise.reject(reason);
    } else {
      receive.reject(reason);
      this.progress.end(this.isNearby(receive));
    }
  }
}
