// Several ranks' transports in one process, over real sockets on loopback, with no messaging layer above them.
import type { Bootstrap } from "../../src/control/bootstrap.ts";
import type { NetworkSettings } from "../../src/control/network.ts";
import { Arena } from "../../src/kernels/arena.ts";
import { HEADER_BYTES, type Transport } from "../../src/transport/transport.ts";
import { openZeromq } from "../../src/transport/zeromq/index.ts";
import type { Card } from "../../src/transport/zeromq/mesh.ts";

export class BareRank {
  readonly arena = new Arena(2 ** 20);
  transport!: Transport;
  /** The frames taken from each peer, header and payload joined. */
  readonly received = new Map<number, Buffer[]>();
  readonly failures: Error[] = [];
  /** A rank that computes takes no frames. */
  computing = false;
  readonly #unsent = new Map<number, Buffer[]>();

  /** Sends what there is room for, and the rest when woken. */
  send(peer: number, frames: Buffer[]) {
    this.#unsent.set(peer, [...this.unsent(peer), ...frames]);
    this.wake(peer);
  }

  unsent(peer: number) {
    return this.#unsent.get(peer) ?? [];
  }

  wake(peer: number) {
    if (this.computing) return;
    const link = this.transport.links.get(peer)!;
    const memory = Buffer.from(this.arena.buffer);
    if (!this.received.has(peer)) this.received.set(peer, []);
    while (link.peek()) {
      const header = memory.subarray(link.inHeader, link.inHeader + HEADER_BYTES);
      const payload = memory.subarray(link.inPayload, link.inPayload + link.inBytes);
      this.received.get(peer)!.push(Buffer.concat([header, payload]));
      link.release();
    }
    const frames = this.unsent(peer);
    while (frames.length > 0 && link.reserve(frames[0].length - HEADER_BYTES)) {
      const frame = frames.shift()!;
      frame.copy(memory, link.outHeader, 0, HEADER_BYTES);
      frame.copy(memory, link.outPayload, HEADER_BYTES);
      link.commit();
    }
  }
}

/** `meddle` sees the ranks' cards before they do, and may change them. */
export async function openRanks(
  hosts: string[],
  settings: Partial<NetworkSettings> = {},
  meddle: (cards: Card[]) => Promise<void> | void = () => {},
) {
  const network = { transport: "zeromq" as const, interfaces: ["127.0.0.1"], ...settings };
  const rounds = [gathering(hosts.length, meddle), gathering(hosts.length, () => {})];
  const opening = hosts.map(async (_, rank) => {
    const bare = new BareRank();
    let round = 0;
    const bootstrap = {
      rank,
      hosts,
      network,
      exchange: (card) => rounds[round++](rank, card),
      fail: (error) => void bare.failures.push(error),
    } as Bootstrap;
    const peers = [...hosts.keys()].filter((peer) => peer !== rank);
    bare.transport = await openZeromq({ bootstrap, arena: bare.arena, wake: (peer) => bare.wake(peer!) }, peers);
    return bare;
  });
  return Promise.all(opening);
}

function gathering(size: number, meddle: (cards: Card[]) => Promise<void> | void) {
  const cards = [];
  let count = 0;
  let complete;
  const all = new Promise((resolve) => {
    complete = resolve;
  }).then(async () => {
    await meddle(cards);
    return cards;
  });
  return (rank: number, card: unknown) => {
    cards[rank] = structuredClone(card);
    if (++count === size) complete();
    return all;
  };
}
