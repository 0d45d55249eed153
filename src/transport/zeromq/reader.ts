import type { Readable, Socket } from "zeromq";

const SHORTEST_WAIT_MS = 4;
const LONGEST_WAIT_MS = 32;

export type ReadableSocket = Socket & Readable<Buffer[]>;

/** The next message, or `undefined` if the socket's `receiveTimeout` passed or the socket was closed. */
export function receiveOrTimeOut(socket: ReadableSocket): Promise<Buffer[] | undefined> {
  return socket.receive().catch(ignoreTimeout);
}

function ignoreTimeout(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "EAGAIN") throw error;
}

/**
 * Takes messages from a socket without keeping the process alive.
 *
 * A pending `receive` is the only way to hear of a message at once, but it cannot be cancelled and it holds off
 * `beforeExit`. So it is pending only while somebody waits, it times out, and after each timeout the reader lets go
 * of the event loop for a moment. While nobody waits, an unreferenced timer looks at the socket. Both intervals grow
 * while the socket is silent.
 */
export class Reader {
  private urgent = false;
  private waitMs = SHORTEST_WAIT_MS;
  private timeoutMs = 0;
  private timer: NodeJS.Timeout | undefined;
  private lookQueued = false;
  receiving = false;

  constructor(
    private readonly socket: ReadableSocket,
    private readonly deliver: (parts: Buffer[]) => void,
    /** Whether to take messages that nobody waits for. */
    private readonly inBackground: boolean,
  ) {
    this.rest();
  }

  setUrgent(urgent: boolean): void {
    if (urgent === this.urgent) return;
    this.urgent = urgent;
    if (!urgent) return;
    this.waitMs = SHORTEST_WAIT_MS;
    this.receive();
  }

  /** Takes a message that is there. False if a pending `receive` has the socket, which only the event loop can end. */
  fetch(): boolean {
    if (this.receiving) return false;
    if (this.socket.readable) this.receive();
    return true;
  }

  private receive(): void {
    if (this.receiving || this.socket.closed) return;
    this.receiving = true;
    if (this.timeoutMs !== this.waitMs) this.socket.receiveTimeout = this.timeoutMs = this.waitMs;
    this.socket.receive().then(this.onMessage, this.onTimeout);
  }

  private readonly onMessage = (parts: Buffer[]): void => {
    this.receiving = false;
    if (this.socket.closed) return;
    this.waitMs = SHORTEST_WAIT_MS;
    this.deliver(parts);
    // The program runs first: its answer is more pressing than the next receive, and it may have finished.
    if (!this.lookQueued) process.nextTick(this.look);
    this.lookQueued = true;
  };

  private readonly onTimeout = (error: NodeJS.ErrnoException): void => {
    this.receiving = false;
    if (this.socket.closed) return;
    ignoreTimeout(error);
    this.slowDown();
    clearTimeout(this.timer);
    this.timer = undefined;
    this.rest();
  };

  private readonly look = (): void => {
    this.lookQueued = false;
    if (this.receiving || this.socket.closed) return;
    if (this.urgent || (this.inBackground && this.socket.readable)) this.receive();
    else this.rest();
  };

  private rest(): void {
    if (!this.urgent && !this.inBackground) return;
    this.timer ??= setTimeout(this.onRested, this.urgent ? 1 : this.waitMs).unref();
  }

  private readonly onRested = (): void => {
    this.timer = undefined;
    if (!this.urgent) this.slowDown();
    this.look();
  };

  private slowDown(): void {
    this.waitMs = Math.min(2 * this.waitMs, LONGEST_WAIT_MS);
  }
}
