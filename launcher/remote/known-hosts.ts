// Checks a host's key against known_hosts files, whose format is in sshd(8).
import { createHash, createHmac, randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { join as shellJoin } from "shlex";
import type { SshSettings } from "./ssh-config.ts";

interface KnownKey {
  readonly marker?: string;
  readonly names: string;
  readonly type: string;
  readonly base64: string;
  readonly file: string;
  readonly line: number;
}

/** What the user's files say about one host. */
export class KnownHost {
  /** The host as known_hosts spells it. */
  readonly #name: string;
  readonly #bareName: string;
  readonly #own: KnownKey[];

  private constructor(
    private readonly settings: SshSettings,
    private readonly everyKey: readonly KnownKey[],
  ) {
    const { hostKeyAlias, hostName, port } = settings;
    this.#bareName = (hostKeyAlias ?? hostName).toLowerCase();
    this.#name = hostKeyAlias !== undefined || port === 22 ? this.#bareName : `[${this.#bareName}]:${port}`;
    this.#own = everyKey.filter((known) => matches(known.names, this.#name));
  }

  static async read(settings: SshSettings): Promise<KnownHost> {
    return new KnownHost(settings, (await Promise.all(settings.knownHostsFiles.map(readKeys))).flat());
  }

  /** The algorithms to ask for first. A host has several keys, and often only one of them is on file. */
  get algorithms(): string[] {
    const types = this.#own.filter((known) => known.marker === undefined).map((known) => known.type);
    return types.flatMap((type) => (type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256"] : [type]));
  }

  /** Why the host must be refused and how to mend that, or `undefined` if the key is good. */
  objection(key: Buffer, sshCommand: string): string | undefined {
    if (this.settings.revokedHostKeys !== undefined) {
      return "your ssh config has RevokedHostKeys, which the built-in client cannot check. Add: --rsh ssh";
    }
    const base64 = key.toString("base64");
    const fingerprint = `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
    const same = this.everyKey.filter((known) => known.base64 === base64);
    const revoked = same.find((known) => known.marker === "@revoked");
    if (revoked) return `its host key ${fingerprint} is revoked (${revoked.file}, line ${revoked.line}).`;

    const onFile = this.#own.filter((known) => known.marker === undefined);
    if (onFile.some((known) => known.base64 === base64)) return undefined;
    if (onFile.length > 0) {
      const { file, line } = onFile[0];
      return `its host key has changed, to ${fingerprint} (the old one is in ${file}, line ${line}).
Somebody may be intercepting the connection. If you know that the host was reinstalled, run:
  ${shellJoin(["ssh-keygen", "-f", file, "-R", this.#name])} && ${sshCommand} true`;
    }
    // Like ssh, trust on any port a key that is on file for the default port.
    if (same.some((known) => known.marker === undefined && matches(known.names, this.#bareName))) return undefined;
    if (this.#own.some((known) => known.marker === "@cert-authority")) {
      return "it is known only by a certificate, which the built-in client cannot check. Add: --rsh ssh";
    }
    if (this.settings.acceptsNewHosts) return void this.#remember(key);
    return `its host key is not known. Log in once, and accept the key if ${fingerprint} is the host's:
  ${sshCommand} -o StrictHostKeyChecking=ask true`;
  }

  #remember(key: Buffer): void {
    const file = this.settings.ownKnownHostsFile;
    if (file === undefined) return;
    const name = this.settings.hashesKnownHosts ? hashName(this.#name, randomBytes(20)) : this.#name;
    const type = key.toString("latin1", 4, 4 + key.readUInt32BE(0));
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      // The file may lack its last line break.
      appendFileSync(file, `\n${name} ${type} ${key.toString("base64")}\n`);
    } catch {
      // Like ssh, go on with a key that cannot be recorded.
    }
  }
}

async function readKeys(file: string): Promise<KnownKey[]> {
  const text = await readFile(file, "utf8").catch(() => "");
  return text.split("\n").flatMap((content, index) => {
    const [, marker, names, type, base64] = /^\s*(?:(@\S+)\s+)?([^\s#]\S*)\s+(\S+)\s+(\S+)/.exec(content) ?? [];
    return names === undefined ? [] : [{ marker, names, type, base64, file, line: index + 1 }];
  });
}

function hashName(name: string, salt: Buffer): string {
  return `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update(name).digest("base64")}`;
}

function matches(names: string, name: string): boolean {
  if (names.startsWith("|1|")) return names === hashName(name, Buffer.from(names.split("|")[2], "base64"));
  const hits = names.split(",").filter((pattern) => {
    const source = pattern.replace(/^!/, "").replace(/[^\w*?]/g, "\\$&");
    return new RegExp(`^${source.replaceAll("*", ".*").replaceAll("?", ".")}$`, "i").test(name);
  });
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith("!"));
}
