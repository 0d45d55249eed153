import type { SharedHeap } from "../transport.ts";
import { PAGE_BYTES, type System, wholePages } from "./system.ts";

interface Block {
  address: number;
  bytes: number;
}

/** This rank's part of the host's heap. A block is freed when the garbage collector finds its buffer unreachable. */
export class Heap implements SharedHeap {
  private readonly addresses = new WeakMap<ArrayBufferLike, number>();
  private readonly collector = new FinalizationRegistry<Block>((block) => this.free(block));
  /** In address order, with neighbours merged. */
  private readonly gaps: Block[];
  private blocks = 0;

  constructor(
    private readonly system: System,
    address: number,
    bytes: number,
  ) {
    this.gaps = [{ address, bytes }];
  }

  allocate(wanted: number): ArrayBuffer | undefined {
    const bytes = wholePages(wanted) || PAGE_BYTES;
    const gap = this.gaps.find((candidate) => candidate.bytes >= bytes);
    if (gap === undefined) return undefined;
    const buffer = this.system.view(gap.address, wanted);
    this.addresses.set(buffer, gap.address);
    this.collector.register(buffer, { address: gap.address, bytes });
    gap.address += bytes;
    gap.bytes -= bytes;
    this.blocks++;
    return buffer;
  }

  addressOf(view: ArrayBufferView): number {
    if (this.blocks === 0) return 0;
    const address = this.addresses.get(view.buffer);
    return address === undefined ? 0 : address + view.byteOffset;
  }

  private free(block: Block): void {
    this.system.discard(block.address, block.bytes);
    this.blocks--;
    // The last gap never goes away, even when it is empty, and lies above every block.
    const index = this.gaps.findIndex((gap) => gap.address > block.address);
    this.gaps.splice(index, 0, block);
    this.mergeWithNext(index);
    if (index > 0) this.mergeWithNext(index - 1);
  }

  private mergeWithNext(index: number): void {
    const [gap, next] = [this.gaps[index], this.gaps[index + 1]];
    if (gap.address + gap.bytes !== next.address) return;
    gap.bytes += next.bytes;
    this.gaps.splice(index + 1, 1);
  }
}
