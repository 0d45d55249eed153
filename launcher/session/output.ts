import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../src/control/errors.ts";
import type { StreamName } from "../../src/control/protocol.ts";
import { Interruption, JobError } from "./job-error.ts";
import type { SessionOptions } from "./options.ts";

const NEWLINE = 0x0a;
/** A longer line is passed on in pieces. */
const LONGEST_LINE = 16 * 2 ** 20;
/** On a terminal, a prompt or a progress bar shows after this long, though its line is not whole. */
const PROMPT_DELAY_MS = 100;

interface Unfinished {
  chunks: Uint8Array[];
  length: number;
  timer?: NodeJS.Timeout;
}

/** Merges what the ranks write to one stream, so that no line holds text of two of them. */
class LineMerger {
  readonly #unfinished = new Map<number, Unfinished>();
  /** The rank whose line the stream is in the middle of. */
  #midLine: number | undefined;

  constructor(
    private readonly write: (bytes: Uint8Array) => void,
    private readonly style: { readonly tagged: boolean; readonly terminal: boolean; readonly alone: boolean },
  ) {}

  add(rank: number, bytes: Uint8Array): void {
    const whole = this.style.alone ? bytes.length : bytes.lastIndexOf(NEWLINE) + 1;
    if (whole > 0) this.flush(rank, bytes.subarray(0, whole));
    if (whole === bytes.length) return;
    const line = this.#unfinished.get(rank) ?? { chunks: [], length: 0 };
    this.#unfinished.set(rank, line);
    line.chunks.push(bytes.subarray(whole));
    line.length += bytes.length - whole;
    if (line.length > LONGEST_LINE) this.flush(rank);
    else if (this.style.terminal) line.timer ??= setTimeout(() => this.flush(rank), PROMPT_DELAY_MS);
  }

  flush(rank: number, ...ending: Uint8Array[]): void {
    const line = this.#unfinished.get(rank);
    this.#unfinished.delete(rank);
    clearTimeout(line?.timer);
    const chunks = [...(line?.chunks ?? []), ...ending];
    if (chunks.length === 0) return;
    if (this.#midLine !== rank) this.endLine();
    const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    this.write(this.style.tagged ? this.#tag(rank, bytes) : bytes);
    this.#midLine = bytes.at(-1) === NEWLINE ? undefined : rank;
  }

  flushAll(): void {
    for (const rank of this.#unfinished.keys()) this.flush(rank);
  }

  endLine(): void {
    if (this.#midLine !== undefined) this.write(Uint8Array.of(NEWLINE));
    this.#midLine = undefined;
  }

  // Latin-1 maps bytes to characters one to one, so any encoding comes through unchanged.
  #tag(rank: number, bytes: Uint8Array): Uint8Array {
    const tag = `[${rank}] `;
    const text = Buffer.from(bytes)
      .toString("latin1")
      .replace(/\n(?!$)/g, `\n${tag}`);
    return Buffer.from(this.#midLine === rank ? text : tag + text, "latin1");
  }
}

export interface OutputEvents {
  /** Whether the streams can take more. */
  onFlow(flowing: boolean): void;
  onError(error: Error): void;
}

/** Where the ranks' output goes: two merged streams, and with `outputDir` two files for each rank. */
export class Output {
  readonly #mergers: Record<StreamName, LineMerger>;
  readonly #folder: string | undefined;
  readonly #events: OutputEvents;
  readonly #cleanUps: (() => void)[] = [];
  readonly #full = new Set<StreamName>();

  constructor(size: number, options: SessionOptions, events: OutputEvents) {
    this.#folder = options.outputDir;
    this.#events = events;
    const merger = (name: StreamName): LineMerger => {
      const stream = options[name] ?? process[name];
      const terminal = Boolean((stream as NodeJS.WriteStream).isTTY);
      return new LineMerger(this.#writerTo(name, stream), { tagged: !!options.tagOutput, terminal, alone: size === 1 });
    };
    this.#mergers = { stdout: merger("stdout"), stderr: merger("stderr") };
    this.#inFolder((folder) => {
      mkdirSync(folder, { recursive: true });
      for (let rank = 0; rank < size; rank++) {
        for (const name of ["stdout", "stderr"] as const) writeFileSync(logPath(folder, rank, name), "");
      }
    });
  }

  add(rank: number, name: StreamName, bytes: Uint8Array): void {
    this.#mergers[name].add(rank, bytes);
    this.#inFolder((folder) => appendFileSync(logPath(folder, rank, name), bytes));
  }

  close(): void {
    this.#mergers.stdout.flushAll();
    this.#mergers.stderr.flushAll();
    // A failure report may follow.
    this.#mergers.stderr.endLine();
    for (const cleanUp of this.#cleanUps) cleanUp();
  }

  #inFolder(action: (folder: string) => void): void {
    if (this.#folder === undefined) return;
    try {
      action(this.#folder);
    } catch (error) {
      this.#events.onError(new InputError(`cannot keep output in ${this.#folder}: ${(error as Error).message}`));
    }
  }

  #writerTo(name: StreamName, stream: NodeJS.WritableStream): (bytes: Uint8Array) => void {
    let broken = false;
    const onDrain = (): void => {
      if (this.#full.delete(name) && this.#full.size === 0) this.#events.onFlow(true);
    };
    const onError = (error: NodeJS.ErrnoException): void => {
      broken = true;
      const unwritable = new JobError("ERR_TUTTI_OUTPUT", `cannot write to ${name}: ${error.message}`);
      this.#events.onError(error.code === "EPIPE" ? new Interruption("SIGPIPE") : unwritable);
    };
    stream.on("drain", onDrain).on("error", onError);
    this.#cleanUps.push(() => stream.off("drain", onDrain).off("error", onError));
    return (bytes) => {
      if (broken || stream.write(bytes) || this.#full.has(name)) return;
      this.#full.add(name);
      this.#events.onFlow(false);
    };
  }
}

function logPath(folder: string, rank: number, name: StreamName): string {
  return join(folder, `rank-${rank}.${name}`);
}
