// Large payloads within a host are copied once, from the sender's array to the receiver's.
//
// A *place* says where an array lies: a negative one is an address in the shared heap, a positive one is a pointer
// that only the kernel can follow for another process, and 0 is neither.
import type { Neighbour } from "../transport/transport.ts";
import { type Combination, type Memory, Scratch } from "./memory.ts";
import { ELEMENT_SHIFT, type TypedArray } from "./values.ts";

export enum Direct {
  /** Below this, the two copies through a ring cost less than a system call and a reply. */
  SmallestForeign = 16 * 1024,
  /** From here on, it pays to have an idle sender copy half. */
  SmallestSplit = 32 * 1024,
}

export interface Range {
  readonly offset: number;
  readonly bytes: number;
}

/**
 * Copies to and from the arrays of one neighbour. A copy gives false if the neighbour has died. The message then stays
 * incomplete, and it is the death that gets reported.
 */
export class DirectCopy {
  constructor(
    private readonly memory: Memory,
    readonly neighbour: Neighbour,
    /** The lower rank always takes the lower half, so that each half stays in one core's cache. */
    private readonly isLower: boolean,
  ) {}

  placeOf(array: TypedArray): number {
    const address = this.memory.sharedAddress(array);
    if (address !== 0) return -address;
    return array.byteLength >= Direct.SmallestForeign && this.neighbour.reachable ? this.neighbour.pointerTo(array) : 0;
  }

  /** This rank's half of a payload that both copy, or the other's. */
  half(bytes: number, own: boolean): Range {
    const middle = Math.floor(bytes / 128) * 64;
    return own === this.isLower ? { offset: 0, bytes: middle } : { offset: middle, bytes: bytes - middle };
  }

  pull(place: number, type: number, target: TypedArray, { offset, bytes }: Range): boolean {
    if (place > 0) return this.neighbour.read(place + offset, this.neighbour.pointerTo(target) + offset, bytes);
    const size = 1 << ELEMENT_SHIFT[type];
    this.memory.load(type, target, offset / size, bytes / size, offset - place);
    return true;
  }

  push(place: number, type: number, source: TypedArray, { offset, bytes }: Range): boolean {
    if (place > 0) return this.neighbour.write(place + offset, this.neighbour.pointerTo(source) + offset, bytes);
    const size = 1 << ELEMENT_SHIFT[type];
    this.memory.store(type, source, offset / size, bytes / size, offset - place);
    return true;
  }

  combine(place: number, combination: Combination, bytes: number): boolean {
    const { memory, neighbour } = this;
    const size = 1 << ELEMENT_SHIFT[combination.type];
    if (place < 0) {
      memory.combine(combination, 0, bytes / size, -place);
      return true;
    }
    for (let offset = 0; offset < bytes; offset += Scratch.StagingBytes) {
      const piece = Math.min(bytes - offset, Scratch.StagingBytes);
      if (!neighbour.read(place + offset, neighbour.arenaPointer + memory.staging, piece)) return false;
      memory.combine(combination, offset / size, piece / size, memory.staging);
    }
    return true;
  }
}
