// The launcher's half of starting an agent on another host. The other half is starter.ts.
import { Duplex } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { TuttiError } from "../../src/control/errors.ts";
import type { Cargo } from "./cargo.ts";
import type { Login, OpenShell, Shell } from "./shell.ts";
import { type RemotePaths, startScript } from "./start-script.ts";
import type { FrameKind, HostFacts, Report } from "./starter.ts";

/** `dist/agent.cjs`, running on another host. */
export interface RemoteAgent {
  /** Its standard input and output, with nothing ahead of its first byte. Destroying it frees the connection. */
  readonly stream: Duplex;
  /** The folder there that mirrors the shipment: the file `/a/b.ts` is at `mirror + "/a/b.ts"`. */
  readonly mirror?: string;
  /** What the connection has printed on its standard error, to explain an early end. */
  diagnostics(): string;
}

export interface RemoteSettings extends RemotePaths {
  readonly openShell: OpenShell;
  /** How long a host may stay silent during the login, and from then until its agent runs. */
  readonly loginSeconds: number;
  readonly patienceSeconds: number;
  /** Without it, a host can be asked for its facts and no more. */
  readonly cargo?: Promise<Cargo>;
}

const MARKER = "tutti-starter:";
const KEPT_OUTPUT = 2000;

export class RemoteHost {
  /** Settles once Node runs on the host. */
  readonly facts: Promise<HostFacts>;
  /** Aborts when the connection is dropped. If that was not asked for, its reason says what went wrong. */
  readonly closed: AbortSignal;
  readonly #closer = new AbortController();
  readonly #watch: NodeJS.Timeout;
  #shell?: Shell;
  #stage: "login" | "supply" | "start" = "login";
  #missing: readonly string[] = [];
  #awaited?: { readonly type: Report["type"]; readonly take: (report: Report) => void };
  #silentSeconds = 0;
  #unread: Buffer = Buffer.alloc(0);
  #printed = "";
  #agentStream?: Duplex;

  constructor(
    login: Login,
    private readonly settings: RemoteSettings,
  ) {
    this.closed = this.#closer.signal;
    // Counting ticks instead of reading the clock keeps a stall of this process from being blamed on the host.
    this.#watch = setInterval(() => {
      const limit = this.#stage === "login" ? settings.loginSeconds : settings.patienceSeconds;
      if (++this.#silentSeconds >= limit) this.close(this.#silence());
      else if (this.#stage === "supply") this.#send("p");
    }, 1000);
    this.facts = this.#whileOpen(this.#meet(login));
    this.facts.catch((error) => this.close(error));
  }

