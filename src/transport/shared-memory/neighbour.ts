import type { Baton, Neighbour } from "../transport.ts";
import type { Pointers } from "./pointers.ts";
import type { System } from "./system.ts";

/** What a rank tells its neighbours, so that they can try whether they may reach into its memory. */
export interface Whereabouts {
  pid: number;
  arenaPointer: number;
}

export function canReach(system: System, { pid, arenaPointer }: Whereabouts): boolean {
  // The first bytes of an arena are never used.
  return system.copyAcross("read", pid, arenaPointer, system.arenaPointer, 8);
}

export class ProcessNeighbour implements Neighbour {
  reachable = false;
  readonly arenaPointer: number;

  constructor(
    private readonly system: System,
    private readonly pointers: Pointers,
    private readonly pid: number,
    readonly baton: Baton,
  ) {
    this.arenaPointer = system.arenaPointer;
  }

  pointerTo(view: ArrayBufferView): number {
    return this.pointers.of(view);
  }

  read(theirs: number, ours: number, bytes: number): boolean {
    return this.system.copyAcross("read", this.pid, theirs, ours, bytes);
  }

  write(theirs: number, ours: number, bytes: number): boolean {
    return this.system.copyAcross("write", this.pid, theirs, ours, bytes);
  }
}
