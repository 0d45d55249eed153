// What ranks, agents and the launcher all need of their own process.

/** The signals that ask a process to end. */
export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

let neverNotified: Int32Array | undefined;

/** Sleeps without the event loop, as an `exit` handler has to. */
export function blockFor(milliseconds: number): void {
  neverNotified ??= new Int32Array(new SharedArrayBuffer(4));
  Atomics.wait(neverNotified, 0, 0, milliseconds);
}

/** For a name that no other process chooses. It is no secret, and spares the milliseconds that `node:crypto` takes. */
export function uniqueWord(): string {
  return Math.random().toString(36).slice(2);
}
