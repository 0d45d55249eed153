import { type ChildProcess, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { encode, onMessages } from "../../src/control/channel.ts";
import { reportError } from "../../src/control/error-report.ts";
import {
  type Assignment,
  type FromAgent,
  ORDERS_FD,
  REPORTS_FD,
  type Report,
  type Task,
} from "../../src/control/protocol.ts";
import { runtimeFile } from "../paths.ts";

/** A child of the rank may hold its output open for ever, so the wait for the last of it is cut short. */
const LAST_OUTPUT_MS = 50;

export interface RankSetting {
  readonly rank: number;
  readonly task: Task;
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  readonly stdin: "ignore" | "pipe" | number;
  /** It starts a session and a process group, which ends with it. */
  readonly leadsGroup: boolean;
}

function nodeArguments(task: Task): string[] {
  if (task.kind === "resident") return [runtimeFile("resident"), task.purpose];
  const { bundle, path } = task.program;
  // An import, even of nothing, makes Node ask the module hooks what the program is.
  const start = bundle ? [bundle] : ["--import=data:text/javascript,", path];
  return [`--require=${runtimeFile("preload")}`, ...start, ...task.args];
}

/** One rank, with all that it says passed on to the launcher. */
export class RankProcess {
  readonly ended: Promise<void>;
  /** The group that it leads, until that has ended. */
  group: number | undefined;
  readonly #child: ChildProcess;
  readonly #orders: Writable;
  #assigned = false;
  #exited = false;

  constructor(
    { rank, task, env, cwd, stdin, leadsGroup }: RankSetting,
    send: (message: FromAgent) => void,
    onGone: () => void,
  ) {
    const child = spawn(process.execPath, nodeArguments(task), {
      detached: leadsGroup,
      env,
      cwd,
      stdio: [stdin, "pipe", "pipe", "pipe", "pipe"],
    });
    child.on("error", (error) => send({ type: "cannotStart", error: reportError(error) }));
    this.#child = child;
    this.group = leadsGroup ? child.pid : undefined;
    this.#orders = child.stdio[ORDERS_FD] as Writable;
    // A rank may end at any time, and `ended` says so better than a failed write does.
    for (const stream of child.stdio) stream?.on("error", () => {});
    const reports = child.stdio[REPORTS_FD] as Readable;
    onMessages<Report>(reports, (report) => send({ type: "report", rank, report }));
    reports.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "ERR_TUTTI_DAMAGED") return;
      send({ type: "report", rank, report: { type: "fault", error: reportError(error) } });
    });
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]!.on("data", (bytes: Buffer) => send({ type: "output", rank, stream, bytes }));
    }
    this.ended = new Promise<void>((resolve) => {
      child.on("close", resolve);
      child.on("exit", () => {
        this.setFlowing(true);
        this.#exited = true;
        // The immediate lets the loop read once more, however late the timer is.
        setTimeout(() => setImmediate(resolve), LAST_OUTPUT_MS).unref();
      });
    }).then(() => {
      this.#endGroup();
      onGone();
      for (const stream of child.stdio) stream?.destroy();
      send({ type: "ended", rank, code: child.exitCode, signal: child.signalCode });
    });
  }

  get stdin(): Writable | null {
    return this.#child.stdin;
  }

  /** The first thing that the rank reads. */
  assign(assignment: Assignment): void {
    this.#orders.write(encode(assignment));
    this.#assigned = true;
  }

  deliver(frame: Uint8Array): void {
    if (this.#assigned) this.#orders.write(frame);
  }

  setFlowing(flowing: boolean): void {
    if (this.#exited) return;
    for (const stream of [this.#child.stdout!, this.#child.stderr!]) {
      if (flowing) stream.resume();
      else stream.pause();
    }
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  #endGroup(): void {
    try {
      if (this.group !== undefined) process.kill(-this.group, "SIGKILL");
    } catch {
      // The rank has left no children.
    }
    this.group = undefined;
  }
}
