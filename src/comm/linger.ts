import { IDLE_REPORT_MS } from "../control/census.ts";

/**
 * Keeps the event loop from running dry straight after work.
 *
 * Before `beforeExit`, Node blocks until V8's compiler threads are done, which delays a rank that should be waking and
 * can hang it (see `DrainGuard`). A little later they have finished.
 */
export class Linger {
  private timer: NodeJS.Timeout | undefined;

  start(): void {
    this.stop();
    this.timer = setTimeout(() => {}, IDLE_REPORT_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
