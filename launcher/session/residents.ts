import { deserialize, serialize } from "node:v8";
import { isInputError, reportError } from "../../src/control/error-report.ts";
import type { FileRequest, Report } from "../../src/control/protocol.ts";
import type { FileService } from "./file-service.ts";
import type { SessionOptions } from "./options.ts";
import { type Plan, Session } from "./session.ts";

/** When a job throws on one rank, the others get this long to end it too. If they do, the ranks can be kept. */
const UNWINDING_MS = 400;
/** Bad input is meant to stop every rank, so one that is late with it is most likely only slow. */
const UNWINDING_FROM_INPUT_MS = 3000;
/** A timer or a server that a job has left behind keeps its rank from finalizing, but only for this long. */
const RETIREMENT_MS = 3000;

export interface Progress {
  readonly stage: string;
  /** From 0 to 1: the mean over the ranks, of which those that have not reached the stage count 0. */
  readonly fraction: number;
}

export interface RunOptions {
  /** Ends the job, by ending the ranks. */
  readonly signal?: AbortSignal;
  /** In seconds. */
  readonly timeout?: number;
  readonly onProgress?: (progress: Progress) => void;
  /** The files and folders that ranks on other hosts may reach through `context.files`. */
  readonly files?: readonly string[];
}

/** The state of one job. Starting up counts as a job, which every rank answers when it is ready. */
interface Call {
  readonly options: RunOptions;
  readonly results: unknown[];
  /** Each rank's fraction of each stage, in the order in which the stages were reached. */
  readonly stages: Map<string, number[]>;
  unanswered: number;
  failure?: Error;
  unwinding?: NodeJS.Timeout;
  files?: Promise<FileService>;
  settle(error?: unknown): void;
}

/** A session whose ranks wait for jobs. It takes one at a time. */
export class Residents {
  readonly session: Session;
  readonly #all: readonly number[];
  #call: Call | undefined;
  #hadFailure = false;
  #retiring = false;

  static async start(options: SessionOptions, plan: Plan): Promise<Residents> {
    const residents = new Residents(await Session.open(options, plan));
    await residents.#answers({ timeout: options.timeout });
    return residents;
  }

  private constructor(session: Session) {
    this.session = session;
    this.#all = session.hosts.map((_, rank) => rank);
    session.onReport = (rank, report): void => this.#hear(rank, report);
    session.onExit = (rank): void => {
      if (!this.#retiring) session.referee.fail(session.referee.blame.leftEarly(rank, "while it was resident"));
    };
    // Ranks that wait for one that has thrown may be found deadlocked first.
    session.done.catch((error) => this.#call?.settle(this.#call.failure ?? error));
  }

  async run(name: string, input: unknown, options: RunOptions): Promise<unknown[]> {
    options.signal?.throwIfAborted();
    const order = { type: "job", name, input: serialize(input) } as const;
    if (this.session.isOver) await this.session.done;
    this.session.referee.wake();
    this.session.deliver(this.#all, order);
    return this.#answers(options);
  }

  /** Lets the ranks finalize, which is where a mismatch that nobody has noticed comes to light. */
  async close(): Promise<void> {
    if (this.#hadFailure) this.session.end();
    this.#retiring = true;
    this.session.referee.wake();
    this.session.deliver(this.#all, { type: "retire" });
    const deadline = setTimeout(() => this.session.end(), RETIREMENT_MS);
    await this.session.done.finally(() => clearTimeout(deadline));
  }

  async #answers(options: RunOptions): Promise<unknown[]> {
    const { signal, timeout } = options;
    const onAbort = (): void => this.session.end(signal!.reason);
    signal?.addEventListener("abort", onAbort);
    const stopClock = this.session.referee.limit(timeout);
    const results: unknown[] = [];
    try {
      await new Promise<void>((resolve, reject) => {
        const settle = (error?: unknown): void => (error === undefined ? resolve() : reject(error));
        this.#call = { options, results, stages: new Map(), unanswered: this.#all.length, settle };
      });
      return results;
    } finally {
      const { unwinding, files } = this.#call!;
      this.#call = undefined;
      signal?.removeEventListener("abort", onAbort);
      stopClock();
      clearTimeout(unwinding);
      if (files) await (await files).close();
    }
  }

  #hear(rank: number, report: Report): void {
    const call = this.#call;
    if (report.type === "file") void this.#serveFile(call, rank, report.id, report.request);
    // A result that comes just after the time limit must not leave the failure to the next job.
    if (!call || this.session.referee.isDoomed) return;
    if (report.type === "progress") this.#advance(call, rank, report.stage, report.fraction);
    if (report.type === "result") call.results[rank] = deserialize(report.value);
    if (report.type === "jobFailed" && !call.failure) {
      const failure = this.session.referee.blame.threw(rank, report.error);
      this.#hadFailure = true;
      call.failure = failure;
      const patience = isInputError(report.error) ? UNWINDING_FROM_INPUT_MS : UNWINDING_MS;
      call.unwinding = setTimeout(() => this.session.end(failure), patience);
    }
    if ((report.type === "result" || report.type === "jobFailed") && --call.unanswered === 0) call.settle(call.failure);
  }

  #advance({ stages, options }: Call, rank: number, stage: string, fraction: number): void {
    if (!stages.has(stage))
      stages.set(
        stage,
        this.#all.map(() => 0),
      );
    const fractions = stages.get(stage)!;
    fractions[rank] = fraction;
    // A rank that lags behind must not take the report back to an earlier stage.
    if ([...stages.keys()].at(-1) !== stage) return;
    try {
      options.onProgress?.({ stage, fraction: fractions.reduce((sum, part) => sum + part) / fractions.length });
    } catch (error) {
      this.session.end(error);
    }
  }

  async #serveFile(call: Call | undefined, rank: number, id: number, request: FileRequest): Promise<void> {
    try {
      if (!call) throw new Error("context.files was used after its job had ended");
      call.files ??= import("./file-service.ts").then(({ FileService }) => new FileService(call.options.files ?? []));
      this.session.deliver([rank], { type: "fileReply", id, value: await (await call.files).serve(request) });
    } catch (error) {
      this.session.deliver([rank], { type: "fileReply", id, error: reportError(error) });
    }
  }
}
