import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { isInputError } from "../../src/control/error-report.ts";
import { InputError } from "../../src/control/errors.ts";
import { uniqueWord } from "../../src/control/process.ts";
import type { FromAgent, Order, Report, Start, Task, ToAgent } from "../../src/control/protocol.ts";
import { nameRanks } from "../../src/control/rank-report.ts";
import { refuseNestedLaunch } from "../../src/control/schedulers/detect.ts";
import { openCluster, type PlacedHost } from "../hosts/cluster.ts";
import { chosenNetwork } from "../network.ts";
import { shipmentOf } from "../program/program.ts";
import { type Connection, connectBeside, connectInside, connectRemote } from "./connection.ts";
import { Interruption, JobError } from "./job-error.ts";
import type { SessionOptions } from "./options.ts";
import { Output } from "./output.ts";
import type { Recording } from "./recording.ts";
import { Referee } from "./referee.ts";
import { StdinFeed } from "./stdin-feed.ts";

/** After a failure, a host that has not confirmed its end by then is left to its agent. */
const FAREWELL_MS = 2000;

export interface Plan {
  /** Called for each set of ranks, so that fresh ones get the program as it is now. */
  task(): Promise<Task>;
  /** The descriptor that rank 0 gets as its standard input. */
  readonly stdin?: number;
}

type Common = Omit<Start, "ranks" | "hosts" | "remote" | "mirror">;

function passedVariables(settings: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    settings.map((setting) => {
      const [, name, value = process.env[name]] = /^([^=]+)(?:=(.*))?$/s.exec(setting) ?? [];
      if (value === undefined) throw new InputError(`-x ${setting}: there is no such variable; write -x NAME=value`);
      return [name, value];
    }),
  );
}

/** A stack from another host names copies of the user's files, and the originals are what the user can open. */
function withOwnPaths(report: Report, mirror: string | undefined): Report {
  if (mirror === undefined || !("error" in report)) return report;
  return { ...report, error: { ...report.error, text: report.error.text.replaceAll(mirror, "") } };
}

/** One set of ranks, from their start until every host is clear of them. */
export class Session {
  /** Each rank's host. */
  readonly hosts: readonly string[];
  readonly referee: Referee;
  /** Settles when no process is left. It rejects with the first failure. */
  readonly done: Promise<void>;
  onReport: (rank: number, report: Report) => void = () => {};
  onExit: (rank: number) => void = () => {};

  readonly #connections = new Map<string, Connection>();
  readonly #output: Output;
  readonly #recording: Recording | undefined;
  #stdin: StdinFeed | undefined;
  #outcome: { readonly error?: unknown } | undefined;
  #farewell: NodeJS.Timeout | undefined;

  static async open(options: SessionOptions, plan: Plan): Promise<Session> {
    refuseNestedLaunch(process.env);
    options.signal?.throwIfAborted();
    const wantsRecord = options.profile || options.profileJson !== undefined || options.trace !== undefined;
    const recording = wantsRecord ? new (await import("./recording.ts")).Recording(options) : undefined;
    const settings = {
      type: "start",
      job: uniqueWord(),
      network: chosenNetwork(options),
      recording: recording?.level,
      env: passedVariables(options.env),
      cwd: resolve(options.wdir ?? "."),
      cwdRequired: options.wdir !== undefined,
      stdin: plan.stdin !== undefined,
    } as const;
    const task = await plan.task();
    const shipment = async (): Promise<ReturnType<typeof shipmentOf>> => shipmentOf(task.program);
    const placed = await openCluster({ ...options, dryRun: false }, { shipment, signal: options.signal });
    return new Session(placed, { ...settings, task }, options, recording, plan.stdin);
  }

