// Watches over a rank that Hydra or srun has started, where there is no agent and no launcher of ours.
//
// The ranks take the census themselves, in rounds. A rank enters a round when it is idle, and goes on working if a
// frame wakes it meanwhile. The round closes once all have entered. All then read the same reports and so come to the
// same verdict. A job that never stands still never closes a round, and pays nothing.

import { writeSync } from "node:fs";
import { hostname, networkInterfaces } from "node:os";
import { Census, IDLE_REPORT_MS, type Verdict } from "../census.ts";
import { isInputError, onFatalError, reportError } from "../error-report.ts";
import { InputError } from "../errors.ts";
import { type NetworkSettings, parsePortRange } from "../network.ts";
import { blockFor } from "../process.ts";
import { describeFault, describeIdle, nameRank, stuckError } from "../rank-report.ts";
import type { IdleReport, Supervised, Supervisor } from "../supervisor.ts";
import { ALONE } from "./detect.ts";
import { PmiClient } from "./pmi.ts";

const SLOW_START_MS = 30_000;
const NEIGHBOUR_CHECK_MS = 1000;
/** Both launchers drop output that they have not forwarded when they are told to abort. */
const OUTPUT_GRACE_MS = 500;
/** How long the other ranks leave it to rank 0 to explain a verdict and abort. */
const SPOKESMAN_GRACE_MS = 5000;

interface Introduction {
  readonly host: string;
  /** Tells apart machines that have the same name. */
  readonly addresses: string;
  readonly pid: number;
}

interface Report extends IdleReport {
  /** It has called `process.exit(0)`, and takes no more frames. */
  readonly exited?: true;
}

export async function joinPmi(env: NodeJS.ProcessEnv): Promise<Supervisor> {
  const supervisor = new PmiSupervisor(env);
  // This rank's own children are no ranks.
  env[ALONE] = "1";
  await supervisor.meetOthers();
  return supervisor;
}

/** There is no command line of ours to carry the options. */
function networkFrom(env: NodeJS.ProcessEnv): NetworkSettings {
  const { TUTTI_TRANSPORT, TUTTI_INTERFACE, TUTTI_PORT_RANGE, TUTTI_PLAINTEXT } = env;
  const transport = TUTTI_TRANSPORT || "auto";
  if (transport !== "auto" && transport !== "zeromq") {
    throw new InputError(`TUTTI_TRANSPORT must be "auto" or "zeromq", not "${transport}"`);
  }
  return {
    transport,
    interfaces: TUTTI_INTERFACE ? TUTTI_INTERFACE.split(",") : undefined,
    portRange: TUTTI_PORT_RANGE ? parsePortRange(TUTTI_PORT_RANGE, "TUTTI_PORT_RANGE") : undefined,
    plaintext: TUTTI_PLAINTEXT === "1",
    unsupervised: true,
  };
}

class PmiSupervisor implements Supervisor {
  readonly rank: number;
  readonly network: NetworkSettings;
  hosts: string[];
  readonly #pmi: PmiClient;
  #census!: Census;
  #supervised: Supervised | undefined;
  /** How long to let the last frames travel before the next round, once all ranks have finished. */
  #pauseMs = 0;
  #neighbourCheck: NodeJS.Timeout | undefined;
  #over = false;

