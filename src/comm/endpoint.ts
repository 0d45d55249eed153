import { after } from "../collectives/call.ts";
import type { Group } from "../collectives/group.ts";
import { TuttiError } from "../control/errors.ts";
import { apartFrom, deliver, deliverCopy } from "../messaging/arrays.ts";
import type { Envelope } from "../messaging/frames.ts";
import { Match } from "../messaging/match-queue.ts";
import type { Messenger } from "../messaging/messenger.ts";
import { asResult, Claim, type Finish, Receive } from "../messaging/receive.ts";
import { type Packed, pack, type TypedArray } from "../messaging/values.ts";
import { postAbortable } from "./abortable.ts";
import { checkInto, checkOptions, checkRank, checkTag } from "./arguments.ts";
import type { CommunicatorContext } from "./context.ts";
import type { Runtime } from "./runtime.ts";
import type { ArrayOf, IntoOption, MatchOptions, Peer, Received, SignalOption, TagOption } from "./types.ts";

const SETTLED = Promise.resolve(undefined);

function directReceive(envelope: Envelope, source: number, into: TypedArray | undefined): Receive {
  return new Receive(envelope, source, Claim.TakeIfFits, into, undefined, asResult);
}

/** The half of a Communicator that passes messages between two ranks. */
export class Endpoint {
  /** This process's number, from 0 to `size - 1`. */
  readonly rank: number;
  readonly size: number;
  /** The name of the machine that this rank runs on. */
  readonly host: string;
  /** @internal */
  readonly messenger: Messenger;
  private freed = false;

  /** @internal */
  constructor(
    /** @internal */
    protected readonly runtime: Runtime,
    /** @internal */
    protected readonly group: Group,
    /** @internal */
    protected readonly context: CommunicatorContext,
  ) {
    this.rank = group.rank;
    this.size = group.size;
    this.host = group.hostOf(group.rank);
    this.messenger = runtime.messenger;
  }

  /** Where the communicator comes from, such as `world.split#1`, as reports and traces name it. */
  get name(): string {
    return this.context.name;
  }

  /** Settles when `value` may be changed again, which may be before it is received. */
  send(value: unknown, dest: Peer, options?: TagOption): Promise<void> {
    return this.attempt(() => {
      const envelope = this.envelope(checkTag(checkOptions(options)?.tag ?? 0));
      return this.transmit(envelope, pack(value), this.peer("dest", dest)) ?? SETTLED;
    });
  }

  /** The next message from `source` with this tag. One that `into` cannot hold stays queued. */
  recv<Value = unknown>(
    source: number,
    options?: TagOption & SignalOption & IntoOption<ArrayOf<Value>>,
  ): Promise<Value>;
  recv<Value = unknown>(
    source: Peer,
    options?: TagOption & SignalOption & IntoOption<ArrayOf<Value>>,
  ): Promise<Value | undefined>;
  recv(source: Peer, options?: TagOption & SignalOption & IntoOption<unknown>): Promise<unknown> {
    return this.attempt(() => {
      const envelope = this.envelope(checkTag(checkOptions(options)?.tag ?? 0));
      const peer = this.peer("source", source);
      const into = checkInto(options?.into);
      if (peer === null) return SETTLED;
      return postAbortable(this.messenger, directReceive(envelope, peer, into), options?.signal);
    });
  }

  /** The next message that matches, with its source and tag. */
  recvAny<Value = unknown>(options?: MatchOptions): Promise<Received<Value>> {
    return this.match(options, Claim.Take);
  }

  /** Like `recvAny`, but the message stays queued. */
  probe<Value = unknown>(options?: MatchOptions): Promise<Received<Value>> {
    return this.match(options, Claim.Look);
  }

  /** Sends to `dest` and receives from `source` at once. */
  sendrecv<Value>(
    value: Value,
    dest: Peer,
    source: number,
    options?: TagOption & IntoOption<ArrayOf<Value>>,
  ): Promise<Value>;
  sendrecv<Value>(
    value: Value,
    dest: Peer,
    source: Peer,
    options?: TagOption & IntoOption<ArrayOf<Value>>,
  ): Promise<Value | undefined>;
  sendrecv(value: unknown, dest: Peer, source: Peer, options?: TagOption & IntoOption<unknown>): Promise<unknown> {
    return this.attempt(() => {
      const envelope = this.envelope(checkTag(checkOptions(options)?.tag ?? 0));
      const from = this.peer("source", source);
      const into = checkInto(options?.into);
      const packed = pack(apartFrom(into, value));
      const sending = this.transmit(envelope, packed, this.peer("dest", dest));
      const received = from === null ? SETTLED : this.messenger.post(directReceive(envelope, from, into));
      return after(sending, received);
    });
  }

  /** Refuses further calls. Those under way complete. */
  free(): void {
    this.freed = true;
  }

  /** Ends the whole job with this exit status. */
  abort(code: number = 1): never {
    return this.runtime.bootstrap.abort(code);
  }

  /** @internal */
  protected checkUsable(): void {
    if (this.freed) throw new TuttiError("ERR_TUTTI_FREED", `the communicator ${this.context.name} has been freed`);
    if (this.runtime.closed)
      throw new TuttiError("ERR_TUTTI_FINISHED", "this rank has finished, and can make no more calls");
  }

  /**
   * Every call starts through here. It is refused by a rejected promise, never by a throw.
   * @internal
   */
  protected attempt<Result>(start: () => Promise<Result>): Promise<Result> {
    try {
      return this.messenger.progress.pace(start());
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private envelope(tag: number): Envelope {
    this.checkUsable();
    return { context: this.context, tag, lane: 0, signature: 0, length: 0 };
  }

  /** The world rank. */
  private peer(name: string, rank: Peer): Peer {
    return rank === null ? null : this.group.members[checkRank(name, rank, this.size)];
  }

  private transmit(envelope: Envelope, packed: Packed, peer: Peer): Promise<void> | undefined {
    return peer === null ? undefined : this.messenger.outbox(peer).send(envelope, packed);
  }

  private match<Value>(options: MatchOptions | undefined, claim: Claim): Promise<Received<Value>> {
    return this.attempt(() => {
      const { source, tag, signal } = checkOptions(options) ?? {};
      const envelope = this.envelope(tag === undefined ? Match.Any : checkTag(tag));
      const peer = source === undefined ? Match.Any : this.group.members[checkRank("source", source, this.size)];
      const labelled: Finish = (message) => ({
        value: (claim === Claim.Look ? deliverCopy : deliver)(message.value, undefined),
        source: this.group.rankOf(message.source),
        tag: message.tag,
      });
      const receive = new Receive(envelope, peer, claim, undefined, undefined, labelled);
      return postAbortable(this.messenger, receive, signal) as Promise<Received<Value>>;
    });
  }
}
