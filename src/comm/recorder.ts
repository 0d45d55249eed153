// Times a rank's calls. It wraps the methods from outside, so a job that is not recorded runs none of this.
import { performance } from "node:perf_hooks";
import type { CallEvent, RecordingSink, Totals } from "../control/recording.ts";
import type { Messenger } from "../messaging/messenger.ts";
import { Communicator } from "./communicator.ts";

const EVENTS_PER_PART = 10_000;

/** The names of each call's arguments, before its options. */
const CALLS = {
  send: ["value", "dest"],
  recv: ["source"],
  recvAny: [],
  probe: [],
  sendrecv: ["value", "dest", "source"],
  barrier: [],
  broadcast: ["value"],
  scatter: ["value"],
  gather: ["value"],
  allgather: ["value"],
  alltoall: ["value"],
  reduce: ["value", "op"],
  allreduce: ["value", "op"],
  reduceScatter: ["value", "op"],
  scan: ["value", "op"],
  exscan: ["value", "op"],
  split: ["color", "key"],
  cartesian: ["dims"],
} as const;

type Call = (this: Communicator, ...args: unknown[]) => Promise<unknown>;
type Details = Record<string, string | number>;

function arrayBytes(value: unknown): number {
  if (ArrayBuffer.isView(value)) return value.byteLength;
  return Array.isArray(value) && ArrayBuffer.isView(value[0])
    ? value.reduce((sum, part) => sum + arrayBytes(part), 0)
    : 0;
}

/** Never the value itself: a trace is passed around, and the data may be private. */
function detailsOf(names: readonly string[], args: readonly unknown[]): Details {
  const { source, tag, root } = (args[names.length] ?? {}) as Record<string, unknown>;
  const { value, ...given } = {
    value: undefined,
    source,
    tag,
    root,
    ...Object.fromEntries(names.map((name, index) => [name, args[index]])),
  };
  const details: Details = {};
  for (const [name, item] of Object.entries({ ...given, arrayBytes: arrayBytes(value) || undefined })) {
    if (item !== undefined)
      details[name] = typeof item === "number" ? item : typeof item === "function" ? "function" : String(item);
  }
  return details;
}

class Recorder {
  private readonly joined = performance.now();
  private finished = false;
  private wait = 0;
  private depth = 0;
  private pending = 0;
  private idleWhenPending = 0;
  private calls = 0;
  private events: CallEvent[] = [];
  private readonly open = new Set<Omit<CallEvent, "duration">>();

  constructor(
    private readonly messenger: Messenger,
    private readonly sink?: RecordingSink,
  ) {}

  /** Counts the time that `work` takes as waiting. */
  inside<Result>(work: () => Result): Result {
    if (this.pending === 0 || this.depth > 0) return work();
    const start = performance.now();
    this.depth++;
    try {
      return work();
    } finally {
      this.depth--;
      this.wait += performance.now() - start;
    }
  }

  call(name: keyof typeof CALLS, comm: Communicator, args: unknown[], make: Call): Promise<unknown> {
    const start = performance.now() - this.joined;
    const event = this.sink?.level === "trace" && {
      name,
      communicator: comm.name,
      start,
      details: detailsOf(CALLS[name], args),
    };
    if (event) this.open.add(event);
    this.calls++;
    this.finished = false;
    if (this.pending++ === 0) this.idleWhenPending = performance.nodeTiming.idleTime;
    return this.inside(() => make.apply(comm, args)).finally(() => {
      if (--this.pending === 0) this.wait += performance.nodeTiming.idleTime - this.idleWhenPending;
      if (!event) return;
      this.open.delete(event);
      if (this.events.push(this.until(performance.now(), event)) >= EVENTS_PER_PART) this.flush(false);
    });
  }

  /** `idle` says that the event loop has run dry, so that a rank with nothing pending has finished. */
  flush(idle: boolean): void {
    if (this.finished) return;
    this.finished = idle && this.pending === 0;
    const now = performance.now();
    const open = [...this.open].map((event) => this.until(now, event));
    this.sink?.write({ totals: this.totals(now), events: this.events, open });
    this.events = [];
  }

  totals(now: number): Totals {
    const { peers } = this.messenger;
    const asleep = this.pending > 0 ? performance.nodeTiming.idleTime - this.idleWhenPending : 0;
    return {
      joinedAt: performance.timeOrigin + this.joined,
      elapsed: now - this.joined,
      wait: this.wait + asleep,
      calls: this.calls,
      bytesSent: peers.reduce((sum, { outbox }) => sum + outbox.bytesSent, 0),
      bytesReceived: peers.reduce((sum, { inbox }) => sum + inbox.bytesReceived, 0),
    };
  }

  private until(now: number, event: Omit<CallEvent, "duration">): CallEvent {
    return { ...event, duration: now - this.joined - event.start };
  }
}

let installed: Recorder | undefined;

function install(messenger: Messenger, sink?: RecordingSink): Recorder {
  const recorder = new Recorder(messenger, sink);
  for (const name of Object.keys(CALLS) as (keyof typeof CALLS)[]) {
    const make = Communicator.prototype[name] as Call;
    Object.defineProperty(Communicator.prototype, name, {
      value(this: Communicator, ...args: unknown[]): Promise<unknown> {
        return recorder.call(name, this, args, make);
      },
    });
  }
  messenger.progress.wrap((work) => () => recorder.inside(work));
  installed = recorder;
  return recorder;
}

/** This rank's totals so far. If nothing records it yet, they start now. */
export function totalsOf(comm: Communicator): Totals {
  return (installed ?? install(comm.messenger)).totals(performance.now());
}

export function record(messenger: Messenger, sink: RecordingSink): void {
  const recorder = install(messenger, sink);
  recorder.flush(false);
  // A blocked rank reports too, so that a deadlock can be seen in the trace.
  let lastIdle = Number.NEGATIVE_INFINITY;
  process.on("beforeExit", () => {
    if (messenger.progress.isWaiting && performance.now() - lastIdle < 200) return;
    lastIdle = performance.now();
    recorder.flush(true);
  });
  process.on("exit", () => recorder.flush(false));
}
