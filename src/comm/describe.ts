// Words for the calls that a rank waits in, and the messages that it has not taken.
import { describePlace } from "../collectives/ledger.ts";
import { describeTerms } from "../collectives/signature.ts";
import type { Envelope } from "../messaging/frames.ts";
import { Match } from "../messaging/match-queue.ts";
import type { Message } from "../messaging/message.ts";
import { Claim, type Receive } from "../messaging/receive.ts";

const LONGEST_LIST = 12;

const describeTag = (tag: number): string => (tag === Match.Any ? "any tag" : `tag ${tag}`);
const describeRank = (rank: number): string => (rank === Match.Any ? "any rank" : `rank ${rank}`);

export function describeWait(envelope: Envelope, verb: string, peer: number): string {
  const whom = `${verb === "send" ? "to" : "from"} ${describeRank(peer)}`;
  if (envelope.signature !== 0) {
    return `${describeTerms(envelope)}, ${describePlace(envelope)}, waiting to ${verb === "send" ? verb : "receive"} ${whom}`;
  }
  const place = envelope.context.name === "world" ? "" : `, on ${envelope.context.name}`;
  return `${verb} ${whom}, ${describeTag(envelope.tag)}${place}`;
}

export function describeReceive(receive: Receive): string {
  return describeWait(receive.envelope, receive.claim === Claim.Look ? "probe" : "recv", receive.source);
}

export function describeMessage(message: Message): string {
  const what = message.signature === 0 ? describeTag(message.tag) : describeTerms(message);
  return `from ${describeRank(message.source)}, ${what}`;
}

export function shortened(lines: readonly string[]): string[] {
  const distinct = [...new Set(lines)];
  const rest = distinct.length - LONGEST_LIST;
  return rest > 1 ? [...distinct.slice(0, LONGEST_LIST), `and ${rest} more`] : distinct;
}
