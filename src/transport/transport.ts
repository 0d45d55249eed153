import type { Bootstrap } from "../control/bootstrap.ts";
import type { Arena } from "../kernels/arena.ts";

/** A frame is a header of this size and a payload. Only the messaging layer reads either. */
export const HEADER_BYTES = 40;

/**
 * Frames to and from one peer: whole, once and in order.
 *
 * Frames are written and read in place, at addresses in the rank's arena that are multiples of 8, so that kernels can
 * reduce straight out of them. At most one frame is being written and one being read at a time, over all links, and
 * neither lasts beyond the current synchronous run.
 */
export interface Link {
  /** The most payload that a frame can carry: a multiple of 64. */
  readonly frameLimit: number;

  /** Makes room for a frame at `outHeader` and `outPayload`. If there is none, the transport wakes us when there is. */
  reserve(payloadBytes: number): boolean;
  readonly outHeader: number;
  readonly outPayload: number;
  /** Sends the reserved frame. It arrives without further calls. */
  commit(): void;

  /** Shows the next frame, if one has arrived, at `inHeader` and `inPayload`. `release` must follow. */
  peek(): boolean;
  readonly inHeader: number;
  readonly inPayload: number;
  readonly inBytes: number;
  release(): void;
}

/** Links to some of the job's ranks. It never keeps an idle process alive for long: `beforeExit` has to fire. */
export interface Transport {
  /** By world rank. */
  readonly links: ReadonlyMap<number, Link>;
  /** True if frames appear without the event loop's help, so that spinning on `peek` finds them. */
  readonly spins: boolean;
  /**
   * For a transport that does not spin: looks for a frame without the event loop, and calls `wake` from a microtask if
   * there is one. False if the next frame can only come through the event loop, so that looking again is no use.
   */
  fetch?(): boolean;
  /**
   * The rank stops polling and returns to the event loop: call `wake` when a frame or room appears. `waiting` says
   * that a call is pending, so that latency matters. Without one, frames are still taken, but may wait a little.
   */
  sleep(waiting: boolean): void;
  /** The rank polls again, so `wake` is not needed until the next `sleep`, though it does no harm. */
  resume(): void;
  /** Called once the launcher knows that no frame is under way. */
  close(): void;
}

export interface TransportContext {
  readonly bootstrap: Bootstrap;
  readonly arena: Arena;
  /** Tells the rank to look at its link to `peer`, or at every spinning link. Call it from the event loop only. */
  wake(peer?: number): void;
}

/** Memory that every rank of a host sees at the same arena addresses. */
export interface SharedHeap {
  /** Zeroed memory, or nothing when this rank's part of the heap is used up. */
  allocate(bytes: number): ArrayBuffer | undefined;
  /** The arena address of a view's first byte, or 0 if `allocate` did not make its buffer. */
  addressOf(view: ArrayBufferView): number;
}

export interface SharedMemoryTransport extends Transport {
  readonly heap: SharedHeap;
  readonly core: Core;
  /** By world rank. */
  readonly neighbours: ReadonlyMap<number, Neighbour>;
}

/** Another rank of this host. Pointers are addresses in a process, as opposed to an arena. */
export interface Neighbour {
  /** Whether the system lets the two processes read and write each other's memory. */
  reachable: boolean;
  readonly baton: Baton;
  /** Our own arena's pointer. */
  readonly arenaPointer: number;
  pointerTo(view: ArrayBufferView): number;
  /** False if the process is gone. */
  read(theirs: number, ours: number, bytes: number): boolean;
  write(theirs: number, ours: number, bytes: number): boolean;
}

/** Decides which of two ranks does a piece of work: one holds it out, and then takes it back unless the other has grabbed it. */
export interface Baton {
  holdOut(ticket: number): void;
  takeBack(): boolean;
  grab(ticket: number): boolean;
}

export interface Core {
  /** Whether others want this core, so that spinning may only delay the rank that we wait for. */
  readonly isContended: boolean;
  /** False where `yield` does nothing. */
  readonly canYield: boolean;
  yield(): void;
}
