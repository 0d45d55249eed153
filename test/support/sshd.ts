import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";

const SSHD = "/usr/sbin/sshd";
/** As root, sshd wants the folder that its service would have made. It gets one that only it sees. */
const PRIVATE_RUN = [
  "unshare",
  "--mount",
  "sh",
  "-c",
  'mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec "$@"',
  "-",
];
const prefix = process.platform === "linux" && process.getuid!() === 0 && !existsSync("/run/sshd") ? PRIVATE_RUN : [];

/** Why tests against a real OpenSSH server cannot run here, or `undefined` if they can. */
export function whyNoSshd() {
  if (!existsSync(SSHD)) return `${SSHD} is missing (Debian: openssh-server)`;
  const canStart = prefix.length === 0 || spawnSync(prefix[0], [...prefix.slice(1), "true"]).status === 0;
  return canStart ? undefined : "sshd needs the folder /run/sshd";
}

/** For `describe.skipIf`: says on the terminal what is left out, and why. */
export function skipping(what: string, reason: string | undefined) {
  if (reason !== undefined) process.stderr.write(`Skipped ${what}: ${reason}.\n`);
  return reason !== undefined;
}

/** Writes a key pair and returns the public key as `TYPE BASE64`. */
export function makeKey(path: string, { type = "ed25519", passphrase = "" } = {}) {
  const size = type === "rsa" ? ["-b", "1024"] : [];
  execFileSync("ssh-keygen", ["-q", "-t", type, ...size, "-a", "1", "-N", passphrase, "-C", "", "-f", path]);
  return readFileSync(`${path}.pub`, "utf8").trim();
}

/** The PATH of a login to a test server: this Node, wherever it is installed, and the system's programs. */
export const LOGIN_PATH = `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`;

/** What every test server's sshd_config holds. */
export const SSHD_SETTINGS = ["StrictModes no", "UsePAM no", "PasswordAuthentication no", "PermitUserRC no"];

/** OpenSSH on a loopback port, for the current user, with all its files and its logins' home in `folder`. */
export async function startSshd(folder: string) {
  const home = join(folder, "home");
  const authorizedKeys = join(folder, "authorized_keys");
  const config = join(folder, "sshd_config");
  mkdirSync(home, { recursive: true });
  const hostKeys = {
    ed25519: makeKey(join(folder, "host_ed25519")),
    ecdsa: makeKey(join(folder, "host_ecdsa"), { type: "ecdsa" }),
    rsa: makeKey(join(folder, "host_rsa"), { type: "rsa" }),
  };
  const settings = [
    ...SSHD_SETTINGS,
    ...Object.keys(hostKeys).map((type) => `HostKey ${join(folder, `host_${type}`)}`),
    `AuthorizedKeysFile ${authorizedKeys}`,
    `SetEnv PATH=${LOGIN_PATH} HOME=${home}`,
  ];
  writeFileSync(config, `${settings.join("\n")}\n`);
  // One sshd for each connection, as under inetd: the port is ours from the start, and no daemon can be left behind.
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const [program, ...words] = [...prefix, SSHD, "-i", "-f", config, "-E", join(folder, "sshd.log")];
    spawn(program, words, { stdio: [socket, socket, "ignore"] });
    socket.destroy();
    sshd.connections++;
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const sshd = { port, home, hostKeys, authorizedKeys, connections: 0, stop: () => void server.close() };
  return sshd;
}