  /** Sends what the host's cache lacks. */
  async supply(): Promise<void> {
    await this.facts;
    const { parcels } = (await this.settings.cargo)!;
    for (const parcel of parcels.filter(({ hash }) => this.#missing.includes(hash))) {
      const stored = this.#next("stored");
      for await (const batch of parcel.batches()) await this.#whileOpen(this.#send("b", batch));
      await this.#whileOpen(stored);
    }
  }

  /** From here on the agent's own protocol watches the link. */
  async startAgent(): Promise<RemoteAgent> {
    const [{ cache }, cargo] = await Promise.all([this.facts, this.settings.cargo]);
    this.#stage = "start";
    this.#send("g");
    await this.#whileOpen(this.#next("started"));
    return {
      stream: this.#agentStream!,
      mirror: cargo?.mirror && `${cache}/${cargo.mirror}`,
      diagnostics: () => this.#printed.trim(),
    };
  }

  /** By how many milliseconds the host's clock is ahead of this machine's. */
  async clockOffset(): Promise<number> {
    await this.facts;
    const sent = Date.now();
    this.#send("p");
    const { time } = await this.#whileOpen(this.#next("alive"));
    return time - (sent + Date.now()) / 2;
  }

  close(reason?: Error): void {
    clearInterval(this.#watch);
    this.#closer.abort(reason);
  }

  async #meet(login: Login): Promise<HostFacts> {
    const shell = await this.settings.openShell(login, this.closed);
    this.#shell = shell;
    this.#silentSeconds = 0;
    shell.stdin.on("error", () => {});
    shell.stderr.on("data", (chunk) => this.#keep(String(chunk)));
    shell.stdout.on("data", (chunk) => this.#receive(chunk));
    shell.stdout.on("end", () => this.#hangUp(shell));
    const cargo = await this.settings.cargo;
    const parcels = cargo?.parcels.map(({ hash }) => hash) ?? [];
    const orders = { marker: MARKER, parcels, agent: cargo?.agent, patienceSeconds: this.settings.patienceSeconds };
    // Nothing may follow the script until the starter has spoken, or the shell would read it too.
    shell.stdin.write(startScript(orders, this.settings));
    const { facts, missing } = await this.#next("hello");
    this.#missing = missing;
    this.#stage = "supply";
    return facts;
  }

  #receive(chunk: Buffer): void {
    this.#silentSeconds = 0;
    this.#unread = this.#unread.length === 0 ? chunk : Buffer.concat([this.#unread, chunk]);
    while (this.#agentStream === undefined) {
      const end = this.#unread.indexOf("\n");
      if (end < 0) return;
      const line = this.#unread.toString("utf8", 0, end);
      this.#unread = this.#unread.subarray(end + 1);
      if (line.startsWith(MARKER)) this.#take(JSON.parse(line.slice(MARKER.length)));
      else if (line !== "" && this.#stage === "login") this.#keep(`${line}\n`);
    }
    const forAgent = this.#unread;
    this.#unread = forAgent.subarray(forAgent.length);
    if (forAgent.length > 0 && !this.#agentStream.push(forAgent)) this.#shell!.stdout.pause();
  }

  #take(report: Report): void {
    if (report.type === "no-node") this.close(this.#noNode(report.detail));
    if (report.type === "no-cache") this.close(noCache(report.detail));
    if (report.type === "started") this.#handOver(this.#shell!);
    if (report.type === this.#awaited?.type) this.#awaited.take(report);
  }

  #handOver({ stdin, stdout }: Shell): void {
    clearInterval(this.#watch);
    // The greetings of the login explain nothing that happens from now on.
    this.#printed = "";
    this.#agentStream = new Duplex({
      read: () => stdout.resume(),
      writev: (chunks, done) => stdin.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), () => done()),
      write: (chunk, _, done) => stdin.write(chunk, () => done()),
      final: (done) => {
        stdin.end();
        done();
      },
      destroy: (error, done) => {
        this.close();
        done(error);
      },
    });
  }

  async #hangUp(shell: Shell): Promise<void> {
    // The exit status and the last words on stderr come just after the end of stdout, or never.
    const how = await Promise.race([shell.ended, setTimeout(200, "the connection closed", { ref: false })]);
    if (this.#agentStream !== undefined) {
      this.#keep(`\n${how}`);
      this.#agentStream.push(null);
    } else this.close(this.#fault(`${how} before Tutti could start there.`));
  }

  #send(kind: FrameKind, body: Buffer = Buffer.alloc(0)): Promise<unknown> {
    const head = Buffer.alloc(5, kind);
    head.writeUInt32LE(body.length, 1);
    this.#shell!.stdin.write(head);
    return new Promise((resolve) => (body.length === 0 ? resolve(undefined) : this.#shell!.stdin.write(body, resolve)));
  }

  #next<Type extends Report["type"]>(type: Type): Promise<Report & { type: Type }> {
    return new Promise((resolve) => {
      this.#awaited = { type, take: resolve as (report: Report) => void };
    });
  }

  #whileOpen<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const stop = (): void => reject(this.closed.reason);
      if (this.closed.aborted) stop();
      this.closed.addEventListener("abort", stop);
      work.then(resolve, reject).finally(() => this.closed.removeEventListener("abort", stop));
    });
  }

  #keep(text: string): void {
    this.#printed = (this.#printed + text).slice(-KEPT_OUTPUT);
  }

  #fault(message: string): TuttiError {
    const printed = this.#printed.trim().replace(/^/gm, "  ");
    return new TuttiError("ERR_TUTTI_LOGIN", printed.trim() ? `${message} It printed:\n${printed}` : message);
  }

  #silence(): TuttiError {
    const stage = this.#stage === "login" ? "to the login" : "while the job was starting";
    return this.#fault(`no answer ${stage} for ${this.#silentSeconds} s.
Check that it is switched on and connected, and that no firewall drops ssh. For a slow host, raise --login-timeout.`);
  }

  #noNode(oldVersion: string): TuttiError {
    const { remoteNode } = this.settings;
    const found = oldVersion ? `its Node is ${oldVersion}` : `${remoteNode ?? "Node"} was not found`;
    const mend =
      "Install Node there (20.19 or a later 20, or 22.12 or later), or say where it is with --remote-node PATH.";
    return new TuttiError("ERR_TUTTI_NO_NODE", `${found}. ${mend}`);
  }
}

function noCache(detail: string): TuttiError {
  const mend = "Make room there, or name another folder with --remote-cache DIR.";
  return new TuttiError("ERR_TUTTI_SHIPPING", `it cannot store the job's code (${detail}). ${mend}`);
}
