// The keys to offer a host, in ssh's order: those of the agent that the config names, the agent's others, then files.
import { readFile } from "node:fs/promises";
import ssh2, { type AnyAuthMethod, type IdentityCallback, type ParsedKey } from "ssh2";
import type { SshSettings } from "./ssh-config.ts";

export interface Identities {
  readonly attempts: AnyAuthMethod[];
  /** Key files that cannot be used as they are, as a rule because they have a passphrase. */
  readonly locked: readonly string[];
}

export async function readIdentities(settings: SshSettings): Promise<Identities> {
  const { user: username, identityFiles, agentSocket } = settings;
  const [keys, publicKeys] = await Promise.all([
    Promise.all(identityFiles.map(readKey)),
    Promise.all(identityFiles.map((file) => readKey(`${file}.pub`))),
  ]);
  const attempts: AnyAuthMethod[] = keys
    .filter(isKey)
    .filter((key) => key.isPrivateKey())
    .map((key) => ({ type: "publickey", username, key }));
  if (agentSocket !== undefined) {
    const agent = new OrderedAgent(agentSocket, [...keys, ...publicKeys].filter(isKey), settings.identitiesOnly);
    attempts.unshift({ type: "agent", username, agent });
  }
  // Hosts that trust the network itself, as Tailscale's do, want no key at all.
  attempts.push({ type: "none", username });
  return { attempts, locked: identityFiles.filter((_, index) => keys[index] instanceof Error) };
}

function readKey(file: string): Promise<ParsedKey | Error | undefined> {
  return readFile(file).then(
    (contents) => [ssh2.utils.parseKey(contents)].flat()[0],
    () => undefined,
  );
}

function isKey(key: ParsedKey | Error | undefined): key is ParsedKey {
  return key !== undefined && !(key instanceof Error);
}

/** The order matters because sshd hangs up after six wrong keys. */
class OrderedAgent extends ssh2.OpenSSHAgent {
  constructor(
    socket: string,
    private readonly named: readonly ParsedKey[],
    private readonly namedOnly: boolean,
  ) {
    super(socket);
  }

  override getIdentities(done: IdentityCallback<ParsedKey>): void {
    super.getIdentities((error, found = []) => {
      const keys = found as ParsedKey[];
      const first = keys.filter((key) => this.named.some((named) => named.getPublicSSH().equals(key.getPublicSSH())));
      done(error, this.namedOnly ? first : [...new Set([...first, ...keys])]);
    });
  }
}
