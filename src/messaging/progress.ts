// When a rank looks at its links. One that waits spins, then yields its core, then sleeps in the event loop.
//
// Spinning happens in microtasks, a few polls at a time, so that the program's own continuations are never held up.
// Microtasks would starve timers and I/O, though, so the event loop gets a turn every few milliseconds.
import { performance } from "node:perf_hooks";
import type { Core, Transport } from "../transport/transport.ts";

// Times are in milliseconds.
const SPIN_TIME = 0.01;
const YIELD_TIME = 2;
/** About a round trip between hosts. Waking from sleep would add a third to it. */
const DISTANT_YIELD_TIME = 0.3;
const HOGGED_TIME = 0.7;
/** After losing the core for that long, a rank does not yield for this many times as long. */
const ABSTENTION = 20;
/** Linux charges a rank for yielding and rewards it for sleeping, which matters when others want its core. */
const CONTENDED_YIELD_TIME = 0.2;
const TURN_WHILE_WAITING = 0.25;
const TURN_WHILE_BUSY = 4;
const LONGEST_SLICE = 128;
/** Long enough for the program's continuations to run before the core is given away. */
const LONGEST_CONTENDED_SLICE = 2;
/** Reading the clock costs as much as a small message, so calls in quick succession share one reading. */
const MOST_CALLS_PER_READING = 32;

const SETTLED = Promise.resolve();

export interface Work {
  /** Moves a few frames over the spinning links, and says whether any moved. */
  poll(): boolean;
  /** Whether frames are due that no call waits for. */
  isExpecting(): boolean;
  /** Nothing has moved for this long; forever if the rank is about to sleep. */
  onStall(milliseconds: number): void;
  /** The rank was asleep and has something to do. */
  onWake(): void;
}

export class Progress {
  private nearbyWaits = 0;
  private distantWaits = 0;
  private someSettled = false;
  private awake = false;
  private stopped = false;
  private stepQueued = false;
  private slice = 1;
  /** When frames last moved, or 0 if the clock has not been read since. */
  private idleSince = 0;
  private lastTurn = 0;
  private lastReading = 0;
  private crowdedUntil = 0;
  private callsPerReading = 1;
  private callsUntilReading = 1;
  /** Set while results are held back so that the event loop gets its turn. */
  private nextTurn: Promise<void> | undefined = undefined;
  private endTurnWait: (() => void) | undefined = undefined;

  constructor(
    private readonly work: Work,
    private readonly transports: readonly Transport[],
    private readonly core: Core,
  ) {}

  get isWaiting(): boolean {
    return this.nearbyWaits + this.distantWaits > 0;
  }

  /** A request has to wait: for a rank of this host if `nearby`. */
  begin(nearby: boolean): void {
    if (nearby) this.nearbyWaits++;
    else this.distantWaits++;
    this.stir();
  }

  end(nearby: boolean): void {
    if (nearby) this.nearbyWaits--;
    else this.distantWaits--;
    this.someSettled = true;
  }

  /** There may be something to do. */
  stir(): void {
    this.slice = 1;
    this.idleSince = 0;
    if (!this.awake) this.wakeUp();
    this.queueStep();
  }

  /** Makes a sleeping rank come to rest once more, so that it checks its waits again. */
  nudge(): void {
    if (!this.awake) this.wakeUp();
  }

  /** Lets a profiler time what the rank does while it waits. */
  wrap(timed: (work: () => void) => () => void): void {
    this.step = timed(this.step);
    this.turn = timed(this.turn);
  }

  /** The transports are about to close. */
  stop(): void {
    this.stopped = true;
  }

  /** Every public call's promise passes through here, to be held for one turn of the event loop when that is due. */
  pace<Result>(result: Promise<Result>): Promise<Result> {
    if (!this.awake) this.wakeUp();
    if (--this.callsUntilReading <= 0) this.readClock();
    const { nextTurn } = this;
    return nextTurn === undefined ? result : result.finally(() => nextTurn);
  }

  private readClock(): void {
    const now = performance.now();
    const quick = now - this.lastReading < TURN_WHILE_WAITING;
    this.callsPerReading = quick ? Math.min(this.callsPerReading * 2, MOST_CALLS_PER_READING) : 1;
    this.callsUntilReading = this.callsPerReading;
    this.lastReading = now;
    if (now - this.lastTurn < TURN_WHILE_BUSY) return;
    this.nextTurn ??= new Promise((resolve) => {
      this.endTurnWait = resolve;
    });
  }