  constructor(env: NodeJS.ProcessEnv) {
    this.rank = Number(env.PMI_RANK);
    this.hosts = Array<string>(Number(env.PMI_SIZE)).fill(hostname());
    this.network = networkFrom(env);
    this.#pmi = new PmiClient(Number(env.PMI_FD), this.rank, this.hosts.length, () => process.exit(1));
    // Ahead of the transports, which must stay open for as long as this rank waits for the others.
    process.prependListener("exit", this.#onExit);
    onFatalError((error) => {
      if (isInputError(error)) this.#end(2, error.message);
      this.#end(1, `${this.#name} threw ${reportError(error).text}`);
    });
  }

  async meetOthers(): Promise<void> {
    const notice = `${this.#name} is still waiting for the other ranks to call init(). Has one of them ended?`;
    const slowStart = setTimeout(() => say(notice), SLOW_START_MS);
    const addresses = Object.values(networkInterfaces()).flatMap((list = []) =>
      list.filter(({ family }) => family === "IPv4").map(({ address }) => address),
    );
    const others = await this.exchange<Introduction>({
      host: hostname(),
      addresses: addresses.join(),
      pid: process.pid,
    });
    clearTimeout(slowStart);
    this.hosts = distinctHostNames(others);
    this.#census = new Census(this.hosts);
    this.#watchNeighbours(others);
  }

  async exchange<Card>(card: Card): Promise<Card[]> {
    this.#pmi.publish(card);
    await this.#pmi.allPublished();
    return this.#pmi.collect();
  }

  fail(error: Error): void {
    this.#end(isInputError(error) ? 2 : 1, describeFault(this.rank, this.hosts, error.message));
  }

  abort(code: number): never {
    this.#end(code, `${this.#name} called abort(${code})`);
  }

  supervise(rank: Supervised): void {
    this.#supervised = rank;
  }

  async idle(report: IdleReport): Promise<void> {
    if (this.#pmi.inBarrier || this.#over) return;
    this.#judge(await this.exchange(report));
    if (this.#over || !report.finished) return;
    // Waiting for the next call would delay the job's end by half a second.
    setTimeout(() => {
      const status = this.#supervised!.status();
      if (status.pending.length === 0) void this.idle({ finished: true, status });
    }, this.#pauseMs);
  }

  get #name(): string {
    return nameRank(this.rank, this.hosts);
  }

  #judge(reports: readonly Report[]): void {
    let verdict: Verdict | undefined;
    for (const [rank, report] of reports.entries()) {
      verdict = report.exited ? this.#census.exited(rank, report.status) : this.#census.idle(rank, report);
    }
    if (verdict?.kind === "finished") {
      this.#finalize();
    } else if (verdict !== undefined) {
      if (this.rank !== 0) blockFor(SPOKESMAN_GRACE_MS);
      this.#end(1, stuckError(verdict, reports.map(describeIdle), this.hosts).message);
    } else {
      const allFinished = reports.every(({ finished }) => finished);
      this.#pauseMs = allFinished ? Math.min(2 * this.#pauseMs + 1, IDLE_REPORT_MS) : 0;
      if (!reports[this.rank]!.finished) this.#announceEnded(reports);
    }
  }

  /** Lets a call that needs a finished rank fail at once. */
  #announceEnded(reports: readonly Report[]): void {
    for (const [rank, { finished, exited, status }] of reports.entries()) {
      if (!finished) continue;
      this.#supervised!.peerEnded(rank, status.sent[this.rank]!, exited && status.received[this.rank]);
    }
  }

  #finalize(): void {
    this.#supervised!.close();
    this.#over = true;
    clearInterval(this.#neighbourCheck);
    this.#pmi.finalize();
  }

  /** No round can close without this rank, so after `process.exit(0)` it stays until the job is over. */
  readonly #onExit = (status: number): void => {
    if (this.#over) return;
    if (status !== 0 || this.#supervised === undefined) {
      this.#end(status || 1, `${this.#name} exited with status ${status}${status === 0 ? " during init()" : ""}`);
    }
    const report: Report = { finished: true, exited: true, status: this.#supervised.status() };
    while (!this.#over) {
      blockFor(this.#pauseMs);
      if (!this.#pmi.inBarrier) this.#pmi.publish(report);
      this.#judge(this.#pmi.collect());
    }
  };

  /** By default srun lets the other ranks wait for ever when one is killed. Other hosts are watched by the transport. */
  #watchNeighbours(others: readonly Introduction[]): void {
    const isAlive = (rank: number): boolean => exists(others[rank]!.pid);
    // A rank in a container of its own cannot be seen to begin with.
    const neighbours = [...others.keys()].filter((rank) => this.hosts[rank] === this.hosts[this.rank] && isAlive(rank));
    let missing: number | undefined;
    this.#neighbourCheck = setInterval(() => {
      // One check later, since a neighbour may just have heard of the job's end before us.
      if (missing !== undefined) this.#end(1, `${nameRank(missing, this.hosts)} has died`);
      missing = neighbours.find((rank) => !isAlive(rank));
    }, NEIGHBOUR_CHECK_MS).unref();
  }

  #end(status: number, message: string): never {
    say(message);
    if (!this.#over) {
      this.#over = true;
      blockFor(OUTPUT_GRACE_MS);
      this.#pmi.abort(status);
    }
    process.exit(status);
  }
}

function say(message: string): void {
  writeSync(2, `tutti: ${message}\n`);
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Freshly installed machines are often all called `localhost`. The second of a name becomes `localhost#2`. */
function distinctHostNames(ranks: readonly Introduction[]): string[] {
  const machines = new Map<string, string[]>();
  return ranks.map(({ host, addresses }) => {
    const namesakes = machines.get(host) ?? [];
    if (!namesakes.includes(addresses)) machines.set(host, namesakes.concat(addresses));
    const place = machines.get(host)!.indexOf(addresses);
    return place === 0 ? host : `${host}#${place + 1}`;
  });
}
