// Deals ranks to hosts as Open MPI's mpirun does.
import { InputError } from "../../src/control/errors.ts";
import { type Host, sum } from "./hosts.ts";
import type { ClusterOptions } from "./options.ts";

export type PlacementRules = Pick<ClusterOptions, "ranks" | "perHost" | "mapBy" | "oversubscribe">;

const MAX_RANKS = 16_384;

/** A host while ranks are dealt: it takes `slots` ranks gladly and `limit` at most. */
interface Room {
  readonly host: Host;
  readonly slots: number;
  readonly limit: number;
  ranks: number;
}

/** Each rank's host. `coresOf` is asked only about hosts that get a rank and whose slots are not known. */
export async function place(
  hosts: readonly Host[],
  rules: PlacementRules,
  coresOf: (host: Host) => Promise<number>,
): Promise<Host[]> {
  const byNode = rules.mapBy === "node";
  const wanted = rules.ranks ?? Number.POSITIVE_INFINITY;
  const rooms: Room[] = [];
  let slots = 0;
  for (const host of hosts) {
    if ((byNode ? rooms.filter((room) => room.slots > 0).length : slots) >= wanted) break;
    const own = slotsOf(host, rules) ?? (await coresOf(host));
    const elastic = rules.oversubscribe || (hosts.length === 1 && !host.slotsStated && rules.perHost === undefined);
    const limit = rules.perHost !== undefined && !elastic ? own : (host.maxSlots ?? (elastic ? MAX_RANKS : own));
    rooms.push({ host, slots: own, limit, ranks: 0 });
    slots += own;
  }
  const ranks = rules.ranks ?? slots;
  checkFit(ranks, rooms);
  if (byNode) return deal(rooms, ranks, ranks > slots || rules.oversubscribe ? "limit" : "slots");

  let left = ranks;
  for (const room of rooms) {
    room.ranks = Math.min(left, room.slots);
    left -= room.ranks;
  }
  deal(rooms, left, "limit");
  return rooms.flatMap((room) => Array<Host>(room.ranks).fill(room.host));
}

/** The hosts that `place` could give a rank, so that their logins can start before any cores are known. */
export function candidates(hosts: readonly Host[], rules: PlacementRules): Host[] {
  let left = rules.ranks ?? Number.POSITIVE_INFINITY;
  return hosts.filter((host) => {
    if (left <= 0) return false;
    const slots = slotsOf(host, rules) ?? 1;
    left -= rules.mapBy === "node" ? Math.min(slots, 1) : slots;
    return true;
  });
}

function slotsOf(host: Host, { ranks, perHost, oversubscribe }: PlacementRules): number | undefined {
  if (perHost === undefined) return host.slots;
  const most = host.maxSlots ?? (host.slotsStated && !oversubscribe ? host.slots! : perHost);
  if (perHost <= most || ranks !== undefined) return Math.min(perHost, most);
  const mend = host.maxSlots === undefined ? "Raise its slots or add --oversubscribe." : "Raise its max_slots.";
  throw new InputError(`--per-host ${perHost} is more than the ${most} that ${host.label} takes. ${mend}`);
}

function checkFit(ranks: number, rooms: readonly Room[]): void {
  if (ranks > MAX_RANKS) throw new InputError(`a job takes at most ${MAX_RANKS} ranks, not ${ranks}.`);
  if (ranks === 0) throw new InputError("no host has a slot. Say how many ranks to start with -n.");
  const capacity = sum(rooms.map((room) => room.limit));
  if (ranks <= capacity) return;
  const shares = rooms.map((room) => `${room.host.label}: ${room.limit}`).join(", ");
  const mend = rooms.every((room) => room.host.maxSlots !== undefined)
    ? "raise max_slots"
    : "give the hosts more slots (HOST:N), or add --oversubscribe";
  throw new InputError(`${ranks} ranks do not fit in ${capacity} slots (${shares}). Ask for fewer, or ${mend}.`);
}

/** Gives one rank to each host in turn, passing over those that are full. */
function deal(rooms: readonly Room[], ranks: number, bound: "slots" | "limit"): Host[] {
  const dealt: Host[] = [];
  while (dealt.length < ranks) {
    for (const room of rooms.filter((each) => each.ranks < each[bound]).slice(0, ranks - dealt.length)) {
      room.ranks++;
      dealt.push(room.host);
    }
  }
  return dealt;
}
