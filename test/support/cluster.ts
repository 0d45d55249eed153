// A cluster on one Linux machine: a `desk`, where commands are typed, and hosts `pc1` to `pcN`, joined by a switch
// that leads nowhere else. Each machine has its own network, name, processes, home, /dev/shm and OpenSSH server.
// Nothing outside the namespaces is changed, and they end with the process that made them, however it ends.
import { type ChildProcess, type ChildProcessWithoutNullStreams, execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { LOGIN_PATH, makeKey, SSHD_SETTINGS, whyNoSshd } from "./sshd.ts";

export interface ClusterOptions {
  hosts: number;
  /** Limits each link in each direction, in tc's notation: `1gbit`. */
  rate?: string;
  /** Lets the hosts see the checkout and the temporary folder, as on NFS. By default only the desk does. */
  sharedFiles?: boolean;
  /** Leaves out two traps that every machine has by default: the same `docker0`, and its own name at 127.0.1.1. */
  tidy?: boolean;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const BOOT = fileURLToPath(new URL("cluster-machine.sh", import.meta.url));
/** Each machine's home, as its own processes see it. */
export const HOME = "/run/home";

/** Why the test cluster cannot run here, or `undefined` if it can. */
export function whyNoCluster() {
  if (process.getuid?.() !== 0) return "the test cluster needs root";
  const probe = spawnSync("unshare", ["--net", "--mount", "ip", "link", "add", "type", "veth"]);
  if (probe.status !== 0) return "the test cluster needs network namespaces and iproute2";
  return whyNoSshd();
}

export class TestCluster {
  readonly hosts: string[];
  /** A scratch folder that the desk sees and, unless files are shared, the hosts do not. Commands start in it. */
  readonly folder = fs.mkdtempSync(join(tmpdir(), "tutti-cluster-"));
  readonly #machines: string[];
  /** The process that holds each machine's namespaces, and the switch's. */
  readonly #holders = new Map<string, ChildProcess>();

  private constructor(private readonly options: ClusterOptions) {
    this.hosts = Array.from({ length: options.hosts }, (_, index) => `pc${index + 1}`);
    this.#machines = [...this.hosts, "desk"];
  }

  static async start(options: ClusterOptions) {
    const cluster = new TestCluster(options);
    try {
      cluster.#writeFiles();
      await cluster.#hold("switch", ["--net", "sh", "-c", "echo up; read line"]);
      await cluster.#ip("switch", ["link add switch type bridge", "link set switch up"]);
      await Promise.all(cluster.#machines.map((machine) => cluster.#boot(machine)));
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  address(machine: string) {
    return `10.77.0.${this.#machines.indexOf(machine) + 1}`;
  }

  /** A machine's home, as the test sees it. */
  home(machine: string) {
    return join(this.folder, ".machines", machine);
  }

  /** The words that, put before a command, run it on a machine. */
  enter(machine: string, cwd = machine === "desk" || this.options.sharedFiles ? this.folder : HOME) {
    const { pid } = this.#holders.get(machine)!;
    const spaces = ["--net", "--mount", "--uts", "--ipc", `--pid=/proc/${pid}/ns/pid_for_children`];
    return ["nsenter", `--target=${pid}`, ...spaces, "env", `--chdir=${cwd}`];
  }

  /** Signals to the child do not reach the command: take its id from `processes()`. */
  spawn(machine: string, command: string[], { cwd, env }: RunOptions = {}): ChildProcessWithoutNullStreams {
    const [program, ...words] = [...this.enter(machine, cwd), ...command];
    return spawn(program, words, { env: { PATH: process.env.PATH, HOME, USER: "root", ...env } });
  }

  async run(machine: string, command: string[], options: RunOptions = {}) {
    const child = this.spawn(machine, command, options);
    child.stdin.on("error", () => {}).end(options.input);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { status: status as number | null, stdout, stderr };
  }

  /** What runs on a machine, but for its first process and sshd. The ids are those that `process.kill` takes. */
  processes(machine: string) {
    const space = fs.readlinkSync(`/proc/${this.#holders.get(machine)!.pid}/ns/pid_for_children`);
    return fs.readdirSync("/proc").flatMap((pid) => {
      try {
        if (!/^\d+$/.test(pid) || fs.readlinkSync(`/proc/${pid}/ns/pid`) !== space) return [];
        const command = fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
        const belongsToMachine = command === "" || command.includes(BOOT) || command.startsWith("sshd");
        return belongsToMachine ? [] : [{ pid: Number(pid), command }];
      } catch {
        return []; // It ended meanwhile.
      }
    });
  }

  /** Makes a machine's packets vanish at the switch. Neither side is told. */
  cut(machine: string) {
    return this.#ip("switch", [`link set ${machine} nomaster`]);
  }

  /** Keeps these machines from reaching each other, while they still reach the rest. */
  separate(...machines: string[]) {
    const isolations = machines.map((machine) => `link set ${machine} type bridge_slave isolated on`);
    return this.#ip("switch", isolations);
  }

  /** Undoes `cut` and `separate`, by default for all machines. */
  async mend(...machines: string[]) {
    const ports = machines.length > 0 ? machines : this.#machines.filter((machine) => this.#holders.has(machine));
    const replug = ports.flatMap((port) => [`link set ${port} nomaster`, `link set ${port} master switch`]);
    await this.#ip("switch", replug);
    await Promise.all([...this.#holders.keys()].map((other) => this.#ip(other, ["neighbour flush all"])));
  }

  /** Pulls a machine's plug, for good: its processes end and no goodbye leaves it. */
  async powerOff(machine: string) {
    await this.cut(machine);
    await this.#release(machine);
  }

  async stop() {
    await Promise.all([...this.#holders.keys()].map((name) => this.#release(name)));
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  #writeFiles() {
    const folder = join(this.folder, ".machines");
    const write = (name: string, lines: string[]) => fs.writeFileSync(join(folder, name), `${lines.join("\n")}\n`);
    fs.mkdirSync(folder);
    const hostKey = makeKey(join(folder, "host_key"));
    const userKey = makeKey(join(folder, "user_key"));
    const users = fs.readFileSync("/etc/passwd", "utf8").trim().split("\n");
    write("passwd", [`root:x:0:0:root:${HOME}:/bin/bash`, ...users.filter((line) => !line.startsWith("root:"))]);
    write("sshd_config", [...SSHD_SETTINGS, "HostKey /run/host_key", `SetEnv PATH=${LOGIN_PATH}`]);
    for (const machine of this.#machines) {
      fs.mkdirSync(join(folder, machine, ".ssh"), { recursive: true });
      fs.copyFileSync(join(folder, "user_key"), join(folder, machine, ".ssh/id_ed25519"));
      write(`${machine}/.ssh/authorized_keys`, [userKey]);
      const knownHosts = this.#machines.map((other) => `${other},${this.address(other)} ${hostKey}`);
      write(`${machine}/.ssh/known_hosts`, knownHosts);
      const addressOf = (other: string) =>
        other === machine && !this.options.tidy ? "127.0.1.1" : this.address(other);
      const names = this.#machines.map((other) => `${addressOf(other)} ${other}`);
      write(`${machine}.hosts`, ["127.0.0.1 localhost", ...names]);
    }
  }

  async #boot(machine: string) {
    const { rate, sharedFiles, tidy } = this.options;
    const secrets = [CHECKOUT, join(CHECKOUT, "node_modules"), tmpdir()].map((path) => fs.realpathSync(path));
    const hidden = machine === "desk" || sharedFiles ? [] : secrets;
    const spaces = ["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const pid = await this.#hold(machine, [
      ...spaces,
      "bash",
      BOOT,
      machine,
      join(this.home(machine), ".."),
      ...hidden,
    ]);
    // Made first, so that it comes before the real interface in every list.
    const docker = [
      "link add docker0 type veth peer name container",
      "address add 172.17.0.1/16 dev docker0",
      "link set container addrgenmode none up",
      "link set docker0 up",
    ];
    await this.#ip(machine, ["link set lo up", ...(tidy ? [] : docker)]);
    await this.#ip("switch", [
      `link add ${machine} type veth peer name eth0 netns ${pid}`,
      `link set ${machine} master switch up`,
    ]);
    await this.#ip(machine, [`address add ${this.address(machine)}/24 dev eth0`, "link set eth0 up"]);
    // The kernel may take a second to call a link running, and until then Node does not list it.
    while (!(await this.#ip(machine, ["link show eth0"])).includes("state UP")) await sleep(20);
    if (rate === undefined) return;
    const limit = `root tbf rate ${rate} burst 128k latency 20ms`;
    await this.#ip(machine, [`qdisc add dev eth0 ${limit}`], "tc");
    await this.#ip("switch", [`qdisc add dev ${machine} ${limit}`], "tc");
  }

  async #hold(name: string, words: string[]) {
    const holder = spawn("unshare", words, { stdio: ["pipe", "pipe", "inherit"], env: { PATH: LOGIN_PATH } });
    this.#holders.set(name, holder);
    await once(holder.stdout, "readable");
    if (holder.stdout.read() === null) throw new Error(`${name} of the test cluster did not start`);
    return holder.pid!;
  }

  async #release(name: string) {
    const holder = this.#holders.get(name)!;
    this.#holders.delete(name);
    holder.stdin!.destroy();
    if (holder.exitCode === null && holder.signalCode === null) await once(holder, "exit");
  }

  async #ip(name: string, commands: string[], tool = "ip") {
    const words = [`--target=${this.#holders.get(name)!.pid}`, "--net", tool, "-batch", "-"];
    const running = promisify(execFile)("nsenter", words, { env: { PATH: LOGIN_PATH } });
    running.child.stdin!.end(`${commands.join("\n")}\n`);
    return (await running).stdout;
  }
}
