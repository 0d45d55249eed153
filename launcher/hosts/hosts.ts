import { availableParallelism, hostname, networkInterfaces } from "node:os";
import { InputError } from "../../src/control/errors.ts";
import { inAllocation } from "../../src/control/schedulers/detect.ts";
import type { Login } from "../remote/shell.ts";
import type { Allocation } from "./allocation.ts";
import { type HostEntry, parseHostList, readHostfile } from "./hostfile.ts";
import type { ClusterOptions } from "./options.ts";

/** A machine that may run ranks, with all its mentions merged. */
export interface Host extends Login {
  /** What `comm.host` and reports call it: its name, with the user and port if only they tell it from another. */
  readonly label: string;
  /** The machine where the command was typed, which needs no login. */
  readonly local: boolean;
  /** `undefined` stands for all the cores of a remote host, which only a login can tell. */
  readonly slots: number | undefined;
  /** Whether somebody wrote the slots down, so that they are a limit and not just a default. */
  readonly slotsStated: boolean;
  readonly maxSlots?: number;
}

/**
 * The hosts that a job may use, in order. With none named, those of the allocation, or else this machine.
 * Beside a hostfile, `--host` chooses among that file's hosts.
 */
export async function listHosts({ hostfile, host }: ClusterOptions): Promise<Host[]> {
  const filed = hostfile === undefined ? [] : await readHostfile(hostfile);
  const chosen = host === undefined ? [] : parseHostList(host);
  if (chosen.length > 0) {
    const entries = chosen.map((entry) => withSettingsFrom(filed, entry));
    return mergeEntries(entries, "one");
  }
  if (filed.length > 0) return mergeEntries(filed, "cores");
  return mergeEntries((await currentAllocation())?.entries ?? [{ name: hostname() }], "cores");
}

export async function currentAllocation(): Promise<Allocation | undefined> {
  if (!inAllocation(process.env)) return undefined;
  return (await import("./allocation.ts")).readAllocation(process.env);
}

function withSettingsFrom(filed: readonly HostEntry[], entry: HostEntry): HostEntry {
  const known = filed.find(({ name }) => name.toLowerCase() === entry.name.toLowerCase());
  return { ...entry, user: entry.user ?? known?.user, port: entry.port ?? known?.port, maxSlots: known?.maxSlots };
}

/** Adds up the mentions of each host. `bareHostGets` is for a host that is mentioned once, without slots. */
export function mergeEntries(entries: readonly HostEntry[], bareHostGets: "cores" | "one"): Host[] {
  const ownNames = namesOfThisMachine();
  const isLocal = ({ name, user, port }: Login): boolean =>
    user === undefined && port === undefined && ownNames.has(name.toLowerCase());
  const mentions = new Map<string, HostEntry[]>();
  for (const entry of entries) {
    const key = isLocal(entry) ? "" : fullName({ ...entry, name: entry.name.toLowerCase() });
    if (!mentions.get(key)?.push(entry)) mentions.set(key, [entry]);
  }
  const groups = [...mentions.values()];
  const hosts = groups.map((group): Host => {
    const { name, user, port } = group[0];
    const local = isLocal(group[0]);
    const slotsStated = group.some((entry) => (entry.slots ?? entry.maxSlots) !== undefined);
    const listed = sum(group.map((entry) => entry.slots ?? entry.maxSlots ?? 1));
    const cores = local ? availableParallelism() : undefined;
    const slots = slotsStated || group.length > 1 || bareHostGets === "one" ? listed : cores;
    const limited = group.some((entry) => entry.maxSlots !== undefined);
    const maxSlots = limited ? sum(group.map((entry) => entry.maxSlots ?? entry.slots ?? 1)) : undefined;
    if (listed > (maxSlots ?? listed)) {
      throw new InputError(`${name} is given ${listed} slots, but its max_slots is ${maxSlots}.`);
    }
    const shared = groups.some((other) => other !== group && other[0].name === name);
    return { name, user, port, label: shared ? fullName(group[0]) : name, local, slots, slotsStated, maxSlots };
  });
  const usable = hosts.filter((host) => (host.maxSlots ?? host.slots) !== 0);
  if (usable.length === 0) throw new InputError("no host has a slot.");
  return usable;
}

function fullName({ name, user, port }: Login): string {
  return `${user === undefined ? "" : `${user}@`}${name}${port === undefined ? "" : `:${port}`}`;
}

function namesOfThisMachine(): Set<string> {
  const name = hostname().toLowerCase();
  const addresses = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  return new Set(["localhost", "127.0.0.1", "::1", name, name.split(".")[0], ...addresses]);
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
