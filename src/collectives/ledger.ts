// Finds ranks that disagree about a collective, even when the disagreement keeps their messages from ever meeting.
import { TuttiError } from "../control/errors.ts";
import type { Envelope } from "../messaging/frames.ts";
import type { Message } from "../messaging/message.ts";
import { describeTerms } from "./signature.ts";

const REMEMBERED_CALLS = 256;
/** Short enough that a stray message is noticed while its call is remembered. */
const CALLS_PER_AUDIT = 64;

export function describePlace({ context, tag }: Envelope): string {
  return `collective ${tag + 1} on ${context.name}`;
}

/** This rank's latest collective calls, on all communicators. */
export class Ledger {
  private readonly calls: Envelope[] = [];
  private count = 0;

  constructor(private readonly rank: number) {}

  /** Says whether it is time for an audit. */
  record(call: Envelope): boolean {
    this.calls[this.count] = call;
    this.count = (this.count + 1) % REMEMBERED_CALLS;
    return this.count % CALLS_PER_AUDIT === 0;
  }

  /** The fault that an unmatched message shows, if it shows one yet. */
  audit(message: Message): TuttiError | undefined {
    const call = this.calls.find(
      ({ tag, context }) =>
        tag === message.tag && context.low === message.contextLow && context.high === message.contextHigh,
    );
    const agrees = call === undefined || (call.signature === message.signature && call.length === message.length);
    return agrees ? undefined : this.disagreement(message, call);
  }

  disagreement(message: Message, call: Envelope): TuttiError {
    const sides = [
      { rank: this.rank, text: describeTerms(call) },
      { rank: message.source, text: describeTerms(message) },
    ].sort((a, b) => a.rank - b.rank);
    const calls = sides.map(({ rank, text }) => `rank ${rank} called ${text}`).join(", but ");
    return new TuttiError("ERR_TUTTI_MISMATCH", `ranks disagree on ${describePlace(call)}: ${calls}`);
  }

  /** The fault that a message shows by being left over when this rank has finished. */
  leftover(message: Message): TuttiError {
    const theirs = `rank ${message.source} called ${describeTerms(message)} as its collective ${message.tag + 1}`;
    const text = `ranks disagree: ${theirs}, but rank ${this.rank} finished without making that call`;
    return this.audit(message) ?? new TuttiError("ERR_TUTTI_MISMATCH", text);
  }
}