  /** While the rank is awake, exactly one turn is scheduled. */
  private wakeUp(): void {
    if (this.stopped) return;
    this.awake = true;
    this.lastTurn = performance.now();
    for (const transport of this.transports) transport.resume();
    setImmediate(this.turn);
    this.work.onWake();
  }

  private queueStep(): void {
    if (this.stepQueued) return;
    this.stepQueued = true;
    SETTLED.then(this.step);
  }

  private step = (): void => {
    this.stepQueued = false;
    if (this.distantWaits > 0) {
      this.distantStep();
      return;
    }
    if (this.nearbyWaits === 0) return;
    this.someSettled = false;
    let moved = false;
    for (let polls = this.slice; polls > 0 && !this.someSettled; polls--) {
      if (this.work.poll()) moved = true;
    }
    if (moved) this.idleSince = 0;
    if (this.someSettled) {
      this.slice = 1;
      if (this.nearbyWaits > 0) this.queueStep();
    } else if (this.slice < (this.core.isContended ? LONGEST_CONTENDED_SLICE : LONGEST_SLICE)) {
      this.slice *= 2;
      this.queueStep();
    } else if (this.keepsSpinning(moved)) {
      this.queueStep();
    }
  };

  /** Frames from other hosts are brought by a thread of the transport, which may need this very core. */
  private distantStep(): void {
    const now = performance.now();
    const moved = this.work.poll();
    if (moved || this.idleSince === 0) this.idleSince = now;
    const idle = now - this.idleSince;
    if (idle > 0) this.work.onStall(idle);
    const fetching = this.core.canYield && this.transports.every((transport) => transport.fetch?.() ?? true);
    const hopeful = fetching && idle < DISTANT_YIELD_TIME && now >= this.crowdedUntil;
    if (hopeful && idle > 0) {
      this.core.yield();
      // A busy thread keeps a core that is yielded to it for its whole slice, but gives way to one that wakes.
      const away = performance.now() - now;
      if (away > HOGGED_TIME) this.crowdedUntil = now + ABSTENTION * away;
    }
    if ((moved || hopeful) && now - this.lastTurn < TURN_WHILE_BUSY) this.queueStep();
  }

  private keepsSpinning(moved: boolean): boolean {
    const now = performance.now();
    if (this.idleSince === 0) this.idleSince = now;
    const idle = now - this.idleSince;
    if (idle > 0) this.work.onStall(idle);
    if (idle >= SPIN_TIME || (this.core.isContended && !moved)) this.core.yield();
    if (this.core.isContended && idle > CONTENDED_YIELD_TIME) return false;
    return now - this.lastTurn < (idle > SPIN_TIME ? TURN_WHILE_WAITING : TURN_WHILE_BUSY);
  }

  private turn = (): void => {
    const now = performance.now();
    this.lastTurn = now;
    const resultsWereHeld = this.nextTurn !== undefined;
    this.endTurnWait?.();
    this.nextTurn = this.endTurnWait = undefined;
    if (this.stopped) return;

    const patience = this.distantWaits > 0 ? SPIN_TIME : this.core.isContended ? CONTENDED_YIELD_TIME : YIELD_TIME;
    const hopeful = this.nearbyWaits > 0 && (this.idleSince === 0 || now - this.idleSince < patience);
    if (resultsWereHeld || hopeful || !this.fallAsleep()) {
      setImmediate(this.turn);
      this.queueStep();
    }
  };

  private fallAsleep(): boolean {
    let moved = false;
    while (this.work.poll()) {
      moved = true;
      if (performance.now() - this.lastTurn > TURN_WHILE_WAITING) break;
    }
    if (!moved) {
      this.work.onStall(Number.POSITIVE_INFINITY);
      // That may have made work, which must not be done by a rank that counts as asleep.
      moved = this.stepQueued;
    }
    if (!moved) {
      const waiting = this.isWaiting || this.work.isExpecting();
      for (const transport of this.transports) transport.sleep(waiting);
      // A frame that was written just before its sender could see us asleep rings no bell.
      moved = this.work.poll();
    }
    if (moved) {
      this.idleSince = 0;
      for (const transport of this.transports) transport.resume();
    }
    this.awake = moved;
    return !moved;
  }
}
