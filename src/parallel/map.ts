import { setImmediate as nextTurn } from "node:timers/promises";
import type { Communicator } from "../comm/index.ts";
import { TuttiError } from "../control/errors.ts";
import { withDuplicate } from "./scope.ts";

/** Quick tasks are dealt in batches of about this long, which makes the cost of a message negligible. */
const BATCH_MILLISECONDS = 5;
const MOST_TASKS_IN_BATCH = 8192;
/** From this many ranks on, a root that only deals costs less than the workers lose by waiting for a busy one. */
const DEDICATED_ROOT_RANKS = 8;

export interface MapOptions {
  /** The rank that has the tasks and gets the results. */
  root?: number;
  /** Whether the root runs tasks between dealing them. By default it does on fewer than eight ranks. */
  rootWorks?: boolean;
}

/** A task threw. `cause` is what it threw, with the stack from the rank that ran it. */
export class TaskError extends TuttiError {
  override name = "TaskError";

  constructor(
    readonly index: number,
    readonly rank: number,
    cause: unknown,
  ) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    super("ERR_TUTTI_TASK", `task ${index} failed on rank ${rank}: ${reason}`, { cause });
  }
}

type Work<Task, Result> = (task: Task, index: number) => Result | Promise<Result>;

interface Batch<Task> {
  first: number;
  tasks: Task[];
}

interface Report<Result> {
  first: number;
  results: Result[];
  milliseconds: number;
  /** Of the task after the last result. Serialising an Error drops its `code`, so that travels beside it. */
  failure?: { error: unknown; code?: unknown };
}

async function runBatch<Task, Result>(
  { first, tasks }: Batch<Task>,
  work: Work<Task, Result>,
): Promise<Report<Result>> {
  const began = performance.now();
  const report: Report<Result> = { first, results: [], milliseconds: 0 };
  try {
    for (let i = 0; i < tasks.length; i++) {
      const result = work(tasks[i], first + i);
      report.results.push(typeof (result as Promise<Result>)?.then === "function" ? await result : (result as Result));
    }
  } catch (error) {
    report.failure = { error, code: (error as NodeJS.ErrnoException)?.code };
  }
  report.milliseconds = performance.now() - began;
  return report;
}

async function serve<Task, Result>(comm: Communicator, root: number, work: Work<Task, Result>): Promise<void> {
  for (;;) {
    const batch = await comm.recv<Batch<Task> | null>(root);
    if (batch === null) return;
    const report = await runBatch(batch, work);
    try {
      await comm.send(report, root);
    } catch (error) {
      // A result, or what a task threw, cannot be serialised.
      await comm.send({ ...report, results: [], failure: { error: new Error((error as Error).message) } }, root);
    }
  }
}

/** The root's side. A lane is a loop that keeps one batch at a time out with one rank. */
class Dealer<Task, Result> {
  private readonly reports: Report<Result>[] = [];
  private dealt = 0;
  private taking: Promise<unknown> = Promise.resolve();
  private exhausted = false;
  private earliestFailure: { index: number; error: unknown } | undefined;
  /** How long the root's last batch kept it from dealing. */
  private rootMilliseconds = 0;

  constructor(
    private readonly comm: Communicator,
    private readonly tasks: Iterator<Task> | AsyncIterator<Task>,
    private readonly work: Work<Task, Result>,
  ) {}

  async run(rootWorks: boolean): Promise<Result[]> {
    const { comm } = this;
    const workers = Array.from({ length: comm.size }, (_, rank) => rank).filter((rank) => rank !== comm.rank);
    // While the root computes it cannot deal, so each worker then keeps a second batch in hand.
    const lanes = rootWorks ? [...workers, comm.rank, ...workers] : workers;
    await Promise.all(lanes.map((rank) => this.lane(rank).catch((error) => this.fail(this.dealt, error))));
    await Promise.all(workers.map((rank) => comm.send(null, rank)));
    if (!this.exhausted) await this.tasks.return?.();
    if (this.earliestFailure) throw this.earliestFailure.error;
    const results = new Array<Result>(this.dealt);
    for (const report of this.reports) {
      for (let i = 0; i < report.results.length; i++) results[report.first + i] = report.results[i];
    }
    return results;
  }

  private async lane(rank: number): Promise<void> {
    const local = rank === this.comm.rank;
    for (let size = 1; ; ) {
      const batch = await this.take(size);
      if (batch.tasks.length === 0) return;
      const report = await (local ? this.runHere(batch) : this.runOn(rank, batch));
      this.reports.push(report);
      if (report.failure) {
        const { error, code } = report.failure;
        if (!local && code !== undefined) Object.assign(error as object, { code });
        const index = report.first + report.results.length;
        this.fail(index, new TaskError(index, rank, error));
      }
      const wanted = Math.max(BATCH_MILLISECONDS, local ? 0 : this.rootMilliseconds);
      const fitting = Math.ceil((wanted * report.results.length) / (report.milliseconds + 1e-3));
      size = Math.max(1, Math.min(fitting, 2 * size, MOST_TASKS_IN_BATCH));
    }
  }

  private async runHere(batch: Batch<Task>): Promise<Report<Result>> {
    // Lets the other lanes collect and deal first.
    await nextTurn();
    const report = await runBatch(batch, this.work);
    this.rootMilliseconds = report.milliseconds;
    await nextTurn();
    return report;
  }

  private async runOn(rank: number, batch: Batch<Task>): Promise<Report<Result>> {
    await this.comm.send(batch, rank);
    return this.comm.recv<Report<Result>>(rank);
  }

  /** Lanes take turns at the iterator, so that a batch is consecutive even when its tasks come slowly. */
  private take(size: number): Promise<Batch<Task>> {
    const taken = this.taking.then(async () => {
      const batch: Batch<Task> = { first: this.dealt, tasks: [] };
      while (batch.tasks.length < size && !this.exhausted && !this.earliestFailure) {
        const next = this.tasks.next();
        const { done, value } = "then" in next ? await next : next;
        if (done) this.exhausted = true;
        else batch.tasks.push(value);
      }
      this.dealt += batch.tasks.length;
      return batch;
    });
    this.taking = taken;
    return taken;
  }

  private fail(index: number, error: unknown): void {
    if (index < (this.earliestFailure?.index ?? Infinity)) this.earliestFailure = { index, error };
  }
}

/**
 * A task farm: runs `work` on each of the root's tasks, on whichever rank is free. The root gets the results in the
 * order of the tasks, and the others `undefined`. Tasks are drawn only as they are dealt, and only on the root.
 *
 * After a task throws no more are dealt. The root then throws a `TaskError` for the earliest task that failed, and the
 * other ranks return as usual, so a program that catches it can go on.
 */
export function map<Task, Result>(
  comm: Communicator,
  tasks: Iterable<Task> | AsyncIterable<Task> | undefined,
  work: Work<Task, Result>,
  { root = 0, rootWorks = comm.size < DEDICATED_ROOT_RANKS }: MapOptions = {},
): Promise<Result[] | undefined> {
  return withDuplicate(comm, async (comm) => {
    if (comm.rank !== root) return void (await serve(comm, root, work));
    if (tasks === undefined) throw new TypeError("map needs tasks on its root");
    const iterator =
      Symbol.asyncIterator in Object(tasks)
        ? (tasks as AsyncIterable<Task>)[Symbol.asyncIterator]()
        : (tasks as Iterable<Task>)[Symbol.iterator]();
    return new Dealer(comm, iterator, work).run(rootWorks || comm.size === 1);
  });
}
