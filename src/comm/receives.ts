// The receives that a program makes itself.
import type { Group } from "../collectives/group.ts";
import { deliver, deliverCopy, fitted, misfit } from "../messaging/arrays.ts";
import type { Envelope } from "../messaging/frames.ts";
import type { Message } from "../messaging/message.ts";
import type { Messenger } from "../messaging/messenger.ts";
import { Receive } from "../messaging/receive.ts";
import type { Received } from "./types.ts";

export class DirectReceive extends Receive {
  override objection({ type, elements }: Message): Error | undefined {
    const { into } = this;
    return into === undefined || fitted(into, type, elements) !== undefined ? undefined : misfit(into, type, elements);
  }

  result(message: Message): unknown {
    return deliver(message.value, this.into);
  }
}

/** For `recvAny` and `probe`, which also say where the message came from. */
export class LabelledReceive extends Receive {
  constructor(
    envelope: Envelope,
    source: number,
    private readonly group: Group,
    private readonly takesMessage: boolean,
  ) {
    super(envelope, source, undefined);
  }

  override get consumes(): boolean {
    return this.takesMessage;
  }

  result({ value, source, tag }: Message): Received<unknown> {
    return { value: (this.consumes ? deliver : deliverCopy)(value, undefined), source: this.group.rankOf(source), tag };
  }
}

/** The timer of `AbortSignal.timeout` does not keep the process alive, and only these marks of Node's reveal one. */
function mayTimeOut(signal: AbortSignal): boolean {
  return Object.getOwnPropertySymbols(signal).some(
    (key) => (key.description === "kTimeout" || key.description === "kComposite") && Reflect.get(signal, key),
  );
}

export function postAbortable(
  messenger: Messenger,
  receive: Receive,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  if (signal === undefined) return messenger.post(receive);
  signal.throwIfAborted();
  receive.abortable = true;
  const withdraw = (): void => messenger.withdraw(receive, signal.reason);
  signal.addEventListener("abort", withdraw);
  // A rank that waits for a timeout is not deadlocked, so it must not look idle.
  const keepAlive = mayTimeOut(signal) ? setInterval(() => {}, 2 ** 30) : undefined;
  return messenger.post(receive).finally(() => {
    signal.removeEventListener("abort", withdraw);
    clearInterval(keepAlive);
  });
}
