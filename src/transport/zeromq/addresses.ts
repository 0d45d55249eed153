import { readFileSync } from "node:fs";
import { BlockList, connect, isIP, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import { InputError } from "../../control/errors.ts";

export interface Address {
  readonly interface: string;
  readonly ip: string;
  readonly prefix: number;
  /** The link's speed in Mbit/s, or 0 if the system does not say. */
  readonly speed: number;
}

const LINK_LOCAL = /^fe[89ab].:/;
const CONNECT_TIMEOUT_MS = 8000;
/** How long an address may stay silent before a less preferred one that has answered is taken. */
const HEAD_START_MS = 100;

/** This host's addresses that others might reach: those that `wanted` names, or all but loopback. */
export function localAddresses(wanted: readonly string[] | undefined): Address[] {
  const all = Object.entries(networkInterfaces()).flatMap(([name, entries = []]) =>
    entries
      .filter(({ address, internal }) => !LINK_LOCAL.test(address) && (wanted !== undefined || !internal))
      .map(({ address, cidr }) => ({
        interface: name,
        ip: address,
        prefix: Number(cidr?.split("/")[1] ?? 0),
        speed: linkSpeed(name),
      })),
  );
  if (wanted === undefined) return all;
  const chosen = all.filter((address) => wanted.some((pattern) => matches(address, pattern)));
  if (chosen.length === 0) {
    const present = all.map((address) => `${address.interface} (${address.ip}/${address.prefix})`).join(", ");
    throw new InputError(`no interface matches --interface ${wanted.join(",")}; this host has ${present}`);
  }
  return chosen;
}

function linkSpeed(name: string): number {
  try {
    return Math.max(0, Number(readFileSync(`/sys/class/net/${name}/speed`, "latin1")));
  } catch {
    // Wireless links and tunnels have no speed, and only Linux has the file.
    return 0;
  }
}

function matches(address: Address, pattern: string): boolean {
  const [ip = "", prefix] = pattern.split("/");
  if (!isIP(ip)) return address.interface === pattern;
  if (prefix !== undefined && !(/^\d+$/.test(prefix) && Number(prefix) <= (isIPv6(ip) ? 128 : 32))) {
    throw new InputError(`--interface ${pattern} is not a subnet such as 10.0.0.0/24`);
  }
  return prefix === undefined ? address.ip === ip : inSubnet(address.ip, ip, Number(prefix));
}

function inSubnet(ip: string, network: string, prefix: number): boolean {
  const family = (text: string): "ipv4" | "ipv6" => (isIPv6(text) ? "ipv6" : "ipv4");
  const subnet = new BlockList();
  subnet.addSubnet(network, prefix, family(network));
  return subnet.check(ip, family(ip));
}

/**
 * The addresses at which to look for another host, best first: a subnet that we share, then the faster link, then IPv4.
 * An address that this host has too, such as docker0's, would lead back here. When there is no other, "here" is right:
 * the two hosts are one machine under two names.
 */
export function candidates(theirs: readonly Address[], ours: readonly Address[]): string[] {
  const foreign = theirs.filter(({ ip }) => !ours.some((own) => own.ip === ip));
  if (foreign.length <= 1) return [(foreign[0] ?? theirs[0])?.ip ?? "127.0.0.1"];
  return foreign
    .map(({ ip, speed }) => {
      const neighbour = ours.find((own) => inSubnet(ip, own.ip, own.prefix));
      return { ip, near: Number(neighbour !== undefined), speed: Math.min(speed, neighbour?.speed ?? speed) };
    })
    .sort((a, b) => b.near - a.near || b.speed - a.speed || isIP(a.ip) - isIP(b.ip))
    .map(({ ip }) => ip);
}

export function hostAndPort(ip: string, port: number | "*"): string {
  return isIPv6(ip) ? `[${ip}]:${port}` : `${ip}:${port}`;
}

export const REFUSED = "connection refused";
const CAUSES: Record<string, string> = {
  ECONNREFUSED: REFUSED,
  EHOSTUNREACH: "no route to the host",
  ENETUNREACH: "no route to the network",
  ETIMEDOUT: "no answer",
};

/** Why a TCP connection cannot be made, or `undefined` if it can. ZeroMQ does not tell. */
export function knock(ip: string, port: number, timeoutMs: number, signal?: AbortSignal): Promise<string | undefined> {
  return new Promise((resolve) => {
    const socket = connect({ host: ip, port });
    const finish = (cause?: string): void => {
      clearTimeout(timer);
      socket.destroy();
      resolve(cause);
    };
    // After a stall of this process, the timer is due before the socket's news has been read.
    const timer = setTimeout(() => setImmediate(finish, CAUSES.ETIMEDOUT), timeoutMs);
    signal?.addEventListener("abort", () => finish("not needed"));
    socket.on("connect", finish);
    socket.on("error", (error: NodeJS.ErrnoException) => finish(CAUSES[error.code!] ?? error.message));
  });
}

/** Knocks at all addresses at once, and yields each with its outcome as that becomes known. Earlier ones go first. */
export async function* survey(ips: readonly string[], port: number): AsyncGenerator<[string, string | undefined]> {
  const done = new AbortController();
  const knocks = new Map(ips.map((ip) => [ip, knock(ip, port, CONNECT_TIMEOUT_MS, done.signal)]));
  const headStart = new Promise((resolve) => setTimeout(resolve, HEAD_START_MS).unref());
  try {
    while (knocks.size > 0) {
      const outcomes = [...knocks].map(async ([ip, outcome], place): Promise<[string, string | undefined]> => {
        if (place > 0) await headStart;
        return [ip, await outcome];
      });
      const first = await Promise.race(outcomes);
      knocks.delete(first[0]);
      yield first;
    }
  } finally {
    done.abort();
  }
}
