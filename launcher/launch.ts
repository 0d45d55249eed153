import { fileURLToPath } from "node:url";
import { InputError, TuttiError } from "../src/control/errors.ts";
import type { Task } from "../src/control/protocol.ts";
import { checkOptions } from "./options.ts";
import { prepareProgram } from "./program/program.ts";
import type { RankFunction } from "./rank/context.ts";
import { placementOptions, processOptions, type SessionOptions } from "./session/options.ts";
import { Residents, type RunOptions } from "./session/residents.ts";
import type { Plan } from "./session/session.ts";

export interface LaunchOptions extends Omit<SessionOptions, "dryRun"> {
  /** The file whose exported functions are the jobs: TypeScript or JavaScript. */
  readonly module: string | URL;
}

type AnyJobs = Record<string, RankFunction<unknown>>;
type JobName<Jobs> = { [Name in keyof Jobs]: Jobs[Name] extends RankFunction ? Name : never }[keyof Jobs] & string;
type InputOf<Job> = Job extends (comm: never, input: infer Input, context: never) => unknown ? Input : never;
type ResultOf<Job> = Job extends RankFunction<never, infer Result> ? Result : never;
type RunArguments<Job> =
  undefined extends InputOf<Job>
    ? [input?: InputOf<Job>, options?: RunOptions]
    : [input: InputOf<Job>, options?: RunOptions];

/** Resident ranks. If a failure ends them, the next job gets fresh ones. */
export class Ranks<Jobs = AnyJobs> {
  readonly #options: SessionOptions;
  readonly #plan: Plan;
  #residents: Residents;
  #queue: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  /** @internal */
  static async start<Jobs>(options: SessionOptions, plan: Plan): Promise<Ranks<Jobs>> {
    return new Ranks(options, plan, await Residents.start(options, plan));
  }

  private constructor(options: SessionOptions, plan: Plan, residents: Residents) {
    this.#options = options;
    this.#plan = plan;
    this.#residents = residents;
  }

  get size(): number {
    return this.hosts.length;
  }

  /** Each rank's host. */
  get hosts(): readonly string[] {
    return this.#residents.session.hosts;
  }

  /** Calls an export of the module on every rank, once earlier jobs are done, and gives the results in rank order. */
  run<Name extends JobName<Jobs>>(
    name: Name,
    ...[input, options = {}]: RunArguments<Jobs[Name]>
  ): Promise<ResultOf<Jobs[Name]>[]> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      if (this.#closing) throw new TuttiError("ERR_TUTTI_CLOSED", "these ranks have been closed");
      signal?.throwIfAborted();
      // A job that is still queued leaves at once, and the ranks never hear of it.
      const leave = (): void => reject(signal!.reason);
      signal?.addEventListener("abort", leave);
      this.#queue = this.#queue
        .then(async () => {
          if (signal?.aborted) return;
          if (this.#residents.session.isOver) await this.#restart();
          signal?.removeEventListener("abort", leave);
          const results = await this.#residents.run(name, input, { timeout: this.#options.timeout, ...options });
          resolve(results as ResultOf<Jobs[Name]>[]);
        })
        .catch(reject);
    });
  }

  /** Waits for the queued jobs, then ends the ranks. It rejects if their collectives turn out not to have matched. */
  close(): Promise<void> {
    this.#closing ??= this.#queue.then(() => (this.#residents.session.isOver ? this.#gone() : this.#residents.close()));
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Whatever ended them was the failure of the job that ran at the time, if one did. */
  #gone(): Promise<void> {
    return this.#residents.session.done.catch(() => {});
  }

  async #restart(): Promise<void> {
    await this.#gone();
    this.#residents = await Residents.start(this.#options, this.#plan);
  }
}

/** Starts resident ranks, and settles when all have loaded the module. `Jobs` is `typeof import("./jobs.ts")`. */
export async function launch<Jobs = AnyJobs>(options: LaunchOptions): Promise<Ranks<Jobs>> {
  const { module } = options;
  checkOptions({ ...placementOptions, ...processOptions }, options);
  if (module === undefined) throw new InputError("launch() needs a module: the file that exports the jobs");
  const path = String(module).startsWith("file:") ? fileURLToPath(module) : String(module);
  const task = async (): Promise<Task> => ({
    kind: "resident",
    program: await prepareProgram(path),
    purpose: "launch",
  });
  return Ranks.start(options, { task });
}
