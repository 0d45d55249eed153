import { encode } from "../../src/control/channel.ts";
import { reportError } from "../../src/control/error-report.ts";
import { type FromAgent, HAS_CHANNEL, type Start, type Task, type ToAgent } from "../../src/control/protocol.ts";
import { ALONE } from "../../src/control/schedulers/detect.ts";
import { locateTask, locateWorkingFolder } from "./locate.ts";
import { RankProcess } from "./rank-process.ts";
import { Watchdog } from "./watchdog.ts";

/** How long a rank that handles the signal has before it is killed. */
const GRACE_MS = 300;

/** Given extra certificates, Node 20 reads all root certificates as it starts, which takes twice as long as the rest. */
function holdBackCertificates(task: Task, env: NodeJS.ProcessEnv): Start["env"] {
  const { NODE_EXTRA_CA_CERTS, NODE_OPTIONS } = env;
  const withoutTls = task.program?.withoutTls ?? (task.kind === "resident" && task.withoutTls);
  // NODE_OPTIONS may load code that nobody has looked at.
  if (!withoutTls || !NODE_EXTRA_CA_CERTS || NODE_OPTIONS) return {};
  delete env.NODE_EXTRA_CA_CERTS;
  return { NODE_EXTRA_CA_CERTS };
}

/** How an agent is joined to its launcher. */
export interface Uplink {
  send(message: FromAgent): void;
  /** Where rank 0 reads from: a descriptor, or a pipe that `stdin` messages fill. */
  readonly stdin: number | "pipe" | undefined;
  /**
   * For an agent that is a process of its own: the descriptor that leads to the launcher. The ranks are then in the
   * agent's process group, which is killed when the agent exits. Inside the launcher, each rank leads a group.
   */
  readonly descriptor?: number;
  /** Called once, when no rank is left. */
  onStopped(): void;
}

/** Starts, watches and ends the ranks of one host. */
export class Agent {
  readonly #uplink: Uplink;
  readonly #ranks = new Map<number, RankProcess>();
  readonly #isInLauncher: boolean;
  #watchdog: Watchdog | undefined;
  #launcherWantsOutput = true;
  #congested = false;
  #stopping = false;
  #succeeded = false;

  constructor(uplink: Uplink) {
    this.#uplink = uplink;
    this.#isInLauncher = uplink.descriptor === undefined;
  }

  obey(message: ToAgent): void {
    switch (message.type) {
      case "start":
        this.#start(message).catch((error) => this.#uplink.send({ type: "cannotStart", error: reportError(error) }));
        break;
      case "deliver": {
        const frame = encode(message.order);
        for (const rank of message.ranks) this.#ranks.get(rank)?.deliver(frame);
        break;
      }
      case "stdin": {
        const { bytes } = message;
        const stdin = this.#ranks.get(0)?.stdin;
        if (!bytes) stdin?.end();
        else stdin?.write(bytes, (error) => error || this.#uplink.send({ type: "stdinTaken", length: bytes.length }));
        break;
      }
      case "outputFlow":
        this.#launcherWantsOutput = message.flowing;
        this.#regulateOutput();
        break;
      case "suspend":
        this.#signalRanks(message.suspended ? "SIGSTOP" : "SIGCONT");
        break;
      case "stop":
        void this.#stop(message.signal);
        break;
    }
  }

  /** The ranks' output is held back while the way to the launcher is full. */
  setCongested(congested: boolean): void {
    this.#congested = congested;
    this.#regulateOutput();
  }

  #regulateOutput(): void {
    for (const rank of this.#ranks.values()) rank.setFlowing(this.#launcherWantsOutput && !this.#congested);
  }

  async #start(start: Start): Promise<void> {
    const { job, hosts, remote, recording } = start;
    const env: NodeJS.ProcessEnv = { ...process.env, ...start.env };
    Object.assign(env, { TUTTI_JOB: job, TUTTI_SIZE: String(hosts.length), [ALONE]: "1", [HAS_CHANNEL]: "1" });
    const lateEnv = holdBackCertificates(start.task, env);
    const cwd = locateWorkingFolder(start);
    const task = locateTask(start);
    for (const rank of start.ranks) {
      const stdin = (rank === 0 && start.stdin ? this.#uplink.stdin : undefined) ?? "ignore";
      const setting = {
        rank,
        task,
        env: { ...env, TUTTI_RANK: String(rank) },
        cwd,
        stdin,
        leadsGroup: this.#isInLauncher,
      } as const;
      this.#ranks.set(rank, new RankProcess(setting, this.#uplink.send, this.#updateWatchdog));
      // Starting many ranks on few cores takes seconds, and heartbeats must go on meanwhile.
      await new Promise(setImmediate);
      if (this.#stopping) return;
    }
    // The watchdog starts while the ranks do. A rank runs nothing before its assignment, and exits if none can come.
    this.#watchdog = new Watchdog({ job, temporaryFolder: env.TMPDIR, link: this.#uplink.descriptor });
    this.#updateWatchdog();
    const network = { ...start.network, folder: this.#watchdog.folder };
    for (const [rank, child] of this.#ranks) child.assign({ rank, hosts, network, task, remote, lateEnv, recording });
  }

  /** The number of a group that has ended may be given to a stranger. */
  readonly #updateWatchdog = (): void => {
    const groups = this.#isInLauncher ? [...this.#ranks.values()].flatMap(({ group }) => group ?? []) : [process.pid];
    this.#watchdog?.update(groups, this.#succeeded);
  };

  #signalRanks(signal: NodeJS.Signals): void {
    for (const rank of this.#ranks.values()) rank.signal(signal);
  }

  async #stop(signal: NodeJS.Signals | undefined): Promise<void> {
    if (this.#stopping) return;
    this.#stopping = true;
    this.#signalRanks(signal ?? "SIGTERM");
    const grace = setTimeout(() => this.#signalRanks("SIGKILL"), GRACE_MS);
    await Promise.all([...this.#ranks.values()].map((rank) => rank.ended));
    clearTimeout(grace);
    this.#succeeded = signal === undefined;
    this.#updateWatchdog();
    if (this.#isInLauncher) await this.#watchdog?.clear();
    this.#uplink.onStopped();
  }
}
