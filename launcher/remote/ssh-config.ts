// Asks OpenSSH itself for a host's settings, so that Include, Match and the system's config mean what they do to ssh.
import { execFile } from "node:child_process";
import { hostname, userInfo } from "node:os";
import { promisify } from "node:util";
import { TuttiError } from "../../src/control/errors.ts";

export interface SshSettings {
  readonly hostName: string;
  readonly port: number;
  readonly user: string;
  readonly identityFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agentSocket?: string;
  /** The user's files first. */
  readonly knownHostsFiles: readonly string[];
  /** Where new hosts are recorded. */
  readonly ownKnownHostsFile?: string;
  readonly revokedHostKeys?: string;
  readonly hostKeyAlias?: string;
  /** `StrictHostKeyChecking` is `accept-new` or `no`. */
  readonly acceptsNewHosts: boolean;
  readonly hashesKnownHosts: boolean;
  readonly proxyJump?: string;
  readonly proxyCommand?: string;
}

/** `words` name the host as they would to ssh: `-F`, `config`, `me@pc2`. */
export async function readSshSettings(words: readonly string[], signal: AbortSignal): Promise<SshSettings> {
  const { stdout } = await promisify(execFile)("ssh", ["-G", "-T", ...words], { signal }).catch((error) => {
    const reason =
      error.code === "ENOENT"
        ? "there is no ssh command to read your settings with. Install OpenSSH's client."
        : `ssh refuses its settings: ${error.stderr?.trim()}`;
    throw new TuttiError("ERR_TUTTI_LOGIN", reason, { cause: error });
  });
  const lines = stdout.split(/\r?\n/);
  const all = (key: string): string[] =>
    lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
  const one = (key: string): string | undefined => all(key).find((value) => value !== "none");

  const [hostName, port, user] = ["hostname", "port", "user"].map((key) => all(key)[0]);
  const { homedir, username, uid } = userInfo();
  const tokens: Record<string, string | undefined> = {
    "%": "%",
    d: homedir,
    h: hostName,
    i: String(uid),
    l: hostname(),
    L: hostname().split(".")[0],
    n: one("host") ?? words.at(-1)!.replace(/.*@/, ""),
    p: port,
    r: user,
    u: username,
  };
  const fill = (text: string): string => text.replace(/%(.)/g, (token, letter) => tokens[letter] ?? token);
  const path = (text: string): string =>
    fill(text.replace(/^~(?=\/)/, "%d")).replace(/\$\{?(\w+)\}?/g, (_, name) => process.env[name] ?? "");
  const paths = (key: string): string[] => (one(key)?.split(/ (?=[/~%])/) ?? []).map(path);

  const agent = all("identityagent")[0] ?? "SSH_AUTH_SOCK";
  const proxyCommand = one("proxycommand");
  return {
    hostName,
    port: Number(port),
    user,
    identityFiles: all("identityfile").map(path),
    identitiesOnly: one("identitiesonly") === "yes",
    agentSocket: agent === "none" ? undefined : path(agent.replace(/^SSH_AUTH_SOCK$/, "$$$&")) || undefined,
    knownHostsFiles: [...paths("userknownhostsfile"), ...paths("globalknownhostsfile")],
    ownKnownHostsFile: paths("userknownhostsfile")[0],
    revokedHostKeys: one("revokedhostkeys"),
    hostKeyAlias: one("hostkeyalias"),
    acceptsNewHosts: ["accept-new", "false"].includes(one("stricthostkeychecking")!),
    hashesKnownHosts: one("hashknownhosts") === "yes",
    proxyJump: one("proxyjump"),
    proxyCommand: proxyCommand && fill(proxyCommand),
  };
}
