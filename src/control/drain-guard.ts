// Keeps Node from hanging as a process ends (nodejs/node#54918).
//
// When its event loop runs dry, and again at exit, Node blocks until V8's background threads are done. If one of them
// needs a garbage collection meanwhile, which only the main thread can do, both wait for good. So the main thread
// stays in JavaScript or in the event loop, where it does collect, until those threads are asleep.

import { openSync, readdirSync, readSync } from "node:fs";
import { blockFor } from "./process.ts";

/** Node starts these first: the one that times V8's tasks, and the four that run them. */
const PLATFORM_THREADS = 5;
/** The end of a process is delayed by about this share of its life, within the limits below. */
const PAUSE_SHARE = 0.01;
const LONGEST_PAUSE_MS = 20;
/** With a smaller `--v8-pool-size`, some of the threads that are watched are others, and may never sleep. */
const PATIENCE_MS = 2000;

const line = Buffer.allocUnsafe(64);
let statusFiles: number[] | undefined;

function openStatusFiles(): number[] {
  try {
    const threads = readdirSync("/proc/self/task").map(Number);
    // Thread ids wrap around, so the order of their making is that of their distance above the process's own.
    const age = (id: number): number => (id - process.pid) >>> 0;
    const platform = threads.sort((a, b) => age(a) - age(b)).slice(1, 1 + PLATFORM_THREADS);
    return platform.map((id) => openSync(`/proc/self/task/${id}/stat`, "r"));
  } catch {
    // Only Linux tells.
    return [];
  }
}

function isAsleep(statusFile: number): boolean {
  try {
    const text = line.toString("latin1", 0, readSync(statusFile, line, 0, line.length, 0));
    return text[text.lastIndexOf(")") + 2] === "S";
  } catch {
    // The thread has ended.
    return true;
  }
}

/** A thread that has just asked for a collection looks asleep too, but is served and awake by the second look. */
function isPlatformAsleep(): boolean {
  statusFiles ??= openStatusFiles();
  return statusFiles.every(isAsleep) && statusFiles.every(isAsleep);
}

/** For the last moment before the process ends. */
export function awaitPlatform(): void {
  for (let waited = 0; waited < PATIENCE_MS && !isPlatformAsleep(); waited++) blockFor(1);
}

/**
 * Holds the event loop for a moment after each of its turns, and then for as long as V8's threads work. It causes no
 * turn in a process that sleeps. Turns for which `isExempt` holds are let go at once.
 */
export class DrainGuard {
  #hold: NodeJS.Timeout | undefined;
  #watch: NodeJS.Immediate | undefined;

  constructor(private readonly isExempt: () => boolean = () => false) {
    process.on("exit", awaitPlatform);
    this.#onTurn();
  }

  /** For when no more work is to come. The exit is still guarded. */
  stop(): void {
    clearTimeout(this.#hold);
    clearImmediate(this.#watch);
  }

  readonly #onTurn = (): void => {
    if (this.isExempt()) this.#letGo();
    else this.#pause(PATIENCE_MS);
  };

  #pause(patienceMs: number): void {
    const milliseconds = Math.min(1000 * process.uptime() * PAUSE_SHARE, LONGEST_PAUSE_MS);
    this.#hold = setTimeout(() => {
      if (patienceMs <= 0 || this.isExempt() || isPlatformAsleep()) this.#letGo();
      else this.#pause(patienceMs - milliseconds);
    }, milliseconds);
  }

  #letGo(): void {
    this.#watch = setImmediate(this.#onTurn).unref();
  }
}
