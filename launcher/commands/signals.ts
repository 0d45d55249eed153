import { ENDING_SIGNALS } from "../../src/control/process.ts";
import { Interruption } from "../session/job-error.ts";
import type { Session } from "../session/session.ts";

const controller = new AbortController();

/** Aborts on the first signal that asks the command to end. A second one of its kind kills the command. */
export const interruption: AbortSignal = controller.signal;

function interrupt(signal: NodeJS.Signals): void {
  controller.abort(new Interruption(signal));
}

/** A caught signal has to wait for the event loop. Work that never yields does better without. */
export function catchSignals(catching: boolean): void {
  for (const signal of ENDING_SIGNALS) {
    process.off(signal, interrupt);
    if (catching) process.once(signal, interrupt);
  }
}

/** Ctrl-Z stops the ranks with the command. The agents then expect no heartbeat until it goes on. */
export function suspendTogether(session: Session): void {
  process.on("SIGTSTP", () => {
    session.tellAgents({ type: "suspend", suspended: true });
    // The order has to leave first.
    setTimeout(() => {
      process.kill(process.pid, "SIGSTOP");
      session.tellAgents({ type: "suspend", suspended: false });
    }, 50);
  });
}
