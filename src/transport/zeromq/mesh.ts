import { isIPv6 } from "node:net";
import { Context, Dealer, Router } from "zeromq";
import type { Bootstrap } from "../../control/bootstrap.ts";
import { TuttiError } from "../../control/errors.ts";
import { type Address, candidates, hostAndPort, localAddresses, survey } from "./addresses.ts";
import { MESSAGE_LIMIT, ping, RECEIPT } from "./link.ts";
import { listenLocally, listenOnTcp } from "./listen.ts";
import { receiveOrTimeOut } from "./reader.ts";
import { Doorkeeper, encrypted, plaintext, type Security } from "./security.ts";

/** Generous, since a crowded host logs in thousands of peers at once. */
const LOGIN_TIMEOUT_MS = 30_000;
/** How long a connection may go without a word from the peer's kernel, which answers even while the rank computes. */
const SILENCE_LIMIT_MS = 10_000;

/** Queues are bounded by the links' windows. With no high-water mark and no timeout, a send is done at the call. */
const UNQUEUED = { linger: 0, sendHighWaterMark: 0, receiveHighWaterMark: 0, sendTimeout: 0 };
/** Otherwise ZeroMQ sets aside any size that a header claims, even before the login. The rest is for CURVE's wrapping. */
const BOUNDED = { maxMessageSize: MESSAGE_LIMIT + 1024, handshakeInterval: LOGIN_TIMEOUT_MS };
const WATCHED = {
  tcpKeepalive: 1,
  tcpKeepaliveIdle: 2,
  tcpKeepaliveInterval: 1,
  tcpKeepaliveCount: SILENCE_LIMIT_MS / 1000 - 2,
  tcpMaxRetransmitTimeout: SILENCE_LIMIT_MS,
};

/** What a rank publishes so that the others can connect to it. */
export interface Card {
  path?: string;
  tcp?: { readonly port: number; readonly addresses: readonly Address[]; readonly token: string };
}

export interface Connection {
  readonly socket: Dealer;
  /** Absent for a peer on this host. */
  readonly route?: { readonly ip: string; readonly port: number };
}

export interface Mesh {
  readonly inboxes: readonly Router[];
  /** By the peer's rank. */
  readonly connections: ReadonlyMap<number, Connection>;
}

/**
 * Connects this rank to each of its peers, and each of them to it.
 *
 * All connections are made at the start. A login needs the peer's event loop, which later may be busy for an hour, and
 * a firewall should end the job now, not then. It also means that the doors can be shut afterwards.
 */
export async function connectMesh(bootstrap: Bootstrap, peers: readonly number[]): Promise<Mesh> {
  const builder = new MeshBuilder(bootstrap, peers);
  try {
    return await builder.build();
  } catch (error) {
    builder.abandon();
    throw error;
  } finally {
    builder.shutDoors();
  }
}

class MeshBuilder {
  // A context of our own keeps a program's use of ZeroMQ apart from ours.
  private readonly context: Context;
  private readonly security: Security;
  private readonly inboxes: Router[] = [];
  private readonly sockets: Dealer[] = [];
  private readonly connections = new Map<number, Connection>();
  private readonly doors: (() => void)[] = [];
  private doorkeeper: Doorkeeper | undefined;
  private readonly neighbours: number[];
  private readonly remotes: number[];
  private cards: Card[] = [];

  constructor(
    private readonly bootstrap: Bootstrap,
    peers: readonly number[],
  ) {
    const { hosts, rank, network } = bootstrap;
    this.context = new Context({ blocky: false, maxSockets: 2 * peers.length + 64 });
    this.security = network.plaintext ? plaintext() : encrypted();
    this.neighbours = peers.filter((peer) => hosts[peer] === hosts[rank]);
    this.remotes = peers.filter((peer) => hosts[peer] !== hosts[rank]);
  }

  async build(): Promise<Mesh> {
    const { hosts } = this.bootstrap;
    const greetings: Promise<void>[] = [];
    const card: Card = {};
    if (this.neighbours.length > 0) card.path = this.openLocalDoor(greetings);
    if (this.remotes.length > 0) card.tcp = this.openNetworkDoor(greetings);
    this.cards = await this.bootstrap.exchange(card);

    const tokens = new Set(this.remotes.map((peer) => this.cards[peer]!.tcp!.token));
    void this.doorkeeper?.serve((credentials) => this.security.admits(credentials, tokens));
    const otherHosts = new Set(this.remotes.map((peer) => hosts[peer]));
    await Promise.all([
      ...greetings,
      ...this.neighbours.map((peer) => this.connectNeighbour(peer)),
      ...[...otherHosts].map((host) => this.connectHost(this.remotes.filter((peer) => hosts[peer] === host))),
    ]);
    // No frame may overtake a greeting, and no rank may start computing while another waits for its receipt.
    await this.bootstrap.exchange(null);
    return { inboxes: this.inboxes, connections: this.connections };
  }

