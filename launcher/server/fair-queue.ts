import { Refusal } from "./refusal.ts";

const MOST_WAITING = { ofOneClient: 100, inAll: 2000 };

/** Runs one task at a time. Clients take turns, and each one's tasks keep their order. */
export class FairQueue {
  /** Whose turn it is comes first. The client of the running task stays there until that ends. */
  private readonly lines = new Map<string, Set<() => Promise<void>>>();
  private running = false;

  get isBusy(): boolean {
    return this.running;
  }

  get waiting(): number {
    return [...this.lines.values()].reduce((sum, line) => sum + line.size, 0);
  }

  checkRoom(client: string): void {
    const { ofOneClient, inAll } = MOST_WAITING;
    if ((this.lines.get(client)?.size ?? 0) < ofOneClient && this.waiting < inAll) return;
    throw new Refusal(429, `the queue holds ${ofOneClient} jobs of one client and ${inAll} in all; try again later`);
  }

  /** `signal` takes a task out of the queue. One that has started is left to heed it by itself. */
  add<Result>(client: string, task: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const line = this.lines.get(client) ?? new Set();
      const leave = (): void => {
        line.delete(start);
        reject(signal!.reason);
      };
      const start = (): Promise<void> => {
        signal?.removeEventListener("abort", leave);
        return task().then(resolve, reject);
      };
      signal?.addEventListener("abort", leave);
      this.lines.set(client, line.add(start));
      if (!this.running) void this.work();
    });
  }

  private async work(): Promise<void> {
    this.running = true;
    // A Map's iterator also visits what is added meanwhile.
    for (const [client, line] of this.lines) {
      const [start] = line;
      line.delete(start);
      await start?.();
      this.lines.delete(client);
      if (line.size > 0) this.lines.set(client, line);
    }
    this.running = false;
  }
}