  private constructor(
    placed: PlacedHost[],
    common: Common,
    options: SessionOptions,
    recording?: Recording,
    stdin?: number,
  ) {
    const hosts: string[] = [];
    for (const { name, ranks } of placed) for (const rank of ranks) hosts[rank] = name;
    this.hosts = hosts;
    this.#recording = recording;
    recording?.begin(hosts);
    this.referee = new Referee(hosts, {
      deliver: (ranks, order) => this.deliver(ranks, order),
      end: (error) => this.end(error),
    });
    const fail = (error: Error): void => this.referee.fail(error);

    // An agent inside the launcher saves a start of Node, but has to give each rank a session of its own. Linux may
    // schedule sessions as units, which slows ranks that share cores with each other or with ZeroMQ's threads.
    const eachHasCore = placed.length === 1 && hosts.length <= availableParallelism();
    const connectLocal = eachHasCore ? connectInside : connectBeside;
    const closings = placed.map(async (host) => {
      const { name, ranks, agent } = host;
      const hear = (message: FromAgent): void => this.#hear(host, message);
      const connection = agent ? connectRemote(agent, hear) : connectLocal(stdin, hear);
      this.#connections.set(name, connection);
      const env = agent ? common.env : { ...process.env, ...common.env };
      connection.send({ ...common, env, ranks, hosts, remote: agent !== undefined, mirror: agent?.mirror });
      if (agent && ranks[0] === 0 && stdin !== undefined) this.#stdin = new StdinFeed(stdin, connection, fail);
      const why = await connection.closed;
      const lost = `lost ${name}, which ran ${nameRanks(ranks)}: ${why}`;
      if (!this.#outcome) fail(new JobError("ERR_TUTTI_HOST_LOST", lost, { host: name }));
    });
    this.#output = new Output(hosts.length, options, {
      onFlow: (flowing) => this.tellAgents({ type: "outputFlow", flowing }),
      onError: fail,
    });

    const { signal } = options;
    const onAbort = (): void => this.end(signal!.reason);
    if (signal?.aborted) onAbort();
    signal?.addEventListener("abort", onAbort);
    this.done = Promise.all(closings).then(() => {
      signal?.removeEventListener("abort", onAbort);
      clearTimeout(this.#farewell);
      this.referee.dispose();
      this.#stdin?.close();
      this.#output.close();
      recording?.close();
      if (this.#outcome!.error !== undefined) throw this.#outcome!.error;
    });
  }

  get isOver(): boolean {
    return this.#outcome !== undefined;
  }

  deliver(ranks: readonly number[], order: Order): void {
    if (ranks.length === 1) this.#connections.get(this.hosts[ranks[0]])!.send({ type: "deliver", ranks, order });
    else this.tellAgents({ type: "deliver", ranks, order });
  }

  tellAgents(message: ToAgent): void {
    for (const connection of this.#connections.values()) connection.send(message);
  }

  /** Ends all ranks. Only the first call counts. */
  end(error?: unknown): void {
    if (this.#outcome) return;
    this.#outcome = { error };
    if (error === undefined) {
      this.tellAgents({ type: "stop" });
      return;
    }
    // Node ignores SIGPIPE.
    const signal = error instanceof Interruption && error.signal !== "SIGPIPE" ? error.signal : "SIGTERM";
    this.tellAgents({ type: "stop", signal });
    this.#farewell = setTimeout(() => {
      for (const connection of this.#connections.values()) connection.abandon();
    }, FAREWELL_MS);
  }

  #hear({ name, ranks, agent }: PlacedHost, message: FromAgent): void {
    // A rank's number goes into the names of files.
    if ("rank" in message && !ranks.includes(message.rank))
      throw new Error("it speaks for a rank that it does not run");
    if (message.type === "output") this.#output.add(message.rank, message.stream, message.bytes);
    if (message.type === "report") this.#recording?.hear(message.rank, message.report);
    if (this.#outcome) return;
    switch (message.type) {
      case "report": {
        const report = withOwnPaths(message.report, agent?.mirror);
        this.referee.hear(message.rank, report);
        this.onReport(message.rank, report);
        break;
      }
      case "ended":
        if (message.code === 0) this.onExit(message.rank);
        this.referee.ended(message.rank, message.code, message.signal);
        break;
      case "stdinTaken":
        this.#stdin!.taken(message.length);
        break;
      case "cannotStart": {
        const text = `cannot start ranks on ${name}: ${message.error.message}`;
        this.end(
          isInputError(message.error) ? new InputError(text) : new JobError("ERR_TUTTI_START", text, { host: name }),
        );
        break;
      }
    }
  }
}
