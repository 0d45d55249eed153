// Receives that an AbortSignal can withdraw.
import type { Messenger } from "../messaging/messenger.ts";
import type { Receive } from "../messaging/receive.ts";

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
