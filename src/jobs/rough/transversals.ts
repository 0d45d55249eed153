/** A minimal set that meets the first `edges` edges. */
interface Branch {
  readonly members: readonly number[];
  readonly edges: number;
}

/**
 * Enumerates the minimal sets that meet every edge of a family, while the family is still growing. This is the depth-first
 * method of Kavvadias and Stavropoulos: it takes the edges in order, so one that comes later spoils nothing done so far.
 */
export class Transversals {
  private readonly words: number;
  /** The edges as bits, side by side. */
  private readonly bits: number[] = [];
  private readonly stack: Branch[] = [{ members: [], edges: 0 }];

  constructor(private readonly vertices: number) {
    this.words = Math.ceil(vertices / 32);
  }

  /** Adds the edges that hold no other, the smallest first. */
  add(edges: readonly (readonly number[])[]): void {
    const { bits, words } = this;
    for (const edge of edges.toSorted((a, b) => a.length - b.length)) {
      const set = this.asBits(edge);
      let implied = false;
      for (let start = bits.length - words; start >= 0 && !implied; start -= words) {
        implied = set.every((word, i) => (bits[start + i] & ~word) === 0);
      }
      if (!implied) bits.push(...set);
    }
  }

  /** Up to `count` more sets that meet all edges so far. Give back with `reopen` any that a new edge may miss. */
  next(count: number): Branch[] {
    const edges = this.bits.length / this.words;
    const found: Branch[] = [];
    while (found.length < count && this.stack.length > 0) {
      const { members, edges: met } = this.stack.pop()!;
      const set = this.asBits(members);
      let edge = met;
      while (edge < edges && this.meets(set, edge)) edge++;
      if (edge === edges) found.push({ members, edges });
      else
        for (const vertex of this.extensions(set, members, edge))
          this.stack.push({ members: [...members, vertex], edges: edge + 1 });
    }
    return found;
  }

  reopen(branch: Branch): void {
    this.stack.push(branch);
  }

  private asBits(vertices: readonly number[]): number[] {
    const set = new Array<number>(this.words).fill(0);
    for (const vertex of vertices) set[vertex >> 5] |= 1 << vertex;
    return set;
  }

  private meets(set: readonly number[], edge: number): boolean {
    for (let i = 0; i < this.words; i++) if ((this.bits[edge * this.words + i] & set[i]) !== 0) return true;
    return false;
  }

  /** The only vertex that a set shares with an edge, or -1 if there are several. */
  private soleVertex(set: readonly number[], edge: number): number {
    let sole = -1;
    for (let i = 0; i < this.words; i++) {
      const shared = this.bits[edge * this.words + i] & set[i];
      if (shared === 0) continue;
      if (sole >= 0 || (shared & (shared - 1)) !== 0) return -1;
      sole = 32 * i + 31 - Math.clz32(shared);
    }
    return sole;
  }

  /** The vertices of a missed edge that can join the set and leave each member an earlier edge that it alone meets. */
  private extensions(set: readonly number[], members: readonly number[], missed: number): number[] {
    const { bits, words } = this;
    const replacing = new Array<number>(members.length * words).fill(-1);
    for (let edge = 0; edge < missed; edge++) {
      const sole = this.soleVertex(set, edge);
      if (sole < 0) continue;
      const start = members.indexOf(sole) * words;
      for (let i = 0; i < words; i++) replacing[start + i] &= bits[edge * words + i];
    }
    const allowed = bits.slice(missed * words, (missed + 1) * words);
    for (let i = 0; i < replacing.length; i++) allowed[i % words] &= ~replacing[i];
    const vertices: number[] = [];
    for (let vertex = 0; vertex < this.vertices; vertex++)
      if ((allowed[vertex >> 5] >> vertex) & 1) vertices.push(vertex);
    return vertices;
  }
}
