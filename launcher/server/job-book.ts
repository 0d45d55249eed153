import { once } from "node:events";
import { readFile, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { quoted } from "../../src/table/values/format.ts";
import type { Progress } from "../session/residents.ts";
import { type Datasets, versionOf } from "./datasets.ts";
import { flush } from "./folder.ts";
import type { Order, Orders } from "./orders.ts";
import { newId, type Records } from "./records.ts";
import { Refusal } from "./refusal.ts";
import type { JobDetails, JobStatus, Submission } from "./types.ts";
import type { Workforce } from "./workforce.ts";

const OUTCOME_FILE = "outcome.json";
const INTERRUPTED = "the server stopped while this job ran";

export interface JobRecord extends Omit<JobStatus, "progress" | "result"> {
  readonly client: string;
  readonly result?: { readonly name: string; readonly bytes: number };
  /** The dataset that the job writes, as it was when the job started. */
  readonly target?: { readonly name: string; readonly version?: string };
}

interface Unfinished {
  readonly canceller: AbortController;
  ended?: Promise<void>;
  progress?: Progress;
}

export interface Surroundings {
  readonly orders: Orders;
  readonly datasets: Datasets;
  readonly workforce: Workforce;
  readonly stopping: AbortSignal;
  resultUrl(id: string): string;
}

function now(): string {
  return new Date().toISOString();
}

/** The jobs that run in the background. A change of state is on the disk before a client hears of it. */
export class JobBook {
  private readonly unfinished = new Map<string, Unfinished>();

  constructor(
    private readonly records: Records<JobRecord>,
    private readonly around: Surroundings,
  ) {}

  /** Takes up what the last server left. A job that was running is not repeated: it may be what ended that server. */
  async resume(): Promise<void> {
    const records = this.records.list().reverse();
    for (const { id, state } of records) if (state === "running") await this.giveUp(id, INTERRUPTED);
    for (const record of records) if (record.state === "queued") this.enqueue(record);
  }

  async submit(given: Submission, client: string): Promise<string> {
    this.around.workforce.queue.checkRoom(client);
    const id = newId();
    const { submission, files, commandLine } = this.orderFor(id, given);
    const subjects = files.filter(({ type }) => type !== "output").map(({ name }) => name);
    const record: JobRecord = { id, ...submission, subjects, commandLine, client, state: "queued", submitted: now() };
    const saved = this.records.save(record);
    this.enqueue(record, saved);
    await saved;
    return id;
  }

  /** The newest first. */
  list(limit: number, before?: string): JobStatus[] {
    const records = this.records.list().filter(({ id }) => before === undefined || id < before);
    return records.slice(0, limit).map((record) => this.statusOf(record));
  }

  async details(id: string): Promise<JobDetails> {
    const status = this.statusOf(this.records.get(id));
    if (status.state !== "done") return status;
    return { ...status, ...JSON.parse(await readFile(this.records.pathOf(id, OUTCOME_FILE), "utf8")) };
  }

  /** Settles when the job has ended, or `patience` aborts. */
  async ending(id: string, patience: AbortSignal): Promise<void> {
    await Promise.race([this.unfinished.get(id)?.ended, once(patience, "abort")]);
  }

  resultOf(id: string): { path: string; name: string } {
    const { result, subjects, command, state } = this.records.get(id);
    if (!result) throw new Refusal(404, state === "done" ? "this job was given no output" : `this job is ${state}`);
    const name = result.name.replace("result", () => `${subjects[0]} ${command}`);
    return { path: this.records.pathOf(id, result.name), name };
  }

  /** A job that has ended stays as it is. */
  async cancel(id: string): Promise<void> {
    const job = this.unfinished.get(this.records.get(id).id);
    job?.canceller.abort();
    await job?.ended;
  }

  async remove(id: string): Promise<void> {
    await this.cancel(id);
    await this.records.remove(id);
  }

  /** Throws if a job that has yet to end names `datasets/NAME` or `uploads/ID`. */
  checkUnused(reference: string): void {
    const isUser = ({ id, options }: JobRecord): boolean =>
      this.unfinished.has(id) && Object.values(options).includes(reference);
    const user = this.records.list().find(isUser);
    if (user) throw new Refusal(409, `the ${user.command} job ${user.id} needs it; cancel that job, or wait for it`);
  }

  /** Once the server is stopping, this settles when every job's state is stored. */
  async settled(): Promise<void> {
    await Promise.all([...this.unfinished.values()].map(({ ended }) => ended));
  }

  private statusOf({ client: _, target: __, result, ...record }: JobRecord): JobStatus {
    const progress = record.state === "running" ? this.unfinished.get(record.id)?.progress : undefined;
    return { ...record, progress, result: result && { ...result, url: this.around.resultUrl(record.id) } };
  }

  private orderFor(id: string, submission: Submission): Order {
    return this.around.orders.prepare(submission, (name) => this.records.pathOf(id, name));
  }

  private enqueue(record: JobRecord, saved?: Promise<void>): void {
    const { id, client } = record;
    const job: Unfinished = { canceller: new AbortController() };
    const { signal } = job.canceller;
    const task = async (): Promise<void> => {
      await saved;
      // It stays queued for the next server.
      if (this.around.stopping.aborted) return;
      await this.run(record, job).catch((error: Error) => {
        if (this.around.stopping.aborted) return this.giveUp(id, INTERRUPTED);
        return this.giveUp(id, signal.aborted ? undefined : error.message);
      });
    };
    this.unfinished.set(id, job);
    job.ended = this.around.workforce.queue
      .add(client, task, signal)
      .catch((error) => (error === signal.reason ? this.giveUp(id) : console.error("tutti:", error)))
      .finally(() => this.unfinished.delete(id));
  }

  private async run(queued: JobRecord, job: Unfinished): Promise<void> {
    const { id } = queued;
    const order = this.orderFor(id, queued);
    const [written, output] = ["dataset", "output"].map((type) => order.files.find((file) => file.type === type));
    const target = written && { name: written.name, version: await versionOf(written.path) };
    const running: JobRecord = { ...queued, state: "running", started: now(), target };
    await this.records.save(running);
    await this.records.makeFolder(id);
    const { outcome, load } = await this.around.workforce.perform(order, {
      signal: job.canceller.signal,
      onProgress(progress: Progress): void {
        job.progress = progress;
      },
    });
    const ended = now();
    const outcomePath = this.records.pathOf(id, OUTCOME_FILE);
    await writeFile(outcomePath, outcome, { flush: true });
    if (output) await flush(output.path);
    await flush(dirname(outcomePath));
    const result = output && { name: output.name, bytes: (await stat(output.path)).size };
    await this.records.save({ ...running, state: "done", ended, load, result });
  }

  /** Without a cause, the job was cancelled. */
  private async giveUp(id: string, cause?: string): Promise<void> {
    const record = this.records.get(id);
    const notes = [cause, await this.lateCommit(record)].filter(Boolean);
    const state = cause === undefined ? "cancelled" : "failed";
    const ended: JobRecord = { ...record, state, ended: now(), error: notes.join("\n") || undefined };
    try {
      await this.records.removeFiles(id);
      await this.records.save(ended);
    } catch (error) {
      // A full disk must not leave the job running for ever.
      console.error("tutti:", error);
      this.records.remember(ended);
    }
  }

  /** A job can be ended between its commit and its answer. Whoever then repeated an append would get the rows twice. */
  private async lateCommit({ target }: JobRecord): Promise<string | undefined> {
    if (!target) return undefined;
    const version = await versionOf(this.around.datasets.pathFor(target.name)).catch(() => target.version);
    return version === target.version ? undefined : `Its rows had already been stored in ${quoted(target.name)}.`;
  }
}
