// Links between the ranks of one Linux host.
//
// Each rank makes a memory file, with one incoming ring for each neighbour and then its part of the heap, and a pipe
// that serves as its doorbell. Neither has a name: neighbours open them through /proc, which only their owner may do,
// and the kernel frees them with the last process, however that ends.
import { closeSync, constants, fstatSync, ftruncateSync, openSync, statSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { RingLink, ringBytes } from "../ring.ts";
import type { SharedMemoryTransport, TransportContext } from "../transport.ts";
import { SharedCore } from "./core.ts";
import { Heap } from "./heap.ts";
import { canReach, ProcessNeighbour, type Whereabouts } from "./neighbour.ts";
import { Pointers } from "./pointers.ts";
import { loadSystem, PAGE_BYTES, type System, wholePages } from "./system.ts";

/** Where the heap starts in every rank's arena, so that its addresses mean the same to all. */
const HEAP_START = 2 ** 28;
/** Addresses below 2^31 stay small integers for V8. Within 2 GiB of all buffers, it also stops for no full collection. */
export const SHARED_ARENA_BYTES = 2 ** 31 - 2 ** 24;

const RING_DATA_PER_RANK = 4 * 2 ** 20;
const LARGEST_RING_DATA = 512 * 1024;
const SMALLEST_RING_DATA = 16 * 1024;
const BELL_STROKE = Uint8Array.of(1);

/** After a plain stat of a pipe, Node's `realpathSync` reads stale values and stops following links. */
const EXACT = { bigint: true } as const;

interface FileReference {
  path: string;
  inode: string;
}

interface Card extends Whereabouts {
  memory: FileReference;
  bell: FileReference;
}

function referTo(file: number): FileReference {
  return { path: `/proc/${process.pid}/fd/${file}`, inode: String(fstatSync(file, EXACT).ino) };
}

function openReference({ path, inode }: FileReference): number {
  // In another process namespace the same path would be somebody else's file.
  if (String(statSync(path, EXACT).ino) !== inode) throw new Error(`${path} is not the neighbour's file`);
  return openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
}

/** What this rank has made, before it knows whether its neighbours can use it. */
class Segment {
  readonly card: Card;
  private readonly system: System;
  private readonly memory: number;
  private readonly bell: number;
  private readonly ringData: number;
  private readonly ringStride: number;
  private readonly heapOffset: number;
  private readonly heapBytes: number;

  constructor(
    private readonly context: TransportContext,
    private readonly neighbours: readonly number[],
  ) {
    const fairShare = 2 ** Math.floor(Math.log2(RING_DATA_PER_RANK / (neighbours.length - 1)));
    this.ringData = Math.min(Math.max(fairShare, SMALLEST_RING_DATA), LARGEST_RING_DATA);
    this.ringStride = wholePages(ringBytes(this.ringData));
    this.heapOffset = neighbours.length * this.ringStride;
    this.heapBytes = Math.floor((SHARED_ARENA_BYTES - HEAP_START) / neighbours.length / PAGE_BYTES) * PAGE_BYTES;

    this.system = loadSystem(context.arena);
    this.memory = this.system.createMemoryFile();
    ftruncateSync(this.memory, this.heapOffset + this.heapBytes);
    this.bell = this.system.createPipe();
    this.system.admitSiblings();
    const { arenaPointer } = this.system;
    this.card = { memory: referTo(this.memory), bell: referTo(this.bell), pid: process.pid, arenaPointer };
  }

  reachesAll(cards: readonly (Card | null)[]): boolean {
    return this.neighbours.every((peer) => canReach(this.system, cards[peer]!));
  }

  connect(cards: readonly (Card | null)[]): SharedMemoryTransport {
    const { system, context, neighbours, ringStride, heapBytes } = this;
    const ownPlace = neighbours.indexOf(context.bootstrap.rank);
    const heapOf = (place: number): number => HEAP_START + place * heapBytes;
    const mapRing = (file: number, writerPlace: number): number => {
      const address = context.arena.reserve(ringStride, PAGE_BYTES);
      system.map(address, ringStride, file, writerPlace * ringStride);
      return address;
    };

    const links = new Map<number, RingLink>();
    const pointers = new Pointers(system);
    const processes = new Map<number, ProcessNeighbour>();
    neighbours.forEach((peer, place) => {
      const memory = openReference(cards[peer]!.memory);
      system.map(heapOf(place), heapBytes, memory, this.heapOffset);
      if (place !== ownPlace) {
        const bell = openReference(cards[peer]!.bell);
        const ringBell = (): void => void writeSync(bell, BELL_STROKE);
        const [outgoing, incoming] = [mapRing(memory, ownPlace), mapRing(this.memory, place)];
        links.set(peer, new RingLink(context.arena, outgoing, incoming, this.ringData, ringBell));
        processes.set(peer, new ProcessNeighbour(system, pointers, cards[peer]!.pid, links.get(peer)!));
      }
      closeSync(memory);
    });

    const listener = new Socket({ fd: this.bell, readable: true, writable: false });
    listener.on("data", () => context.wake()).unref();
    return {
      links,
      spins: true,
      neighbours: processes,
      heap: new Heap(system, heapOf(ownPlace), heapBytes),
      core: new SharedCore(system, neighbours.length),
      sleep() {
        for (const link of links.values()) link.sleep();
      },
      resume() {
        for (const link of links.values()) link.resume();
      },
      close: () => void listener.destroy(),
    };
  }
}

/** A sandbox may forbid any of these calls, and ZeroMQ then takes over. `NODE_DEBUG=tutti` shows why. */
function attempt<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch (error) {
    if (/\btutti\b/i.test(process.env.NODE_DEBUG ?? "")) console.error("tutti: no shared memory:", error);
    return undefined;
  }
}

export interface SharedMemoryOutcome {
  /** Absent when this rank is alone on its host, or when any rank of the host cannot share memory. */
  transport: SharedMemoryTransport | undefined;
  /** Whether every rank of the job reaches every other through shared memory. */
  coversJob: boolean;
}

/** All ranks call this together. `neighbours` are the ranks of this host, this one included. */
export async function openSharedMemory(
  context: TransportContext,
  neighbours: readonly number[],
): Promise<SharedMemoryOutcome> {
  const { bootstrap } = context;
  const possible = process.platform === "linux" && neighbours.length > 1;
  const segment = possible ? attempt(() => new Segment(context, neighbours)) : undefined;
  const cards = await bootstrap.exchange(segment?.card ?? null);
  const transport = segment && attempt(() => segment.connect(cards));
  const connected = await bootstrap.exchange(transport ? { reachesAll: segment.reachesAll(cards) } : null);
  if (neighbours.every((rank) => connected[rank])) {
    const reachable = neighbours.every((rank) => connected[rank]!.reachesAll);
    for (const neighbour of transport!.neighbours.values()) neighbour.reachable = reachable;
    return { transport, coversJob: neighbours.length === bootstrap.hosts.length };
  }
  transport?.close();
  return { transport: undefined, coversJob: false };
}
