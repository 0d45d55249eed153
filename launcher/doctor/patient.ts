import { availableParallelism } from "node:os";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { Host } from "../hosts/hosts.ts";
import { runtimeFile } from "../paths.ts";
import type { RemoteHost } from "../remote/remote-host.ts";
import { commandShell } from "../remote/shell.ts";

export interface Vitals {
  readonly cores: number;
  readonly node: string;
  readonly version: string;
  readonly platform: string;
  /** From the first packet until Node ran. Absent for this machine. */
  readonly loginMs?: number;
  /** How far its clock is ahead of this machine's. */
  readonly clockMs: number;
}

export const PROBE = "doctor-probe";
/** Longer than the probe waits for a silent address. */
const ANSWER_MS = 20_000;

/** A host on which the probe runs. */
export class Patient {
  readonly #answers: AsyncIterator<string>;

  private constructor(
    readonly host: Host,
    readonly vitals: Vitals,
    private readonly input: Writable,
    output: Readable,
  ) {
    input.on("error", () => {});
    this.#answers = createInterface({ input: output })[Symbol.asyncIterator]();
  }

  static here(host: Host, signal: AbortSignal): Patient {
    const { execPath: node, version, platform, arch } = process;
    const { stdin, stdout } = commandShell([node, runtimeFile(PROBE)], signal);
    const vitals = { cores: availableParallelism(), node, version, platform: `${platform}-${arch}`, clockMs: 0 };
    return new Patient(host, vitals, stdin, stdout);
  }

  /** `everyoneReady` holds the probe back until the slowest host has its code, since a probe's life is short. */
  static async there(host: Host, remote: RemoteHost, everyoneReady: Promise<unknown>): Promise<Patient> {
    const start = performance.now();
    const { cores, node, version, platform } = await remote.facts;
    const loginMs = Math.round(performance.now() - start);
    await everyoneReady;
    const clockMs = Math.round(await remote.clockOffset());
    const { stream } = await remote.startAgent();
    return new Patient(host, { cores, node, version, platform, loginMs, clockMs }, stream, stream);
  }

  async ask<Answer>(question: unknown): Promise<Answer> {
    this.input.write(`${JSON.stringify(question)}\n`);
    const line = await Promise.race([this.#answers.next(), setTimeout(ANSWER_MS, undefined, { ref: false })]);
    if (line === undefined || line.done) throw new Error("it stopped answering during the check.");
    return JSON.parse(line.value);
  }
}
