import { deliver, deliverCopy } from "../messaging/arrays.ts";
import type { Context, Envelope } from "../messaging/frames.ts";
import type { Combination } from "../messaging/memory.ts";
import type { Messenger } from "../messaging/messenger.ts";
import { asResult, Claim, type Finish, Receive } from "../messaging/receive.ts";
import type { Packed, TypedArray } from "../messaging/values.ts";
import type { Bundle } from "./bundle.ts";
import type { Group } from "./group.ts";
import type { Reduction } from "./reduction.ts";

/** Nothing if the value has left already. It never rejects, so it can be awaited late. */
export type Sending = Promise<unknown> | undefined;

export function both(first: Sending, second: Sending): Sending {
  if (first === undefined || second === undefined) return first ?? second;
  return first.then(() => second);
}

/** `result`, once the sends have settled too. */
export function after<Result>(sending: Sending, result: Promise<Result>): Promise<Result> {
  return sending === undefined ? result : result.then((value) => sending.then(() => value));
}

const asPacked: Finish = (message) => message.value;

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

  /** `busy` says that this rank has a copy of its own to make next. */
  send(packed: Packed, dest: number, busy: boolean = false): Sending {
    return this.messenger.outbox(this.group.members[dest]).send(this, packed, busy);
  }

  /** Sends the value only if it is small and can leave at once. */
  sendIfSmall(packed: Packed, dest: number): boolean {
    return this.messenger.outbox(this.group.members[dest]).sendIfSmall(this, packed);
  }

  /** The message as it was sent, to pass on. It may or may not have landed in `into`. */
  receive(source: number, into?: TypedArray): Promise<Packed> {
    return this.post(source, into, undefined, asPacked) as Promise<Packed>;
  }

  /** The message as the caller gets it: decoded, or in `into`. */
  receiveResult(source: number, into: TypedArray | undefined): Promise<unknown> {
    return this.post(source, into, undefined, asResult);
  }

  /** Every rank's part, as the caller gets it. This rank's is `own`, and those in `bundle` have come already. */
  receiveParts(own: Packed, into: readonly TypedArray[] | undefined, bundle?: Bundle): Promise<unknown[]> {
    const { group } = this;
    const results: unknown[] = new Array(group.size);
    const arrivals: Promise<unknown>[] = [];
    try {
      // This comes first, since `own` may be where another rank's part is to go.
      results[group.rank] = deliverCopy(own, into?.[group.rank]);
      if (bundle)
        for (const [rank, part] of bundle) if (rank !== group.rank) results[rank] = deliver(part, into?.[rank]);
    } catch (error) {
      // The other parts are still taken, or they would be left over.
      arrivals.push(Promise.reject(error));
    }
    const store: Finish = (message, receive) => {
      results[group.rankOf(message.source)] = deliver(message.value, receive.into);
      return results;
    };
    for (let source = 0; source < group.size; source++) {
      if (source !== group.rank && !bundle?.has(source))
        arrivals.push(this.post(source, into?.[source], undefined, store));
    }
    return arrivals.length === 1 ? (arrivals[0] as Promise<unknown[]>) : Promise.all(arrivals).then(() => results);
  }

  /** Combines a message with `own`, as its left operand if `peerFirst`. A vector ends up in `target`, which may be `own`. */
  fold(
    source: number,
    reduction: Reduction,
    own: Packed,
    target: TypedArray | undefined,
    peerFirst: boolean,
  ): Promise<Packed> {
    if (reduction.isVector) {
      const combination = {
        type: reduction.vectorType,
        op: reduction.op,
        own: own as TypedArray,
        target: target!,
        peerFirst,
      };
      return this.post(source, undefined, combination, asPacked) as Promise<Packed>;
    }
    const combine: Finish = ({ value }) => (peerFirst ? reduction.combine(value, own) : reduction.combine(own, value));
    return this.post(source, undefined, undefined, combine) as Promise<Packed>;
  }

  private post(
    source: number,
    into: TypedArray | undefined,
    combination: Combination | undefined,
    finish: Finish,
  ): Promise<unknown> {
    return this.messenger.post(new Receive(this, this.group.members[source], Claim.Take, into, combination, finish));
  }
}
