import type { Readable, Writable } from "node:stream";
import { encode, onMessages } from "../../src/control/channel.ts";
import { reportError } from "../../src/control/error-report.ts";
import {
  type FromAgent,
  HAS_CHANNEL,
  HEARTBEAT_MS,
  LAUNCHER_STDIN_FD,
  SILENT_BEATS_LIMIT,
  type Start,
  type Task,
  type ToAgent,
} from "../../src/control/protocol.ts";
import { ALONE } from "../../src/control/schedulers/detect.ts";
import { locateTask, locateWorkingFolder } from "./locate.ts";
import { RankProcess, type RankSetting } from "./rank-process.ts";
import { startWatchdog, type Watchdog } from "./watchdog.ts";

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

/** Starts, watches and ends the ranks of one host. It lives as long as its link to the launcher. */
export class Agent {
  readonly #output: Writable;
  readonly #silenceLimit: number;
  readonly #ranks = new Map<number, RankProcess>();
  #watchdog: Watchdog | undefined;
  #silentBeats = 0;
  #launcherWantsOutput = true;
  #suspended = false;
  #stopping = false;

  /** The end of the pipe tells when a launcher on this machine is gone. Its silence only says that it is busy. */
  constructor(input: Readable, output: Writable, launcherIsLocal: boolean) {
    this.#silenceLimit = launcherIsLocal ? Infinity : SILENT_BEATS_LIMIT;
    this.#output = output;
    onMessages<ToAgent>(input, (message) => this.#obey(message));
    input.on("data", () => {
      this.#silentBeats = 0;
    });
    const abandon = (): void => this.abandon();
    input.on("end", abandon).on("error", abandon);
    output.on("error", abandon).on("drain", () => this.#regulateOutput());
    setInterval(() => this.#beat(), HEARTBEAT_MS);
  }

  /** Nobody is listening any more, so the ranks are ended without a word. */
  abandon(): void {
    void this.#endRanks("SIGTERM").then(() => process.exit(1));
  }

  readonly #send = (message: FromAgent): void => {
    if (!this.#output.write(encode(message))) this.#regulateOutput();
  };

  #regulateOutput(): void {
    const flowing = this.#launcherWantsOutput && !this.#output.writableNeedDrain;
    for (const rank of this.#ranks.values()) rank.setFlowing(flowing);
  }

  #beat(): void {
    this.#send({ type: "heartbeat" });
    if (!this.#suspended && ++this.#silentBeats > this.#silenceLimit) this.abandon();
  }

  #obey(message: ToAgent): void {
    switch (message.type) {
      case "start":
        try {
          this.#start(message);
        } catch (error) {
          this.#send({ type: "cannotStart", error: reportError(error) });
        }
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
        else stdin?.write(bytes, (error) => error || this.#send({ type: "stdinTaken", length: bytes.length }));
        break;
      }
      case "outputFlow":
        this.#launcherWantsOutput = message.flowing;
        this.#regulateOutput();
        break;
      case "suspend":
        this.#suspended = message.suspended;
        this.#signalRanks(message.suspended ? "SIGSTOP" : "SIGCONT");
        break;
      case "stop":
        if (!message.signal) this.#watchdog?.noteSuccess();
        void this.#endRanks(message.signal ?? "SIGTERM").then(() => this.#output.write("", () => process.exit(0)));
        break;
    }
  }

  #start(start: Start): void {
    const { job, hosts, remote } = start;
    const env: NodeJS.ProcessEnv = { ...process.env, ...start.env };
    Object.assign(env, { TUTTI_JOB: job, TUTTI_SIZE: String(hosts.length), [ALONE]: "1", [HAS_CHANNEL]: "1" });
    const lateEnv = holdBackCertificates(start.task, env);
    const cwd = locateWorkingFolder(start);
    const task = locateTask(start);
    this.#watchdog = startWatchdog(job, env.TMPDIR);
    const network = { ...start.network, folder: this.#watchdog.folder };
    for (const rank of start.ranks) {
      const setting: RankSetting = {
        assignment: { rank, hosts, network, task, remote, lateEnv, recording: start.recording },
        env: { ...env, TUTTI_RANK: String(rank) },
        cwd,
        stdin: rank > 0 || !start.stdin ? "ignore" : remote ? "pipe" : LAUNCHER_STDIN_FD,
      };
      this.#ranks.set(rank, new RankProcess(setting, this.#send));
      // Starting many ranks on few cores can keep the timer from running for seconds.
      this.#send({ type: "heartbeat" });
    }
  }

  #signalRanks(signal: NodeJS.Signals): void {
    for (const rank of this.#ranks.values()) rank.signal(signal);
  }

  async #endRanks(signal: NodeJS.Signals): Promise<void> {
    if (!this.#stopping) {
      this.#stopping = true;
      this.#signalRanks(signal);
      setTimeout(() => this.#signalRanks("SIGKILL"), GRACE_MS);
    }
    await Promise.all([...this.#ranks.values()].map((rank) => rank.ended));
  }
}
