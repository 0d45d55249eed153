// The client side of PMI-1, the line protocol that Hydra and Slurm's pmi2 plug-in serve on an inherited socket.

import { fstatSync, readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { InputError, TuttiError } from "../errors.ts";
import { blockFor } from "../process.ts";

type Fields = Record<string, string>;

/** Ends a value that goes on under the next key. It is no letter of base64url. */
const CONTINUED = ".";

/**
 * An allgather of JSON values on PMI's store and barrier: `publish`, wait in either way, then `collect`.
 *
 * The server runs on this host and answers at once, so requests are synchronous. Only the barrier can take long.
 */
export class PmiClient {
  private readonly socket: Socket;
  private readonly chunk = Buffer.allocUnsafe(4096);
  private unread = "";
  private onLine: (() => void) | undefined;
  private readonly store: string;
  private readonly valueLimit: number;
  private round = 0;
  /** Whether `publish` has been called and `collect` has not. */
  inBarrier = false;

  constructor(
    private readonly fd: number,
    private readonly rank: number,
    private readonly size: number,
    onLost: () => void,
  ) {
    if (!isSocket(fd)) {
      throw new InputError(
        `The launcher's socket (PMI_FD=${fd}) did not reach this process: a wrapper such as npx, npm or tsx closed it. ` +
          "Start Node itself: `node program.js`, or `node --import tsx program.ts`.",
      );
    }
    this.socket = new Socket({ fd }).unref().setEncoding("latin1");
    this.socket.on("error", onLost).on("end", onLost);
    this.socket.on("data", (text: string) => {
      this.unread += text;
      if (this.hasLine()) this.onLine?.();
    });
    this.request("init pmi_version=1 pmi_subversion=1", "response_to_init");
    // The limit counts a terminating zero, and a whole line has to fit into 1,024 bytes in some servers.
    this.valueLimit = Math.min(Number(this.request("get_maxes", "maxes").vallen_max) - 2, 700);
    this.store = this.request("get_my_kvsname", "my_kvsname").kvsname!;
  }

  publish(value: unknown): void {
    this.round++;
    const text = Buffer.from(JSON.stringify([value])).toString("base64url");
    for (let part = 0, start = 0; start < text.length; part++, start += this.valueLimit) {
      const end = start + this.valueLimit;
      const piece = text.slice(start, end) + (end < text.length ? CONTINUED : "");
      this.request(`put ${this.place(this.rank, part)} value=${piece}`, "put_result");
    }
    this.send("barrier_in");
    this.inBarrier = true;
  }

  /** Keeps the process alive until all ranks have published. */
  async allPublished(): Promise<void> {
    this.socket.ref();
    await new Promise<void>((resolve) => {
      this.onLine = resolve;
    });
    this.socket.unref();
  }

  /** Every rank's value. Blocks until all have published. */
  collect<Value>(): Value[] {
    this.expect("barrier_out");
    this.inBarrier = false;
    return Array.from({ length: this.size }, (_, rank) => {
      let text = "";
      for (let part = 0; part === 0 || text.endsWith(CONTINUED); part++) {
        text += this.request(`get ${this.place(rank, part)}`, "get_result").value;
      }
      return JSON.parse(Buffer.from(text.replaceAll(CONTINUED, ""), "base64url").toString())[0];
    });
  }

  finalize(): void {
    this.request("finalize", "finalize_ack");
    this.socket.destroy();
  }

  /** Asks the launcher to kill every rank. */
  abort(status: number): void {
    this.send(`abort exitcode=${status}`);
  }

  private place(rank: number, part: number): string {
    return `kvsname=${this.store} key=tutti-${this.round}-${rank}-${part}`;
  }

  private request(command: string, answer: string): Fields {
    this.send(command);
    return this.expect(answer);
  }

  private send(command: string): void {
    writeSync(this.fd, `cmd=${command}\n`);
  }

  private expect(answer: string): Fields {
    const line = this.readLine();
    const fields: Fields = Object.fromEntries(line.split(" ").map((field) => field.split("=")));
    if (fields.cmd === answer && Number(fields.rc ?? 0) === 0) return fields;
    throw new TuttiError("ERR_TUTTI_PMI", `the launcher answered "${line}" where "cmd=${answer}" was due`);
  }

  private hasLine(): boolean {
    return this.unread.includes("\n");
  }

  private readLine(): string {
    for (let pause = 0.02; !this.hasLine(); pause = Math.min(2 * pause, 10)) {
      try {
        const bytes = readSync(this.fd, this.chunk);
        if (bytes === 0) throw new TuttiError("ERR_TUTTI_PMI", "the launcher has closed its connection");
        this.unread += this.chunk.toString("latin1", 0, bytes);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
        blockFor(pause);
      }
    }
    const [line] = this.unread.split("\n", 1);
    this.unread = this.unread.slice(line!.length + 1);
    return line!;
  }
}

function isSocket(fd: number): boolean {
  try {
    // After a plain stat of a socket, Node's `realpathSync` stops following links, and `require` with it.
    return fstatSync(fd, { bigint: true }).isSocket();
  } catch {
    return false;
  }
}
