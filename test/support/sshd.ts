import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";

export const SSHD = "/usr/sbin/sshd";

/** Why tests against a real OpenSSH server cannot run here, or `undefined` if they can. */
export function whyNoSshd() {
  if (!existsSync(SSHD)) return `${SSHD} is missing (Debian: openssh-server)`;
  return undefined;
}

/** Writes a key pair and returns the public key as `TYPE BASE64`. */
export function makeKey(path: string, { type = "ed25519", passphrase = "" } = {}) {
  execFileSync("ssh-keygen", ["-q", "-t", type, "-N", passphrase, "-C", "", "-f", path]);
  return readFileSync(`${path}.pub`, "utf8").trim();
}

/** The PATH of a login to a test server: this Node, wherever it is installed, and the system's programs. */
export const LOGIN_PATH = `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`;

/** What every test server's sshd_config holds. */
export const SSHD_SETTINGS = ["StrictModes no", "UsePAM no", "PasswordAuthentication no"];
