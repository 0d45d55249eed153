import type { Router } from "zeromq";
import { damaged, TuttiError } from "../../control/errors.ts";
import { blockFor } from "../../control/process.ts";
import type { Transport, TransportContext } from "../transport.ts";
import { hostAndPort, knock, REFUSED } from "./addresses.ts";
import { isPing, RECEIPT, Stage, senderOf, ZeromqLink } from "./link.ts";
import { connectMesh, type Mesh } from "./mesh.ts";
import { Reader } from "./reader.ts";

const MEBIBYTE = 2 ** 20;
const BULK_BYTES = 32 * 1024;
const CHECK_INTERVAL_MS = 1000;
/** An exiting rank waits for receipts as long as a slow link needs. A peer that computes sends none, but has the data. */
const FLUSH_GRACE_MS = 500;
const SLOW_LINK_BYTES_PER_MS = 1000;

/** Links to `peers` over ZeroMQ. Every rank of the job calls this at the same point, even with no peers. */
export async function openZeromq(context: TransportContext, peers: readonly number[]): Promise<Transport> {
  return new ZeromqTransport(context, await connectMesh(context.bootstrap, peers));
}

class ZeromqTransport implements Transport {
  readonly spins = false;
  readonly links = new Map<number, ZeromqLink>();
  private readonly readers: Reader[];
  private inBulk = false;
  private readonly watchdog: NodeJS.Timeout;
  /** Peers whose connection has ended, with the number of checks since. */
  private readonly lost = new Map<number, number>();

  constructor(
    private readonly context: TransportContext,
    private readonly mesh: Mesh,
  ) {
    const stage = new Stage(context.arena);
    const windowBytes = Math.min(4, Math.ceil(64 / mesh.connections.size)) * MEBIBYTE;
    const { rank } = context.bootstrap;
    const wake = (peer: number): void => context.wake(peer);
    for (const [peer, { socket }] of mesh.connections) {
      this.links.set(peer, new ZeromqLink({ rank, peer, socket, stage, windowBytes, wake }));
    }
    this.readers = mesh.inboxes.map((inbox) => new Reader(inbox, (parts) => this.deliver(inbox, parts), true));
    this.watchdog = setInterval(() => this.checkConnections(), CHECK_INTERVAL_MS).unref();
    process.on("exit", this.flush);
  }

  sleep(waiting: boolean): void {
    for (const reader of this.readers) reader.setUrgent(waiting);
  }

  resume(): void {
    this.sleep(false);
  }

  fetch(): boolean {
    // While large frames come, the link sets the pace, and ZeroMQ's thread has better use for the core.
    return this.readers.every((reader) => reader.fetch()) && !this.inBulk;
  }

  close(): void {
    process.off("exit", this.flush);
    clearInterval(this.watchdog);
    for (const inbox of this.mesh.inboxes) inbox.close();
    for (const link of this.links.values()) link.close();
    this.links.clear();
  }

  private deliver(inbox: Router, [identity, message]: Buffer[]): void {
    if (isPing(message!)) {
      void inbox.send([identity!, RECEIPT]);
      return;
    }
    this.inBulk = message!.length >= BULK_BYTES;
    try {
      const link = this.links.get(senderOf(message!));
      if (link === undefined) throw damaged("a message from another rank");
      link.accept(inbox, identity!, message!);
      this.context.wake(link.peer);
    } catch (error) {
      this.context.bootstrap.fail(error as Error);
    }
  }

  private checkConnections(): void {
    for (const link of this.links.values()) {
      if (link.connected) continue;
      const checks = (this.lost.get(link.peer) ?? 0) + 1;
      this.lost.set(link.peer, checks);
      // If the peer has died, its agent knows why and is given time to say so.
      if (checks === 2 || (checks > 2 && link.dropped)) void this.explainLoss(link);
    }
  }

  private async explainLoss(link: ZeromqLink): Promise<void> {
    const { route } = this.mesh.connections.get(link.peer)!;
    const cause = route ? await knock(route.ip, route.port, CHECK_INTERVAL_MS) : REFUSED;
    const { bootstrap } = this.context;
    // If nothing listens, the peer has exited. It may, unless there is more to send to it.
    const harmless = cause === REFUSED && !link.dropped && !bootstrap.network.unsupervised;
    if (harmless || this.links.size === 0) return;
    clearInterval(this.watchdog);
    const where = route ? ` at ${hostAndPort(route.ip, route.port)}` : "";
    const why = cause === REFUSED ? "that rank has ended" : (cause ?? "the connection was broken off");
    const peer = `rank ${link.peer} on ${bootstrap.hosts[link.peer]}`;
    const self = `rank ${bootstrap.rank} on ${bootstrap.hosts[bootstrap.rank]}`;
    bootstrap.fail(new TuttiError("ERR_TUTTI_NETWORK", `${self} lost its connection to ${peer}${where}: ${why}`));
  }

  /** `process.exit` would drop what ZeroMQ has queued, although the sends have settled. */
  private readonly flush = (status: number): void => {
    if (status !== 0) return;
    // A peer that is exiting too must not wait for us.
    for (const inbox of this.mesh.inboxes) inbox.close();
    const links = [...this.links.values()];
    for (const link of links) link.flush();
    const bytes = links.reduce((sum, link) => sum + link.unconfirmedBytes, 0);
    const deadline = Date.now() + FLUSH_GRACE_MS + bytes / SLOW_LINK_BYTES_PER_MS;
    while (links.some((link) => link.awaitsReceipt()) && Date.now() < deadline) blockFor(1);
  };
}
