import type { Workspace } from "./workspace.ts";

/** The key of an object that takes no part. */
export const OUT = -1;

/** The leaders are the objects whose key is above `key`, and those at it before this rank's row `end`. */
export interface Cutoff {
  readonly key: number;
  readonly end: number;
}

/** A score or a bound for each object. Finds the highest over all ranks, where a tie goes to the earlier object. */
export class Standings {
  readonly keys: Int32Array;

  constructor(private readonly space: Workspace) {
    const { count } = space.objects;
    this.keys = space.arena
      .allocate(Int32Array, count + 16)
      .fill(OUT)
      .subarray(0, count);
  }

  /** Collective. How many objects take part. */
  size(): Promise<number> {
    return this.space.comm.allreduce(this.atLeast(0), "sum");
  }

  /** Collective. Where the first `wanted` objects end. If there are fewer, they all lead. */
  async cutoff(wanted: number): Promise<Cutoff> {
    const { comm, kernel, total } = this.space;
    let key = 0;
    let above = 0;
    for (let high = total; high - key > 1; ) {
      const middle = Math.floor((key + high) / 2);
      const count = await comm.allreduce(this.atLeast(middle), "sum");
      if (count >= wanted) key = middle;
      else [high, above] = [middle, count];
    }
    const ties = this.atLeast(key) - this.atLeast(key + 1);
    const open = Math.min(wanted, total) - above - ((await comm.exscan(ties, "sum")) ?? 0);
    return { key, end: kernel.endOfTies(this.keys.byteOffset, this.keys.length, key, open) };
  }

  /** This rank's leaders, in the order of their rows. */
  leaders({ key, end }: Cutoff): Uint32Array {
    const { arena, kernel } = this.space;
    const mark = arena.mark();
    const rows = arena.allocate(Uint32Array, this.keys.length);
    arena.rewind(mark);
    return rows.slice(0, kernel.listLeaders(this.keys.byteOffset, this.keys.length, key, end, rows.byteOffset));
  }

  keepLeaders({ key, end }: Cutoff): void {
    this.space.kernel.dropOthers(this.keys.byteOffset, this.keys.length, key, end);
  }

  private atLeast(key: number): number {
    return this.space.kernel.countAtLeast(this.keys.byteOffset, this.keys.length, key);
  }
}
