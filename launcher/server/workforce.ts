import { InputError } from "../../src/control/errors.ts";
import type { JobRanks } from "../jobs/launch-jobs.ts";
import type { Answer, RankWork } from "../jobs/served.ts";
import type { RunOptions } from "../session/residents.ts";
import { versionOf } from "./datasets.ts";
import { FairQueue } from "./fair-queue.ts";
import type { NamedFile, Order } from "./orders.ts";
import type { ClusterStatus, RankLoad } from "./types.ts";

const NO_LOAD: RankLoad = { computeSeconds: 0, waitSeconds: 0, bytesSent: 0 };
/** Takes its turn in the queue like a client, whose names cannot be empty. */
const HOUSEKEEPING = "";

export interface Performance {
  /** An `Outcome`, as JSON. */
  readonly outcome: string;
  readonly load: readonly RankLoad[];
}

/** The ranks know a file by its path, and the client by its name. */
function renamed(text: string, files: readonly NamedFile[], write: (plain: string) => string = String): string {
  return files.reduce((result, { path, name }) => result.replaceAll(write(path), () => write(name)), text);
}

function outcomeOf({ json, text, abridged }: Answer, files: readonly NamedFile[]): string {
  // The summary is JSON already, and may be large.
  const outcome = `{"summary":${json},"text":${JSON.stringify(text)},"abridged":${abridged}}`;
  return renamed(outcome, files, (plain) => JSON.stringify(plain).slice(1, -1));
}

function loadsOf(work: readonly RankWork[]): RankLoad[] {
  const seconds = Math.max(...work.map((own) => own.seconds));
  return work.map(({ computeSeconds, bytesSent }) => ({
    computeSeconds,
    waitSeconds: seconds - computeSeconds,
    bytesSent,
  }));
}

/** The resident ranks, the queue for them, and what they have done. */
export class Workforce {
  readonly queue = new FairQueue();
  private totals: RankLoad[] = [];
  private vitals: { pid: number; memoryBytes: number }[] = [];
  private restarts = 0;
  private problem: string | undefined;

  constructor(private readonly ranks: JobRanks) {}

  /** Call it from a task of the queue. */
  async perform({ submission, options, files }: Order, settings: RunOptions = {}): Promise<Performance> {
    const resident: Record<string, string> = {};
    for (const { type, path } of files) {
      const version = type === "input" && (await versionOf(path));
      if (version) resident[path] = version;
    }
    try {
      const request = { name: submission.command, options, resident, watched: settings.onProgress !== undefined };
      const results = await this.ranks.run("serveJob", request, { ...settings, files: files.map(({ path }) => path) });
      const load = loadsOf(results.map(({ work }) => work));
      this.totals = load.map(({ computeSeconds, waitSeconds, bytesSent }, rank) => {
        const sum = this.totals[rank] ?? NO_LOAD;
        return {
          computeSeconds: sum.computeSeconds + computeSeconds,
          waitSeconds: sum.waitSeconds + waitSeconds,
          bytesSent: sum.bytesSent + bytesSent,
        };
      });
      return { outcome: outcomeOf(results[0].answer!, files), load };
    } catch (error) {
      if (error instanceof InputError) throw new InputError(renamed(error.message, files));
      // Fresh ranks start now, and not when the next job wants them.
      void this.callRoll();
      throw error;
    }
  }

  /** Lets the ranks close a deleted dataset, which frees its memory and its room on the disk. */
  release(path: string): void {
    // Ranks that fail are replaced by ones that hold nothing.
    this.queue.add(HOUSEKEEPING, () => this.ranks.run("releaseDataset", path)).catch(() => {});
  }

  async status(): Promise<ClusterStatus> {
    const busy = this.queue.isBusy;
    if (!busy) await this.callRoll();
    const ranks = this.vitals.map((vitals, rank) => ({
      rank,
      host: this.ranks.hosts[rank],
      ...vitals,
      ...(this.totals[rank] ?? NO_LOAD),
    }));
    const { queue, restarts, problem } = this;
    return { ranks, busy, waiting: queue.waiting, restarts, problem };
  }

  private callRoll(): Promise<void> {
    return this.queue.add(HOUSEKEEPING, async () => {
      try {
        const vitals = await this.ranks.run("vitals");
        if (this.vitals.length > 0 && vitals[0].pid !== this.vitals[0].pid) this.restarts++;
        [this.vitals, this.problem] = [vitals, undefined];
      } catch (error) {
        this.problem = (error as Error).message;
      }
    });
  }
}
