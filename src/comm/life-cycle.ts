import { IDLE_REPORT_MS } from "../control/census.ts";
import type { RankStatus } from "../control/status.ts";
import type { Supervised, Supervisor } from "../control/supervisor.ts";
import type { World } from "./world.ts";

/**
 * Tells the supervisor when a rank is idle, and keeps its process alive until the job is over.
 *
 * Only `beforeExit` proves that no timer or I/O is left. So the process is held by nothing but a short timer, and each
 * time that runs out the proof is made afresh.
 */
export class LifeCycle implements Supervised {
  readonly #world: World;
  readonly #supervisor: Supervisor;
  #hold: NodeJS.Timeout | undefined;
  /** No frame has come since the rank was last idle. */
  #undisturbed = false;
  #resident = false;

  constructor(world: World, supervisor: Supervisor) {
    this.#world = world;
    this.#supervisor = supervisor;
    process.on("beforeExit", this.#onIdle);
    supervisor.supervise(this);
  }

  /** A resident rank is not finished when it has nothing to do: it waits for a job. */
  setResident(resident: boolean): void {
    this.#resident = resident;
    this.#release();
  }

  status(): RankStatus {
    return this.#world.status();
  }

  peerEnded(rank: number, sent: number, taken?: number): void {
    this.#world.peerEnded(rank, sent, taken);
  }

  close(): void {
    process.off("beforeExit", this.#onIdle);
    this.#release();
    try {
      this.#world.close();
    } catch (error) {
      this.#supervisor.fail(error as Error);
    }
  }

  readonly #release = (): void => {
    clearTimeout(this.#hold);
    this.#undisturbed = false;
  };

  readonly #onIdle = (): void => {
    const finished = !this.#resident && !this.#world.isWaiting();
    // A program that has set a failing status has failed, and does not wait for the others.
    if (finished && Number(process.exitCode ?? 0) !== 0) return;
    // Most waits are short, and nobody needs to hear of them.
    const worthReporting = finished || this.#undisturbed;
    this.#undisturbed = true;
    this.#hold = setTimeout(() => {}, IDLE_REPORT_MS);
    this.#world.onArrival(this.#release);
    if (worthReporting) this.#supervisor.idle({ finished, status: this.#world.status() });
  };
}
