// Collects what the ranks record, for `--trace`, `--profile` and `--profile-json`.
import { writeFileSync } from "node:fs";
import { InputError } from "../../src/control/errors.ts";
import type { Report } from "../../src/control/protocol.ts";
import type { RecordedPart, RecordingLevel } from "../../src/control/recording.ts";
import { attempt } from "../../src/table/files.ts";
import { textTable } from "../text-table.ts";
import type { SessionOptions } from "./options.ts";
import { TraceFile } from "./trace-file.ts";

export interface RankProfile {
  readonly rank: number;
  readonly host: string;
  /** From the start of the launcher until `init()` settled. */
  readonly startSeconds: number;
  readonly computeSeconds: number;
  readonly waitSeconds: number;
  readonly calls: number;
  readonly bytesSent: number;
  readonly bytesReceived: number;
}

function profileTable(ranks: readonly RankProfile[]): string {
  const header = ["Rank", "Host", "Start s", "Compute s", "Wait s", "Waiting", "Calls", "Bytes sent", "Bytes received"];
  const rows = ranks.map(
    ({ rank, host, startSeconds, computeSeconds, waitSeconds, calls, bytesSent, bytesReceived }) => [
      String(rank),
      host,
      ...[startSeconds, computeSeconds, waitSeconds].map((seconds) => seconds.toFixed(3)),
      `${Math.round((100 * waitSeconds) / (computeSeconds + waitSeconds))}%`,
      ...[calls, bytesSent, bytesReceived].map((count) => count.toLocaleString("en")),
    ],
  );
  return textTable(header, rows, 2);
}

export class Recording {
  readonly level: RecordingLevel;
  private readonly trace: TraceFile | undefined;
  private hosts: readonly string[] = [];
  private readonly latest: RecordedPart[] = [];
  /** When the ranks joined the job, since the launcher started. */
  private joined: number | undefined;
  private readonly firstJoinByHost = new Map<string, number>();

  constructor(private readonly options: SessionOptions) {
    const { trace, profileJson } = options;
    // `tutti run --trace program.ts` must not cost the user their program.
    for (const path of [trace, profileJson]) {
      if (path !== undefined && !/\.json$/i.test(path))
        throw new InputError(`${path} would hold JSON, so its name must end in .json`);
    }
    this.level = trace === undefined ? "profile" : "trace";
    this.trace = trace === undefined ? undefined : new TraceFile(trace);
  }

  begin(hosts: readonly string[]): void {
    this.hosts = hosts;
    this.trace?.nameRanks(hosts);
  }

  hear(rank: number, report: Report): void {
    if (report.type !== "recorded") return;
    // A rank's first part comes as it leaves `init()`, which all do together. That lines up hosts whose clocks differ.
    this.joined ??= performance.now();
    this.latest[rank] = report.part;
    this.trace?.add(rank, this.originOf(rank), report.part.events, false);
  }

  close(): void {
    const { trace, options } = this;
    const say = (text: string): void => void (options.stderr ?? process.stderr).write(`${text}\n`);
    this.latest.forEach(({ open }, rank) => void trace?.add(rank, this.originOf(rank), open, true));
    trace?.close();
    if (trace?.dropped) say(`tutti: ${trace.path} is full, so it lacks the last ${trace.dropped} calls`);

    const ranks = this.latest.flatMap(({ totals: { elapsed, wait, calls, bytesSent, bytesReceived } }, rank) => ({
      rank,
      host: this.hosts[rank],
      startSeconds: this.originOf(rank) / 1000,
      computeSeconds: Math.max(elapsed - wait, 0) / 1000,
      waitSeconds: wait / 1000,
      calls,
      bytesSent,
      bytesReceived,
    }));
    if (options.profile && ranks.length > 0) say(profileTable(ranks));
    const path = options.profileJson;
    if (path !== undefined) attempt("write", path, () => writeFileSync(path, `${JSON.stringify({ ranks })}\n`));
  }

  private originOf(rank: number): number {
    const { joinedAt } = this.latest[rank].totals;
    if (!this.firstJoinByHost.has(this.hosts[rank])) this.firstJoinByHost.set(this.hosts[rank], joinedAt);
    return this.joined! + joinedAt - this.firstJoinByHost.get(this.hosts[rank])!;
  }
}
