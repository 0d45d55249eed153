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

  finish(shared: SharedMemoryTransport | undefined, distant: Transport | undefined): World {
    const { bootstrap } = this;
    const transports = [openLoopback(this), shared, distant].filter((transport) => transport !== undefined);
    const runtime = new Runtime(bootstrap, transports, shared, this.arena);
    this.runtime = runtime;
    // Frames may have come while there was nobody to wake.
    for (const peer of distant?.links.keys() ?? []) this.wake(peer);
    runtime.messenger.progress.nudge();
    const group = new Group([...bootstrap.hosts.keys()], bootstrap.rank, bootstrap.hosts);
    return {
      comm: new Communicator(runtime, group, CommunicatorContext.world()),
      isWaiting: () => runtime.messenger.progress.isWaiting,
      status: () => runtime.status(),
      onArrival: (listener) => runtime.onArrival(listener),
      peerEnded: (rank, sent, taken) => runtime.peerEnded(rank, sent, taken),
      close: () => runtime.close(),
    };
  }
}

/** Connects this rank to all others. Every rank of the job calls it. */
export async function openWorld(bootstrap: Bootstrap): Promise<World> {
  const assembly = new Assembly(bootstrap);
  const { hosts, rank, network } = bootstrap;
  if (hosts.length === 1) return assembly.finish(undefined, undefined);

  const shared = network.transport === "auto" ? await openSharedMemory(assembly, assembly.neighbours) : undefined;
  if (shared?.coversJob) return assembly.finish(shared.transport, undefined);

  const { openZeromq } = await import("../transport/zeromq/index.ts");
  const others = [...hosts.keys()].filter((peer) => peer !== rank && !shared?.transport?.links.has(peer));
  return assembly.finish(shared?.transport, await openZeromq(assembly, others));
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
  return new Assembly(bootstrap).finish(undefined, undefined);
}
