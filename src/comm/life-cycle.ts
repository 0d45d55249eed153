import { DrainGuard } from "../control/drain-guard.ts";
import type { RankStatus } from "../control/status.ts";
import type { Supervised, Supervisor } from "../control/supervisor.ts";
import { Linger } from "./linger.ts";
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
  readonly #hold = new Linger();
  readonly #guard: DrainGuard;
  readonly #afterJob = new Linger();
  #resident = false;

  constructor(world: World, supervisor: Supervisor) {
    this.#world = world;
    this.#supervisor = supervisor;
    // Both linger anyway. A blocked rank's ZeroMQ sockets let go of the loop for only a moment, which must be seen.
    this.#guard = new DrainGuard(() => this.#resident || world.isBlocked());
    process.on("beforeExit", this.#onIdle);
    supervisor.supervise(this);
  }

  /** A resident rank is not finished when it has nothing to do: it waits for a job. */
  setResident(resident: boolean): void {
    this.#resident = resident;
    this.#release();
    this.#afterJob.stop();
  }

  /** A resident rank has come out of a job. */
  endJob(): void {
    if (this.#resident) this.#afterJob.start();
  }

  status(): RankStatus {
    return this.#world.status();
  }

  peerEnded(rank: number, sent: number, taken?: number): void {
    this.#world.peerEnded(rank, sent, taken);
  }

  close(): void {
    process.off("beforeExit", this.#onIdle);
    this.#guard.stop();
    this.#release();
    try {
      this.#world.close();
    } catch (error) {
      this.#supervisor.fail(error as Error);
    }
  }

  readonly #release = (): void => this.#hold.stop();

  readonly #onIdle = (): void => {
    const finished = !this.#resident && !this.#world.isWaiting();
    // A program that has set a failing status has failed, and does not wait for the others.
    if (finished && Number(process.exitCode ?? 0) !== 0) return;
    this.#hold.start();
    this.#world.onArrival(this.#release);
    this.#supervisor.idle({ finished, status: this.#world.status() });
  };
}
