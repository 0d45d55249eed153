import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { performance } from "node:perf_hooks";
import type { Core } from "../transport.ts";
import type { System } from "./system.ts";

/** A yield that takes longer has run another thread. */
const LONE_YIELD_MILLISECONDS = 0.0015;
const YIELDS_BEFORE_MOVING = 32;

/**
 * The core that this rank runs on, and who else wants it.
 *
 * Linux often wakes a rank on its waker's core, and is slow to part two that keep yielding to each other. Binding
 * ranks to cores would cure that, but would also pin their threads and children, and make two jobs collide. So a rank
 * that keeps finding company moves itself, once, if there is a core to spare.
 */
export class SharedCore implements Core {
  isContended: boolean;
  readonly canYield = true;
  private readonly cores = availableParallelism();
  private readonly crowded: boolean;
  private contendedYields = 0;

  constructor(
    private readonly system: System,
    ranksOnHost: number,
  ) {
    this.crowded = ranksOnHost > this.cores;
    this.isContended = this.crowded;
  }

  yield(): void {
    if (this.crowded) {
      this.system.yieldCore();
      return;
    }
    const start = performance.now();
    this.system.yieldCore();
    this.isContended = performance.now() - start > LONE_YIELD_MILLISECONDS;
    this.contendedYields = this.isContended ? this.contendedYields + 1 : 0;
    if (this.contendedYields < YIELDS_BEFORE_MOVING) return;
    this.contendedYields = 0;
    if (runnableThreads() <= this.cores) this.system.leaveCore();
  }
}

function runnableThreads(): number {
  return Number.parseInt(readFileSync("/proc/loadavg", "utf8").split(" ")[3], 10);
}
