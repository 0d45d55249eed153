import { setMaxListeners } from "node:events";
import { split } from "shlex";
import { InputError, TuttiError } from "../../src/control/errors.ts";
import { type CargoRequest, packCargo } from "../remote/cargo.ts";
import { type RemoteAgent, RemoteHost } from "../remote/remote-host.ts";
import { type OpenShell, rshShells } from "../remote/shell.ts";
import { sshShells } from "../remote/ssh.ts";
import { currentAllocation, type Host } from "./hosts.ts";
import type { ClusterOptions } from "./options.ts";

export interface LoginRequest {
  readonly signal?: AbortSignal;
  /** Given if the hosts are to run agents. */
  readonly supply?: CargoRequest;
}

const PATIENCE_SECONDS = 12;
/** Under `--rsh`, somebody may be typing a password. */
const TYPED_LOGIN_SECONDS = 120;
/** After one host has failed, how long the others get to fail too, so that one report names them all. */
const GRACE_MS = 4000;

/** Connections to the remote hosts of a job, all opened at once. */
export class Logins {
  readonly #remotes: Map<Host, RemoteHost>;
  readonly #signal?: AbortSignal;
  readonly #cargo?: Promise<unknown>;
  readonly #abort = (): void => this.close();

  static async open(hosts: readonly Host[], options: ClusterOptions, request: LoginRequest): Promise<Logins> {
    const lifetime = new AbortController();
    setMaxListeners(0, lifetime.signal);
    const openShell = await chooseShells(options, lifetime.signal);
    request.signal?.throwIfAborted();
    return new Logins(hosts, options, request, openShell, lifetime);
  }

  private constructor(
    hosts: readonly Host[],
    options: ClusterOptions,
    { signal, supply }: LoginRequest,
    openShell: OpenShell,
    lifetime: AbortController,
  ) {
    const typed = options.rsh !== undefined && process.stderr.isTTY;
    const patienceSeconds = options.loginTimeout ?? PATIENCE_SECONDS;
    const loginSeconds = options.loginTimeout ?? (typed ? TYPED_LOGIN_SECONDS : PATIENCE_SECONDS);
    // A turn of the event loop lets the logins get under way first.
    const cargo = supply && new Promise(setImmediate).then(() => packCargo(supply));
    cargo?.catch(this.#abort);
    const settings = { ...options, openShell, loginSeconds, patienceSeconds, cargo };
    this.#remotes = new Map(hosts.map((host) => [host, new RemoteHost(host, settings)]));
    this.#cargo = cargo;
    this.#signal = signal;
    signal?.addEventListener("abort", this.#abort);
    let open = hosts.length;
    for (const remote of this.#remotes.values()) {
      remote.closed.addEventListener("abort", () => --open === 0 && lifetime.abort());
    }
  }

  get(host: Host): RemoteHost {
    return this.#remotes.get(host)!;
  }

  async cores(host: Host): Promise<number> {
    return (await this.get(host).facts.catch(() => this.#fail([...this.#remotes.keys()]))).cores;
  }

  /** Closes the other connections. No agent starts before all can, so none waits unwatched for a slow host. */
  async startAgents(hosts: readonly Host[]): Promise<Map<Host, RemoteAgent>> {
    for (const [host, remote] of this.#remotes) if (!hosts.includes(host)) remote.close();
    await this.#onEach(hosts, (remote) => remote.supply());
    const agents = await this.#onEach(hosts, (remote) => remote.startAgent());
    this.#signal?.removeEventListener("abort", this.#abort);
    return new Map(hosts.map((host, index) => [host, agents[index]]));
  }

  close(): void {
    this.#signal?.removeEventListener("abort", this.#abort);
    for (const remote of this.#remotes.values()) remote.close();
  }

  #onEach<Result>(hosts: readonly Host[], step: (remote: RemoteHost) => Promise<Result>): Promise<Result[]> {
    const steps = hosts.map((host) =>
      step(this.get(host)).catch((error) => {
        this.get(host).close(error);
        throw error;
      }),
    );
    return Promise.all(steps).catch(() => this.#fail(hosts));
  }

  async #fail(hosts: readonly Host[]): Promise<never> {
    let timer: NodeJS.Timeout | undefined;
    const grace = new Promise((resolve) => {
      timer = setTimeout(resolve, GRACE_MS);
    });
    await Promise.race([grace, Promise.allSettled(hosts.map((host) => this.get(host).facts))]);
    clearTimeout(timer);
    this.#signal?.throwIfAborted();
    // A program that does not compile is no host's fault.
    await this.#cargo;
    const failed = hosts.filter((host) => this.get(host).closed.aborted);
    const reasons: Error[] = failed.map((host) => this.get(host).closed.reason);
    const message = [...new Set(reasons.map((reason) => reason.message))]
      .map((text) => {
        const labels = failed.filter((_, index) => reasons[index].message === text).map((host) => host.label);
        return `cannot start on ${labels.join(", ")}: ${text}`;
      })
      .join("\n");
    const code = reasons[0] instanceof TuttiError ? reasons[0].code : "ERR_TUTTI_LOGIN";
    throw new TuttiError(code, message, { cause: reasons[0] });
  }
}

async function chooseShells({ rsh, sshConfig }: ClusterOptions, lifetime: AbortSignal): Promise<OpenShell> {
  if (rsh === undefined) return (await currentAllocation())?.openShell ?? sshShells(sshConfig, lifetime);
  return rshShells([...splitCommand(rsh), ...(sshConfig === undefined ? [] : ["-F", sshConfig])]);
}

function splitCommand(rsh: string): string[] {
  try {
    const words = split(rsh);
    if (words.length === 0) throw new Error("it is empty");
    return words;
  } catch (error) {
    throw new InputError(`--rsh needs a command, such as "ssh -q": ${(error as Error).message}`);
  }
}
