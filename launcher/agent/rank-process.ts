import { type ChildProcess, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { encode, onMessages } from "../../src/control/channel.ts";
import { reportError } from "../../src/control/error-report.ts";
import { type Assignment, type FromAgent, ORDERS_FD, REPORTS_FD, type Report } from "../../src/control/protocol.ts";
import { runtimeFile } from "../paths.ts";

/** A child of the rank may hold its output open for ever, so the wait for the last of it is cut short. */
const LAST_OUTPUT_MS = 50;

export interface RankSetting {
  readonly assignment: Assignment;
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  readonly stdin: "ignore" | "pipe" | number;
}

function nodeArguments({ task }: Assignment): string[] {
  if (task.kind === "resident") return [runtimeFile("resident"), task.purpose];
  const { bundle, path } = task.program;
  // An import, even of nothing, makes Node ask the module hooks what the program is.
  const start = bundle ? [bundle] : ["--import=data:text/javascript,", path];
  return [`--require=${runtimeFile("preload")}`, ...start, ...task.args];
}

/** One rank, with all that it says passed on to the launcher. */
export class RankProcess {
  readonly ended: Promise<void>;
  readonly #child: ChildProcess;
  readonly #orders: Writable;
  #exited = false;

  constructor({ assignment, env, cwd, stdin }: RankSetting, send: (message: FromAgent) => void) {
    const { rank } = assignment;
    const child = spawn(process.execPath, nodeArguments(assignment), {
      env,
      cwd,
      stdio: [stdin, "pipe", "pipe", "pipe", "pipe"],
    });
    this.#child = child;
    this.#orders = child.stdio[ORDERS_FD] as Writable;
    // A rank may end at any time, and `ended` says so better than a failed write does.
    for (const stream of child.stdio) stream?.on("error", () => {});
    this.deliver(encode(assignment));
    onMessages<Report>(child.stdio[REPORTS_FD] as Readable, (report) => send({ type: "report", rank, report }));
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]!.on("data", (bytes: Buffer) => send({ type: "output", rank, stream, bytes }));
    }
    child.on("error", (error) => send({ type: "cannotStart", error: reportError(error) }));
    this.ended = new Promise<void>((resolve) => {
      child.on("close", resolve);
      child.on("exit", () => {
        this.setFlowing(true);
        this.#exited = true;
        // The immediate lets the loop read once more, however late the timer is.
        setTimeout(() => setImmediate(resolve), LAST_OUTPUT_MS);
      });
    }).then(() => send({ type: "ended", rank, code: child.exitCode, signal: child.signalCode }));
  }

  get stdin(): Writable | null {
    return this.#child.stdin;
  }

  deliver(frame: Uint8Array): void {
    this.#orders.write(frame);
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
}