  shutDoors(): void {
    for (const shut of this.doors) shut();
  }

  abandon(): void {
    for (const socket of [...this.inboxes, ...this.sockets]) socket.close();
  }

  private openLocalDoor(greetings: Promise<void>[]): string {
    const inbox = this.newInbox();
    const { path, remove } = listenLocally(inbox, this.bootstrap.network.folder);
    this.doors.push(remove);
    greetings.push(answerGreetings(inbox, this.neighbours.length));
    return path;
  }

  private openNetworkDoor(greetings: Promise<void>[]): Card["tcp"] {
    const { interfaces, portRange } = this.bootstrap.network;
    const addresses = localAddresses(interfaces);
    const inbox = this.newInbox();
    inbox.backlog = Math.max(128, 2 * this.remotes.length);
    const doorkeeper = new Doorkeeper(this.context, inbox, this.security);
    this.doorkeeper = doorkeeper;
    this.doors.push(() => doorkeeper.close());
    const port = listenOnTcp(inbox, interfaces ? addresses.map(({ ip }) => ip) : [], portRange);
    greetings.push(answerGreetings(inbox, this.remotes.length));
    return { port, addresses, token: this.security.token };
  }

  private newInbox(): Router {
    const inbox = new Router({ context: this.context, ...UNQUEUED, ...BOUNDED, ipv6: true });
    this.inboxes.push(inbox);
    return inbox;
  }

  private async connectNeighbour(peer: number): Promise<void> {
    const { path } = this.cards[peer]!;
    const socket = this.newSocket();
    if (!(await this.greet(socket, `ipc://${path}`))) {
      throw this.unreachable(peer, `its socket ${path} does not answer. Ranks of one host must share that folder`);
    }
    this.connections.set(peer, { socket });
  }

  /** Finds the address that leads to one of a host's ranks, and uses it for the others. */
  private async connectHost(ranks: readonly number[]): Promise<void> {
    const scout = ranks[this.bootstrap.rank % ranks.length]!;
    const ours = this.cards[this.bootstrap.rank]!.tcp!.addresses;
    const ip = await this.connectRemote(scout, candidates(this.cards[scout]!.tcp!.addresses, ours));
    await Promise.all(ranks.filter((peer) => peer !== scout).map((peer) => this.connectRemote(peer, [ip])));
  }

  private async connectRemote(peer: number, ips: readonly string[]): Promise<string> {
    const { port, token } = this.cards[peer]!.tcp!;
    const failures: string[] = [];
    for await (const [ip, cause] of survey(ips, port)) {
      if (cause === undefined) {
        // On an IPv6 socket, ZeroMQ fails to notice that a connection to an IPv4 address has ended.
        const socket = Object.assign(this.newSocket(), WATCHED, { ipv6: isIPv6(ip) });
        this.security.logIn(socket, token);
        if (await this.greet(socket, `tcp://${hostAndPort(ip, port)}`)) {
          this.connections.set(peer, { socket, route: { ip, port } });
          return ip;
        }
        socket.close();
      }
      failures.push(`  ${hostAndPort(ip, port)}: ${cause ?? "something answers, but not as that rank"}\n`);
    }
    throw this.unreachable(
      peer,
      `no address leads to it.\n${failures.join("")}` +
        "If a firewall is in the way, open some ports and name them with --port-range. --interface chooses the network",
    );
  }

  private newSocket(): Dealer {
    const socket = new Dealer({
      context: this.context,
      ...UNQUEUED,
      ...BOUNDED,
      reconnectInterval: -1,
      receiveTimeout: 50,
    });
    this.sockets.push(socket);
    return socket;
  }

  /** Whether a rank of this job answers at the endpoint. */
  private async greet(socket: Dealer, endpoint: string): Promise<boolean> {
    socket.connect(endpoint);
    // The send fails if the connection has been turned down already, which the loop notices too.
    await socket.send(ping(this.bootstrap.rank)).catch(() => {});
    const deadline = Date.now() + LOGIN_TIMEOUT_MS;
    while (!socket.closed && socket.writable && Date.now() < deadline) {
      if (await receiveOrTimeOut(socket)) return true;
    }
    return false;
  }

  private unreachable(peer: number, cause: string): TuttiError {
    const { rank, hosts } = this.bootstrap;
    const message = `rank ${rank} on ${hosts[rank]} cannot reach rank ${peer} on ${hosts[peer]}: ${cause}`;
    return new TuttiError("ERR_TUTTI_NETWORK", message);
  }
}

async function answerGreetings(inbox: Router, count: number): Promise<void> {
  for (let answered = 0; answered < count; answered++) {
    const greeting = await receiveOrTimeOut(inbox);
    if (greeting === undefined || inbox.closed) return;
    await inbox.send([greeting[0]!, RECEIPT]);
  }
}
