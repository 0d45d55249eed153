// The built-in ssh client: one connection a host, with no process of its own.
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { promisify } from "node:util";
import { join as shellJoin } from "shlex";
import type { Client, ServerHostKeyAlgorithm } from "ssh2";
import { TuttiError } from "../../src/control/errors.ts";
import { KnownHost } from "./known-hosts.ts";
import { commandShell, describeExit, destination, type OpenShell, type Shell } from "./shell.ts";
import { readSshSettings, type SshSettings } from "./ssh-config.ts";

interface Connection {
  readonly client: Client;
  readonly sock: Duplex;
}

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];
const MAX_JUMPS = 8;

/** Hosts behind the same jump host share one connection to it, which lasts until `lifetime` aborts. */
export function sshShells(configFile: string | undefined, lifetime: AbortSignal): OpenShell {
  const configWords = configFile === undefined ? [] : ["-F", configFile];
  const jumps = new Map<string, Promise<Connection>>();

  async function logIn(hostWords: string[], signal: AbortSignal, depth: number): Promise<Connection> {
    const words = [...configWords, ...hostWords];
    // ssh2 loads while ssh reads the settings.
    const [settings] = await Promise.all([readSshSettings(words, signal), import("./identities.ts")]);
    const { proxyJump } = settings;
    const socket = proxyJump === undefined ? dial(settings, signal) : await tunnel(proxyJump, settings, depth);
    return authenticate(socket, settings, words, signal);
  }

  async function tunnel(route: string, { hostName, port }: SshSettings, depth: number): Promise<Duplex> {
    if (depth === MAX_JUMPS) throw loginError("the ProxyJump settings run in a circle.");
    const hops = route.split(",");
    const last = hops.pop()!;
    const words = [...(hops.length > 0 ? ["-J", hops.join(",")] : []), `ssh://${last.replace("ssh://", "")}`];
    // With the depth in the key, a circle ends at the limit instead of waiting for itself.
    const key = `${depth} ${route}`;
    if (!jumps.has(key)) jumps.set(key, logIn(words, lifetime, depth + 1));
    const { client: jump } = await jumps.get(key)!.catch((error: TuttiError) => {
      throw new TuttiError(error.code, `jump host ${last}: ${error.message}`, { cause: error });
    });
    return promisify(jump.forwardOut.bind(jump))("127.0.0.1", 0, hostName, port).catch((error: Error) => {
      throw loginError(`the jump host ${last} cannot reach ${hostName}, port ${port}: ${error.message}`, error);
    });
  }

  return async (login, signal) => startShell(await logIn(destination(login), signal, 0));
}

function dial({ hostName, port, proxyCommand }: SshSettings, signal: AbortSignal): Duplex {
  if (proxyCommand === undefined) return connect({ host: hostName, port, noDelay: true, signal }).on("error", () => {});
  const proxy = commandShell(["sh", "-c", `exec ${proxyCommand}`], signal);
  proxy.stderr.pipe(process.stderr);
  return Duplex.from({ readable: proxy.stdout, writable: proxy.stdin }).on("error", () => {});
}

async function authenticate(
  sock: Duplex,
  settings: SshSettings,
  words: string[],
  signal: AbortSignal,
): Promise<Connection> {
  const [{ default: ssh2 }, { readIdentities }] = await Promise.all([import("ssh2"), import("./identities.ts")]);
  const [known, { attempts, locked }] = await Promise.all([KnownHost.read(settings), readIdentities(settings)]);
  const client = new ssh2.Client();
  const preferred = HOST_KEY_ALGORITHMS.filter((algorithm) => known.algorithms.includes(algorithm));
  let accepted: Buffer | undefined;
  return new Promise((resolve, reject) => {
    const fail = (error: Error & { level?: string; code?: unknown }): void => {
      // A dead agent is no reason to stop: the key files come next.
      if (error.level === "agent") return;
      const refused = error.level === "client-authentication" || /authentication failures/.test(error.message);
      reject(loginError(refused ? explainRefusal(settings, words, locked) : explainFault(error, settings), error));
    };
    if (sock.destroyed) return fail(sock.errored ?? new Error("the connection closed"));
    if (signal.aborted) return void sock.destroy();
    signal.addEventListener("abort", () => sock.destroy());
    client.on("error", fail);
    client.on("close", () => fail(new Error("the connection closed during the login")));
    client.on("ready", () => resolve({ client, sock }));
    client.connect({
      sock,
      username: settings.user,
      authHandler: attempts,
      readyTimeout: 0,
      strictVendor: false,
      algorithms: { serverHostKey: [...new Set([...preferred, ...HOST_KEY_ALGORITHMS])] },
      // This must stay synchronous: ssh2 takes a promise for a yes.
      hostVerifier: (key: Buffer): boolean => {
        // It is asked again whenever the session's keys are renewed.
        if (accepted) return key.equals(accepted);
        const objection = known.objection(key, shellJoin(["ssh", ...words]));
        if (objection !== undefined) reject(new TuttiError("ERR_TUTTI_HOST_KEY", objection));
        else accepted = Buffer.from(key);
        return objection === undefined;
      },
    });
  });
}

function startShell({ client, sock }: Connection): Promise<Shell> {
  // sshd holds its answer back until its notice of further host keys is acknowledged, which TCP alone does after
  // 40 ms. Any packet acknowledges it at once, and this one is true.
  sock.once("data", () => sock.writable && client.openssh_noMoreSessions(() => {}));
  return new Promise((resolve, reject) => {
    client.exec("sh", (error, channel) => {
      if (error) return reject(loginError(`it runs no commands for this user: ${error.message}`, error));
      const ended = new Promise<string>((settle) => {
        channel.on("exit", (status: number | null, killer?: string) =>
          settle(describeExit("the process there", status, killer)),
        );
        client.on("close", () => settle("the ssh connection closed"));
      });
      resolve({ stdin: channel, stdout: channel, stderr: channel.stderr, ended });
    });
  });
}

function explainRefusal({ user }: SshSettings, words: string[], locked: readonly string[]): string {
  const mend =
    locked.length > 0
      ? `If your key has a passphrase, hand it to the ssh agent:\n  ${shellJoin(["ssh-add", ...locked])}`
      : `Put your key there (ssh-keygen makes one):\n  ${shellJoin(["ssh-copy-id", ...words])}`;
  return `it accepts none of your keys for the user ${user}. ${mend}
For passwords, certificates, security keys or Kerberos, add: --rsh ssh`;
}

function explainFault(error: Error & { code?: unknown }, { hostName, port }: SshSettings): string {
  switch (error.code) {
    case "ENOTFOUND":
    case "EAI_AGAIN":
      return `the name ${hostName} is not known. Check its spelling, or give the host's address.`;
    case "ECONNREFUSED":
      return `nothing listens on port ${port} of ${hostName}. Start sshd there, or give its port with port=N.`;
    case "EHOSTUNREACH":
    case "ENETUNREACH":
    case "ETIMEDOUT":
      return `there is no route to ${hostName}. Check that it is switched on and connected.`;
    default:
      return `ssh to ${hostName}, port ${port} failed: ${error.message}. If the ssh command works, add: --rsh ssh`;
  }
}

function loginError(message: string, cause?: Error): TuttiError {
  return new TuttiError("ERR_TUTTI_LOGIN", message, { cause });
}
