import { InputError } from "./errors.ts";

/** What the user may choose about the network. It is the same on every host. */
export interface NetworkOptions {
  /** `auto` uses shared memory within a host where it can be had. */
  readonly transport: "auto" | "zeromq";
  /** Interface names or subnets, such as `eth1` or `10.0.0.0/24`, that traffic between hosts must use. */
  readonly interfaces?: readonly string[];
  /** The first and last TCP port that ranks may listen on. */
  readonly portRange?: readonly [number, number];
  /** Leaves traffic between hosts unencrypted. Peers still have to log in. */
  readonly plaintext?: boolean;
}

/** How the ranks of a job reach each other. */
export interface NetworkSettings extends NetworkOptions {
  /** A folder on this host that is removed when the job ends, however it ends. Keep its path short: it holds sockets. */
  readonly folder?: string;
  /** No rank leaves before the job ends, and no agent reports one that dies. So a peer that is gone is a failure. */
  readonly unsupervised?: boolean;
}

/** Reads `50000-50100`, or a single port. `source` is the option or variable that gave it. */
export function parsePortRange(text: string, source: string): [number, number] {
  const [, first, last = first] = /^(\d+)(?:\s*[-:]\s*(\d+))?$/.exec(text.trim()) ?? [];
  const [low, high] = [Number(first), Number(last)];
  if (low >= 1 && low <= high && high <= 65_535) return [low, high];
  throw new InputError(`${source} must be ports from 1 to 65535, lowest first, such as 50000-50100, not "${text}"`);
}
