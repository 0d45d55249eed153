// Writes the Trace Event Format that Perfetto and chrome://tracing open: a process for each rank, a slice for each call.
import { closeSync, openSync, writeFileSync } from "node:fs";
import type { CallEvent } from "../../src/control/recording.ts";
import { attempt } from "../../src/table/files.ts";

/** About 150 MB, which Perfetto still opens in a browser. */
const MOST_EVENTS = 1_000_000;

const microseconds = (milliseconds: number): number => Math.round(milliseconds * 1e6) / 1e3;

export class TraceFile {
  private readonly descriptor: number;
  private written = 0;
  private separator = "";
  /** For each rank, when the latest slice on each of its tracks ends. */
  private readonly trackEnds: number[][] = [];
  dropped = 0;

  constructor(readonly path: string) {
    this.descriptor = attempt("write", path, () => openSync(path, "w"));
    this.write('{"displayTimeUnit":"ns","traceEvents":[\n');
  }

  nameRanks(hosts: readonly string[]): void {
    this.writeEvents(
      hosts.flatMap((host, rank) => [
        { ph: "M", name: "process_name", pid: rank + 1, args: { name: `rank ${rank} on ${host}` } },
        { ph: "M", name: "process_sort_index", pid: rank + 1, args: { sort_index: rank } },
      ]),
    );
  }

  /** `origin` is when the rank joined the job, on the common timeline. */
  add(rank: number, origin: number, events: readonly CallEvent[], unfinished: boolean): void {
    const kept = unfinished ? events : events.slice(0, Math.max(MOST_EVENTS - this.written, 0));
    this.dropped += events.length - kept.length;
    this.written += kept.length;
    this.writeEvents(
      kept.map(({ name, communicator, start, duration, details }) => ({
        ph: "X",
        name: unfinished ? `${name} (never settled)` : name,
        pid: rank + 1,
        tid: this.trackFor(rank, start, start + duration),
        ts: microseconds(origin + start),
        dur: microseconds(duration),
        args: { communicator, ...details },
      })),
    );
  }

  close(): void {
    this.write("\n]}\n");
    closeSync(this.descriptor);
  }

  /** Slices on one track may not overlap, so calls that are in flight together get tracks of their own. */
  private trackFor(rank: number, start: number, end: number): number {
    this.trackEnds[rank] ??= [];
    const ends = this.trackEnds[rank];
    const free = ends.findIndex((busyUntil) => busyUntil <= start);
    const track = free < 0 ? ends.length : free;
    ends[track] = end;
    // Thread numbers are read as being of one machine, so no two ranks may share one.
    return (rank + 1) * 2 ** 15 + track;
  }

  private writeEvents(events: readonly object[]): void {
    if (events.length === 0) return;
    this.write(this.separator + events.map((event) => JSON.stringify(event)).join(",\n"));
    this.separator = ",\n";
  }

  private write(text: string): void {
    attempt("write", this.path, () => writeFileSync(this.descriptor, text));
  }
}
