import { hostname } from "node:os";
import { Group } from "../collectives/group.ts";
import type { Bootstrap } from "../control/bootstrap.ts";
import { TuttiError } from "../control/errors.ts";
import type { RankStatus } from "../control/status.ts";
import { Arena } from "../kernels/arena.ts";
import { MOST_RANKS } from "../messaging/frames.ts";
import { openLoopback } from "../transport/loopback.ts";
import { openSharedMemory, SHARED_ARENA_BYTES } from "../transport/shared-memory/index.ts";
import type { SharedMemoryTransport, Transport, TransportContext } from "../transport/transport.ts";
import { Communicator } from "./communicator.ts";
import { CommunicatorContext } from "./context.ts";
import { Runtime } from "./runtime.ts";

const PRIVATE_ARENA_BYTES = 2 ** 20;

/** A rank's communicator, and what its launcher needs to know of it. It never keeps an idle process alive. */
export interface World {
  readonly comm: Communicator;
  /** Whether a call is pending. */
  isWaiting(): boolean;
  /** Whether a call is pending, and the rank has gone to sleep on it. */
  isBlocked(): boolean;
  status(): RankStatus;
  /** Calls `listener` once, when the idle rank next has something to do: a frame, a call or an aborted call. */
  onArrival(listener: () => void): void;
  /**
   * A rank will start no more calls, and has sent us this many frames. If its process is gone, `framesTaken` says how
   * many of ours it took. The job fails as soon as a call needs that rank.
   */
  peerEnded(rank: number, framesSent: number, framesTaken?: number): void;
  /** For when all ranks have finished and no frame is under way. Throws if a collective's message is left over. */
  close(): void;
}

/** A world whose transports are being opened. */
class Assembly implements TransportContext {
  readonly arena: Arena;
  readonly neighbours: number[];
  private shared: SharedMemoryTransport | undefined;
  private distant: Transport | undefined;
  private runtime: Runtime | undefined;

  constructor(readonly bootstrap: Bootstrap) {
    const { hosts, rank, network } = bootstrap;
    if (hosts.length > MOST_RANKS) throw new TuttiError("ERR_TUTTI_LIMIT", `a job has ${MOST_RANKS} ranks at most`);
    this.neighbours = [...hosts.keys()].filter((other) => hosts[other] === hosts[rank]);
    const shares = network.transport === "auto" && this.neighbours.length > 1;
    this.arena = new Arena(shares ? SHARED_ARENA_BYTES : PRIVATE_ARENA_BYTES);
  }

  wake(peer?: number): void {
    this.runtime?.messenger.wake(peer);
  }

  async connect(): Promise<void> {
    const { hosts, rank, network } = this.bootstrap;
    const outcome = network.transport === "auto" ? await openSharedMemory(this, this.neighbours) : undefined;
    this.shared = outcome?.transport;
    if (outcome?.coversJob) return;
    const { openZeromq } = await import("../transport/zeromq/index.ts");
    const others = [...hosts.keys()].filter((peer) => peer !== rank && !this.shared?.links.has(peer));
    this.distant = await openZeromq(this, others);
  }

  start(): Runtime {
    const { shared, distant } = this;
    const transports = [openLoopback(this), shared, distant].filter((transport) => transport !== undefined);
    this.runtime = new Runtime(this.bootstrap, transports, shared, this.arena);
    // Frames may have come while there was nobody to wake.
    for (const peer of distant?.links.keys() ?? []) this.wake(peer);
    this.runtime.messenger.progress.nudge();
    return this.runtime;
  }
}

function worldOf(runtime: Runtime): World {
  const { hosts, rank } = runtime.bootstrap;
  return {
    comm: new Communicator(runtime, new Group([...hosts.keys()], rank, hosts), CommunicatorContext.world()),
    isWaiting: () => runtime.messenger.progress.isWaiting,
    isBlocked: () => runtime.blocked,
    status: () => runtime.status(),
    onArrival: (listener) => runtime.onArrival(listener),
    peerEnded: (peer, sent, taken) => runtime.peerEnded(peer, sent, taken),
    close: () => runtime.close(),
  };
}

/** Connects this rank to all others. Every rank of the job calls it. */
export async function openWorld(bootstrap: Bootstrap): Promise<World> {
  const assembly = new Assembly(bootstrap);
  if (bootstrap.hosts.length > 1) await assembly.connect();
  const { recording } = bootstrap;
  const recorder = recording && (await import("./recorder.ts"));
  const runtime = assembly.start();
  if (recording) recorder!.record(runtime.messenger, recording);
  return worldOf(runtime);
}

/** A world of one, with no launcher. */
export function soloWorld(): World {
  const bootstrap: Bootstrap = {
    rank: 0,
    hosts: [hostname()],
    network: { transport: "auto" },
    exchange: async (card) => [card],
    fail(error) {
      throw error;
    },
    abort: (code) => process.exit(code),
  };
  return worldOf(new Assembly(bootstrap).start());
}
