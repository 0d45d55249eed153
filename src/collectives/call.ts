import { deliver } from "../messaging/arrays.ts";
import type { Context, Envelope } from "../messaging/frames.ts";
import type { Combination, Memory } from "../messaging/memory.ts";
import type { Message } from "../messaging/message.ts";
import type { Messenger } from "../messaging/messenger.ts";
import { Receive } from "../messaging/receive.ts";
import type { Packed, TypedArray } from "../messaging/values.ts";
import type { Group } from "./group.ts";
import type { Reduction } from "./reduction.ts";

/** Nothing if the value has left already. It never rejects, so it can be awaited late. */
export type Sending = Promise<unknown> | undefined;

export function both(first: Sending, second: Sending): Sending {
  if (first === undefined || second === undefined) return first ?? second;
  return first.then(() => second);
}

/**
 * One rank's view of one collective call, and all that an algorithm needs: messages to and from the ranks of a group.
 * Between two ranks they match in the order of the calls, lane by lane.
 */
export class Call implements Envelope {
  constructor(
    private readonly messenger: Messenger,
    readonly group: Group,
    readonly context: Context,
    readonly tag: number,
    readonly signature: number,
    readonly length: number,
    readonly lane: number,
  ) {}

  within(group: Group): Call {
    return new Call(this.messenger, group, this.context, this.tag, this.signature, this.length, this.lane);
  }

  onLane(lane: number): Call {
    return new Call(this.messenger, this.group, this.context, this.tag, this.signature, this.length, lane);
  }

  withTerms(signature: number, length: number): Call {
    return new Call(this.messenger, this.group, this.context, this.tag, signature, length, this.lane);
  }

  send(packed: Packed, dest: number): Sending {
    return this.messenger.send(this, packed, this.group.members[dest]);
  }

  /** The message as it was sent, to pass on. It may or may not have landed in `into`. */
  receive(source: number, into?: TypedArray): Promise<Packed> {
    return this.messenger.post(new PackedReceive(this, this.group.members[source], into)) as Promise<Packed>;
  }

  /** The message as the caller gets it: decoded, or in `into`. */
  receiveResult(source: number, into: TypedArray | undefined): Promise<unknown> {
    return this.messenger.post(new ResultReceive(this, this.group.members[source], into));
  }

  /** Combines a message with `own`, as its left operand if `peerFirst`. A vector ends up in `target`, which may be `own`. */
  fold(
    source: number,
    reduction: Reduction,
    own: Packed,
    target: TypedArray | undefined,
    peerFirst: boolean,
  ): Promise<Packed> {
    const { messenger } = this;
    const peer = this.group.members[source];
    const receive = reduction.isVector
      ? new VectorReceive(this, peer, messenger.memory, reduction, own as TypedArray, target!, peerFirst)
      : new ValueReceive(this, peer, reduction, own, peerFirst);
    return messenger.post(receive) as Promise<Packed>;
  }
}

class PackedReceive extends Receive {
  result(message: Message): Packed {
    return message.value;
  }
}

class ResultReceive extends Receive {
  result(message: Message): unknown {
    return deliver(message.value, this.into);
  }
}

class ValueReceive extends Receive {
  constructor(
    call: Call,
    source: number,
    private readonly reduction: Reduction,
    private readonly own: Packed,
    private readonly peerFirst: boolean,
  ) {
    super(call, source, undefined);
  }

  result({ value }: Message): Packed {
    return this.peerFirst ? this.reduction.combine(value, this.own) : this.reduction.combine(this.own, value);
  }
}

class VectorReceive extends Receive implements Combination {
  readonly type: number;
  readonly op: number;

  constructor(
    call: Call,
    source: number,
    private readonly memory: Memory,
    reduction: Reduction,
    readonly own: TypedArray,
    readonly target: TypedArray,
    readonly peerFirst: boolean,
  ) {
    super(call, source, undefined);
    this.type = reduction.vectorType;
    this.op = reduction.op;
  }

  override get combination(): Combination {
    return this;
  }

  result(message: Message): Packed {
    const cameEarly = message.combination === undefined;
    if (cameEarly) this.memory.combineArray(this, message.value as TypedArray);
    return this.target;
  }
}
